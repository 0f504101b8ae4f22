"""The expressions of `bound_for`, against the numbers that `bound` gives at single sizes."""

import statistics
from functools import partial

import definable
from benchmarks.measure import Table, duration, timed
from tests.sizes import families

_SIZES, _NEAR = (10, 25), 3


def _example_at(name, value):
    return definable.load(name, **dict.fromkeys(families.EXAMPLES[name].split(), value))


def _row(title, classes):
    ratios, times = {}, []
    for name, (sizes, at) in classes.items():
        result, seconds = timed(at(2).bound_for, *sizes, time=0)
        numbers = {size: at(size).bound(time=0).vc.upper for size in _SIZES}
        ratios[name] = max(result.at(**dict.fromkeys(sizes, n)) / numbers[n] for n in _SIZES if numbers[n])
        times.append(seconds)
    far = ", ".join(f"`{name}` {ratio:.1f}×" for name, ratio in ratios.items() if ratio > _NEAR)
    near = f"{sum(ratio <= _NEAR for ratio in ratios.values())} of {len(ratios)}"
    return title, near, f"{statistics.median(ratios.values()):.2f}×", duration(statistics.median(times)), far


def _rows():
    examples = {
        name: (sizes.split(), partial(_example_at, name)) for name, sizes in families.EXAMPLES.items()
    }
    yield _row("bundled examples", examples)
    yield _row(
        "families", {name: (families.sizes_of(name), partial(families.at, name)) for name in families.TEXTS}
    )


def tables(seed):
    yield Table("classes | within three times | median ratio | median time | the others", _rows())
