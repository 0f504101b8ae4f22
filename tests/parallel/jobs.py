"""Tasks for the tests of `definable.runtime.parallel`. Workers import them."""

import itertools
import os
import time

PAUSE = 0.05
_calls = itertools.count(1)


def count_slowly():
    time.sleep(PAUSE)
    return next(_calls)


def square(number, budget):
    return number * number


def die_on_two(number, budget):
    if number == 2:
        os._exit(1)
    return number


def hang(path, budget):
    path.with_suffix(".new").write_text(str(os.getpid()))
    path.with_suffix(".new").rename(path)
    time.sleep(600)
