"""The subscripts and exponents in a sentence, which reasons write as in `R^k` and `Σ_{i≤4}`."""

from __future__ import annotations

import re
from collections.abc import Callable

# A subscript follows a lone letter, so that a name such as `monthly_income` stays whole.
_SCRIPT = re.compile(
    r"`(?P<code>[^`]+)`"
    r"|(?<=[\w)\]|‖\u0302])\^(?:\{(?P<sup1>[^{}]{1,40})\}|\((?P<sup2>[^()]{1,40})\)"
    r"|(?P<sup3>[0-9]+(?:\.[0-9]+(?:e[0-9]+)?)?|[^\W_]\u0302?(?!\w)))"
    r"|(?<!\w\w)(?<=[\w‖∏∇\u0302])_(?:\{(?P<sub1>[^{}]{1,40})\}|(?P<sub2>[^\W_]{1,3}\u0302?|∞)(?!\w))"
)
_MINUS = re.compile(r"(?<![^\s(\[])-(?=[0-9])")


def marked_up(text: str, escape: Callable[[str], str], templates: dict[str, str]) -> str:
    """`text` through `escape`, with each "sub", "sup" and "code" part put in its `%s` template."""
    text = _MINUS.sub("−", text)
    parts, done = [], 0
    for match in _SCRIPT.finditer(text):
        group = match.lastgroup or ""
        parts += [escape(text[done : match.start()]), templates[group.rstrip("123")] % escape(match[group])]
        done = match.end()
    return "".join([*parts, escape(text[done:])])
