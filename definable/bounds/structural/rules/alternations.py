"""How the label can change along a line, as the longest alternating words that a hypothesis shows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from definable.document.wording import counted


class Words(NamedTuple):
    """No hypothesis labels increasing points 0101… beyond this length, or 1010… beyond that."""

    from_zero: int
    from_one: int

    @staticmethod
    def of(changes: int, first: bool | None = None) -> Words:
        """At most so many changes, from the label `first` on the far left. Fewer may start with either."""
        return Words(changes + (first is not True), changes + (first is not False))

    @property
    def first(self) -> bool | None:
        return None if self.from_zero == self.from_one else self.from_one > self.from_zero

    @property
    def changes(self) -> int:
        return max(self) - 1

    @property
    def complement(self) -> Words:
        return Words(self.from_one, self.from_zero)

    @property
    def longest(self) -> list[tuple[bool, int]]:
        """The first label and the length of each word that lies in no other."""
        return [(first, self[first]) for first in (False, True) if self[first] == max(self)]

    @property
    def described(self) -> str:
        start = "" if self.first is None else f", and starts at {int(self.first)} if it changes that often"
        return f"the label changes at most {counted(self.changes, 'time')}{start}"

    def within(self, other: Words) -> bool:
        return self.from_zero <= other.from_zero and self.from_one <= other.from_one


RISING, FALLING, INTERVAL = Words(2, 1), Words(1, 2), Words(3, 2)


def either(options: Iterable[Words]) -> Words:
    return Words(*map(max, zip(*options)))


def least(left: Words, right: Words) -> Words:
    return Words(*map(min, left, right))


def intersection(left: Words, right: Words) -> Words:
    return either(_meet(*one, *other) for one in left.longest for other in right.longest)


def _meet(first: bool, length: int, other_first: bool, other_length: int) -> Words:
    """The gaps between positive stretches add up, and an end is positive if it is so in both words."""
    starts, ends, gaps = True, True, 0
    for start, size in ((first, length), (other_first, other_length)):
        if size == 1 and not start:
            return Words.of(0, False)
        end = start == (size % 2 == 1)
        starts, ends, gaps = starts and start, ends and end, gaps + (size - 3 + start + end) // 2
    return Words.of(2 * gaps + (not starts) + (not ends), starts)
