"""Classes whose VC dimension is known."""

import tomllib
from pathlib import Path

from definable.language.statements import read_definition

CORPUS = tomllib.loads((Path(__file__).parents[1] / "corpus.toml").read_text(encoding="utf-8"))
TAME = {name: entry for name, entry in CORPUS.items() if entry["vc"] != "infinite"}


def corpus_definition(name, **constants):
    return read_definition(CORPUS[name]["formula"], name, constants)
