"""Networks, linked columns, joint rules and long tables, beside the tools that a specialist would pick."""

from itertools import chain

import numpy as np

from benchmarks.measure import Table
from benchmarks.peers import finite, linear, linked, networks, samples


def tables(seed):
    rng = np.random.default_rng(seed)
    given = [samples.generated(rng), *samples.from_files()]
    columns = "table | job | rows | ours | open | peer | its time | speed-up"
    parts = (part.rows(sample, rng) for part in (networks, linked, finite) for sample in given)
    yield Table(columns, chain(chain.from_iterable(parts), linear.long_tables(rng)))
    yield linked.beside_warm_highs(given, rng)
    yield Table(
        "table | network | moves | rows | labels | decided | cheapest moves | unknown | not proved cheapest",
        chain.from_iterable(map(networks.without_a_peer, given)),
    )
