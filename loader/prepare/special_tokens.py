"""Which model tokens are markers, such as `<bos>` or `</think>`, and not text."""

import re
from collections.abc import Iterable

# Angle brackets alone do not make a marker: web text has real tags, and Gemma's vocabulary has `<div>` as one token.
_KNOWN = re.compile(
    r"""[ ▁Ġ]?(?:
        <\|[\w"][^<>\s]*> | <\w[^<>\s]*\|> | <｜.+｜> | \[\|\w+\|\]   # GPT, Llama, Qwen, Gemma 4, DeepSeek, EXAONE
      | </?[A-Za-z]+(?:_[A-Za-z0-9]+)+>                               # <start_of_turn>, <tool_call>, <SPECIAL_12>
      | </?(?:s|think|thinking|thought|answer|tools|sop|eop|unused\d+|(?:seed|minimax):\w+)>
      | <(?i:bos|eos|eot|eod|pad|unk|cls|sep|mask)> | <</?SYS>> | ◁/?think▷
      | \[/?(?:INST|THINK|ARGS|IMG|PREFIX|MIDDLE|SUFFIX|[A-Z]+(?:_[A-Z]+)+|control_\d+)\]   # Mistral
      | \[(?:CLS|SEP|UNK|BOS|EOS|PAD\d*|[gs]?MASK|unused\d+)\]        # BERT, GLM
      | \]~b\] | \]~!b\[ | \[e~\[                                     # MiniMax
    )""",
    re.VERBOSE,
)


def among(tokens: Iterable[str], extra: frozenset[str] = frozenset()) -> set[str]:
    """Pick out the special tokens: those of known models, and those in `extra`."""
    distinct = set(tokens)
    known = {token for token in distinct if token.endswith((">", "]", "[", "▷")) and _KNOWN.fullmatch(token)}
    return known | (distinct & extra)
