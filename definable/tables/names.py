"""Matching column names to inputs."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from definable.errors import InputError
from definable.syntax.definition import Definition
from definable.syntax.keywords import KEYWORDS


def input_names(columns: Iterable[object]) -> list[str]:
    """A distinct, legal variable name for each column: `mean radius` becomes `mean_radius`."""
    names: dict[str, None] = {}
    for column in columns:
        name = re.sub(r"\W+", "_", unicodedata.normalize("NFC", str(column)).strip())
        name = name if name and name == column else name.strip("_") or "column"
        name = f"_{name}" if name[0].isdecimal() else name
        if name in names and f"{name}_" in names:  # ever more underscores would take cubic time
            name = f"{name}_{len(names) + 1}"
        while name in KEYWORDS or name in names:
            name += "_"
        names[name] = None
    return list(names)


def loose(name: object) -> tuple[str, ...]:
    """What remains without case, spaces and punctuation: `x[1]`, `X1` and `x_1` agree."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return tuple(
        re.sub(r"[\W_]", "", part) for part in re.findall(r"\d+|\D+", text) if re.search(r"[^\W_]", part)
    )


def match_columns(definition: Definition, columns: Sequence[object]) -> list[int | None]:
    """The column of each input, or None where it has none."""
    wanted = [variable.name for variable in definition.inputs]
    places: list[int | None] = [None] * len(wanted)
    texts = [str(column).strip() for column in columns]
    repeated = {text for text, count in Counter(texts).items() if count > 1}
    for keys, offered in (
        (wanted, texts),
        (wanted, input_names(columns)),
        (list(map(loose, wanted)), list(map(loose, columns))),
    ):
        taken, rivals = set(places), Counter(key for key, place in zip(keys, places) if place is None)
        found: dict[object, list[int]] = {}
        for column, key in enumerate(offered):
            if column not in taken:
                found.setdefault(key, []).append(column)
        for position, key in enumerate(keys):
            if places[position] is None and key in found and rivals[key] == 1:
                if len(found[key]) > 1 or texts[found[key][0]] in repeated:
                    raise InputError(f"two columns name the input `{wanted[position]}`: rename or remove one")
                places[position] = found[key][0]
    return places


def missing_columns(definition: Definition, places: Sequence[int | None], columns: Sequence[object]) -> str:
    missing = [variable.name for variable, place in zip(definition.inputs, places) if place is None]
    return (
        f"no column is named for {_listed(missing)}: the columns are {_listed(columns)}; rename them to match"
    )


def _listed(names: Sequence[object]) -> str:
    return ", ".join(f"`{name!s:.40}`" for name in names[:8]) + (
        f" and {len(names) - 8} more" if len(names) > 8 else ""
    )
