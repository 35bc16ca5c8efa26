"""A faster way to run the tagger and the parser of spaCy's small pipelines, with their own layers and the same result.

A word is embedded once however often it occurs, the encoder gets no more text at a time than fits the processor's
cache, and the parser's moves are scored by NumPy for many texts together.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from syntaxlens.common.chunks import by_weight
from syntaxlens.parsing.columns import distinct_rows

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

COMPONENTS = ["tok2vec", "tagger", "parser"]
_WORD = ["ORTH", "NORM", "SPACY"]
_FOLLOW_FROM_WORD = {*_WORD, "LOWER", "PREFIX", "SUFFIX", "SHAPE", "IS_SPACE"}
_ENCODED_AT_ONCE, _PARSED_AT_ONCE = 1000, 16_000  # tokens


def suits(nlp: "Language") -> bool:
    """Tell whether the pipeline has the architecture that this module assumes."""
    if nlp.pipe_names[:3] != COMPONENTS:
        return False
    embed, parser = nlp.get_pipe_config("tok2vec")["model"].get("embed", {}), nlp.get_pipe_config("parser")
    return bool(
        embed.get("@architectures") == "spacy.MultiHashEmbed.v2"
        and _FOLLOW_FROM_WORD.issuperset(embed["attrs"])
        and parser["factory"] == "parser"
        and parser["model"].get("use_upper")
        and parser["model"]["maxout_pieces"] == 2
        and not nlp.get_pipe("parser").model.attrs["unseen_classes"]  # type: ignore[attr-defined]
    )


def annotate(nlp: "Language", docs: list["Doc"]) -> None:
    """Tag and parse the docs in place, as the pipeline's COMPONENTS would."""
    tok2vec, tagger, parser = (nlp.get_pipe(name) for name in COMPONENTS)
    # texts of similar length take about as many moves, so they finish together
    docs = sorted(filter(len, docs), key=len)
    if docs:
        _encode(tok2vec, docs)
    for batch in by_weight([len(doc) for doc in docs], _PARSED_AT_ONCE):
        tagger.set_annotations(docs[batch], tagger.predict(docs[batch]))  # type: ignore[attr-defined]
        _parse(parser, docs[batch])


def _encode(tok2vec: Any, docs: list["Doc"]) -> None:
    from spacy.tokens import Doc

    embed, encode = tok2vec.model.layers
    distinct, word = distinct_rows(np.concatenate([doc.to_array(_WORD) for doc in docs]))  # type: ignore[arg-type]
    orth, norm, space = distinct.T
    words = Doc(tok2vec.vocab, words=orth.tolist(), spaces=space.astype(bool).tolist()).from_array(["NORM"], norm)
    (embedded,) = embed.predict([words])
    lengths = [len(doc) for doc in docs]
    rows = np.split(word, np.cumsum(lengths))
    for batch in by_weight(lengths, _ENCODED_AT_ONCE):
        tok2vec.set_annotations(docs[batch], encode.predict([embedded[own] for own in rows[batch]]))


def _parse(parser: Any, docs: list["Doc"]) -> None:
    tok2vec, lower, upper = parser.model.layers
    # A parser state looks at a few tokens, each in a slot of its own. `shares` holds what each token would add to the
    # hidden layer in each slot. Row 0 is for an empty slot.
    shares = lower.predict(tok2vec.predict(docs))
    slots, bias = shares.shape[1], lower.get_param("b").ravel()
    shares, slot = shares.reshape(len(shares) * slots, -1), np.arange(slots)[:, None]
    weights, offsets = upper.get_param("W").T, upper.get_param("b")
    states = unfinished = parser.moves.init_batch(docs)
    reader = parser.model.predict([docs[0][:1].as_doc()])  # only to ask which tokens a state looks at
    while unfinished:
        hidden = shares.take((reader.get_token_ids(unfinished).T + 1) * slots + slot, axis=0).sum(axis=0) + bias
        scores = np.maximum(hidden[:, ::2], hidden[:, 1::2]) @ weights + offsets  # maxout, then the upper layer
        unfinished = parser.transition_states(unfinished, scores)
    parser.set_annotations(docs, states)
