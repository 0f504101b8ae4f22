"""The files that ship with the package: the grammar, the examples and the manual."""

from __future__ import annotations

from pathlib import Path

from definable.document.wording import did_you_mean
from definable.errors import InputError

_SUFFIX = ".dfn"


def data_folder(name: str) -> Path:
    """In a checkout these folders lie beside the package; a wheel holds them inside it."""
    inside = Path(__file__).parents[1] / name
    return inside if inside.is_dir() else Path(__file__).parents[2] / name


def example_names() -> list[str]:
    files = data_folder("examples").iterdir()
    return sorted(file.name.removesuffix(_SUFFIX) for file in files if file.name.endswith(_SUFFIX))


def example_text(name: str, missing: str = "there is no example") -> str:
    stem, names = name.removesuffix(_SUFFIX), example_names()
    if stem not in names:
        advice = did_you_mean(stem, names) or "`definable examples` lists the bundled ones"
        raise InputError(f"{missing} named {name}: {advice}")
    return data_folder("examples").joinpath(stem + _SUFFIX).read_text(encoding="utf-8")


def example_titles() -> dict[str, str]:
    """Each example's first line, which is a comment."""
    return {name: example_text(name).split("\n")[0].lstrip("# ") for name in example_names()}
