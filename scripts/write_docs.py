"""Write the pages of docs/ that come from the code: `make docs`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click

from syntaxlens.analysis.grammar import survey
from syntaxlens.cli import commands
from syntaxlens.queries.catalogue import named_constructions
from syntaxlens.queries.catalogue.questions import catalogue
from syntaxlens.queries.patterns import glossary, notation
from syntaxlens.queries.patterns.nodes import Label

GENERATED = "<!-- Written by `make docs`. -->"


def pages() -> dict[str, str]:
    parts = {"commands.md": _commands(), "questions.md": _questions(), "labels.md": _labels()}
    parts["constructions.md"] = _constructions()
    return {name: "\n\n".join(paragraphs) + "\n" for name, paragraphs in parts.items()}


def _labels() -> Iterator[str]:
    yield f"# The parser's labels\n\n{GENERATED}"
    yield "In a sentence's tree, each word but the root hangs on another, its *head*. The app explains labels on hover."
    rows = (f"| `{name}` | {meaning} |" for name, meaning in glossary.PARTS_OF_SPEECH.items())
    yield "\n".join(["| Part of speech | Is |", "|---|---|", *rows])
    rows = (f"| `{name}` | {role} | {example} |" for name, (role, example) in glossary.RELATIONS.items())
    yield "\n".join(["| Relation | The word is … its head | Example |", "|---|---|---|", *rows])
    yield (
        "A fine tag carries tense, number and degree. These are the tags of spaCy's English pipelines.\n"
        "Each is shown as a [pattern](patterns.md) writes it."
    )
    written = {name: notation.write_slot(((Label("tag", name),),)) for name in glossary.TAGS}
    rows = (f"| <code>{written[name].replace('`', '&#96;')}</code> | {said} |" for name, said in glossary.TAGS.items())
    yield "\n".join(["| Fine tag | Is |", "|---|---|", *rows])


def _commands() -> Iterator[str]:
    yield f"# Commands\n\n{GENERATED}"
    yield (
        "Results go to standard output, progress and notices to standard error. A mistake exits with 1 or 2. A table\n"
        "shows the main columns; the other formats have them all. `--output` refuses a suffix that names no format,\n"
        "unless `--format` is given (`.txt` is a table). In CSV and TSV, text that a spreadsheet would run as a\n"
        "formula gets a leading apostrophe. Values that a format has no type for are written as JSON."
    )
    waiting = list(commands.commands.items())
    while waiting:
        name, command = waiting.pop(0)
        if isinstance(command, click.Group):
            waiting += [(f"{name} {part}", inner) for part, inner in command.commands.items()]
        else:
            context = click.Context(
                command, info_name=f"syntaxlens {name}", terminal_width=100, **commands.context_settings
            )
            yield f"## {name}\n\n```\n{command.get_help(context)}\n```"


def _questions() -> Iterator[str]:
    yield f"# Ready-made questions\n\n{GENERATED}"
    yield (
        "Each is a form on the app's Query page, `syntaxlens query --name NAME --param KEY=VALUE`, and\n"
        "`syntaxlens.ask(NAME, {KEY: VALUE})`. Without `source`, a question covers all sources. Those about\n"
        "constructions assume the labels of spaCy's English pipelines. To add one, put a file in `queries/catalogue/`."
    )
    for question in catalogue().values():
        yield f"## {question.name}\n\n{question.title} {question.description}\n\nParameters: `{question.signature}`"
        yield f"```cypher\n{question.cypher}```"


def _constructions() -> Iterator[str]:
    constructions = named_constructions.built_in()
    yield f"# Named constructions\n\n{GENERATED}"
    yield (
        f"`syntaxlens grammar SOURCE...` runs `contrast` for each of these {len(constructions)} constructions, and "
        "lists its best features: those\nthat are `significant` and whose `inside` is at least "
        f"{survey.LEAST} above their `outside`, largest difference first.\n"
        "Smaller differences are not tested but count as tests, so one that is barely significant in `contrast` can be "
        "missing.\n"
        "A construction with none has one row without a feature. `tokens` counts the source's tokens that are in the\n"
        "construction: where they are few, an empty row says little about the SAE. `text` says what the rates rest "
        "on.\nThose from a feature's own windows run high, so compare them only with each other."
    )
    yield (
        "A load stores these rows. Those of your own constructions, and of a source whose analyses are out of date, "
        "are\nworked out when you ask. The built-in ones need English and the [labels](labels.md) of spaCy's English "
        "pipelines."
    )
    yield "## Your own"
    yield (
        "Put a `.toml` file for each in a folder, and give `--catalogue FOLDER` or set "
        f"`{named_constructions.FOLDER_VARIABLE}`, which the app reads\ntoo. They work with any parser. The file's "
        "name is the construction's, and only `pattern` is required. `against` is the\ncontrol: only the tokens that "
        "match it count as outside."
    )
    model = next(each for each in constructions if each.name == "object-under-negation")
    yield f"```toml\n{model.file.read_text(encoding='utf-8')}```"
    for topic, members in groupby(constructions, lambda each: each.topic):
        rows = ["| Name | Is | Example | [Pattern](patterns.md) |", "|---|---|---|---|"]
        for each in members:
            patterns = f"`{each.pattern}`" + (f" against `{each.against}`" if each.against else "")
            cells = f"`{each.name}`", each.description, each.example, patterns.replace("|", "\\|")
            rows.append(f"| {' | '.join(cells)} |")
        yield f"## {topic.capitalize()}"
        yield "\n".join(rows)


if __name__ == "__main__":
    for name, text in pages().items():
        (Path(__file__).parents[1] / "docs" / name).write_text(text, encoding="utf-8")
