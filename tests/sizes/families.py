"""The families of `families.toml`. `python -m tests.sizes.families` holds each against its expanded forms."""

import random
import re
import tomllib
from collections import Counter
from pathlib import Path

import definable

TEXTS = tomllib.loads(Path(__file__).with_name("families.toml").read_text(encoding="utf-8"))
# The bundled examples that have a size, and a number from `bound` at the size 10.
EXAMPLES = {
    "adversarial-loss": "d", "disk": "d", "example-6-1": "l", "example-6-1-inf": "l", "example-6-2": "l",
    "example-6-3": "l", "example-6-4": "l h", "halfspace": "d", "halfspace-l2": "d", "multiclass-loss": "d k",
    "polynomial-linf": "D", "rectangle": "d", "relu-network": "d h", "relu-network-linf": "d h",
    "robust-halfspace": "d", "sigmoid-network": "d h", "simplex-earth-mover": "l", "simplex-kl": "l",
    "strategic-score": "d", "triangle": "sides",
}  # fmt: skip


def sizes_of(name):
    return [size for size in "dhk" if re.search(rf"\b{size}\b", TEXTS[name])]


def text_at(name, value):
    return "".join(f"const {size} = {value} " for size in sizes_of(name)) + TEXTS[name]


def at(name, value):
    return definable.parse(text_at(name, value))


if __name__ == "__main__":
    from tests.sizes.differential import check

    decided = Counter()
    for name in TEXTS:
        large = at(name, 10).definition
        decided += check(text_at(name, 2), sizes_of(name), random.Random(name), shatters=True, large=large)
    print(dict(decided))
