"""A load's options, and one source's input once it has passed every check that needs no database."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from syntaxlens.loader.prepare import selection
from syntaxlens.loader.prepare.staging import StagedSource
from syntaxlens.loader.prepare.windows import Windows
from syntaxlens.loader.readers.decoder import Decoder
from syntaxlens.loader.readers.detokenize import Spelling
from syntaxlens.parsing.pipelines import DEFAULT, Pipeline


@dataclass(frozen=True)
class Options:
    """What `load` takes besides its inputs."""

    source: str | None = None
    decoder: Path | None = None
    top: int = 50
    weaker: int = 20
    features: str | None = None
    tokenizer: str | None = None
    tokens: Path | None = None
    spelling: Spelling | None = None
    special: tuple[str, ...] = ()
    spacy_model: str = DEFAULT
    scheduler: str | None = None
    replace: bool = False
    dry_run: bool = False


class ValidatedSource:
    """One source's input, read to its end and found sound. The database has not been asked anything yet."""

    def __init__(self, staged: StagedSource, pipeline: Pipeline, options: Options) -> None:
        self.staged, self.name, self.pipeline = staged, staged.name, pipeline
        self.spelling, self.special = options.spelling, options.special
        self.refusal = staged.refusal(options.spelling)  # why none of it may be written, if so
        self.windows = Windows(staged, pipeline.name, options.spelling, options.special)
        self.selection = selection.select(staged, self.windows, options.top, options.weaker)
        self.decoder = Decoder(options.decoder, np.array(sorted(staged.features), int)) if options.decoder else None
