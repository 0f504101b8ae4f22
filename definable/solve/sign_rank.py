"""Lower bounds on sign-rank from oriented matroids. This module runs in the killable worker.

If a matrix has sign-rank at most r, its column vectors can be put in general position in R^r. The signs
of their r × r determinants then satisfy the three-term Grassmann–Plücker relations, and no row agrees
with the linear dependency of any r + 1 columns. z3 looks for such signs. If there are none the sign-rank
exceeds r. If there are some nothing follows, because they need not come from vectors.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, product

import z3

Clause = list[int]
Variables = dict[tuple[int, ...], int]  # for each r columns in order, "their determinant is positive"


def exceeds(rows: list[list[int]], rank: int) -> bool:
    """Whether the sign-rank is proved to be larger than `rank`, which is less than the rows' length."""
    width = len(rows[0])
    variables = {basis: number for number, basis in enumerate(combinations(range(width), rank), 1)}
    clauses = [[1], *_plucker(variables, width, rank), *_separable(variables, rows, rank)]
    lines = (" ".join(map(str, clause)) + " 0\n" for clause in clauses)
    solver = z3.SolverFor("QF_FD")
    solver.from_string(f"p cnf {len(variables)} {len(clauses)}\n{''.join(lines)}")
    return bool(solver.check() == z3.unsat)


def _plucker(variables: Variables, width: int, rank: int) -> Iterator[Clause]:
    """[ab][cd] − [ac][bd] + [ad][bc] = 0, so the three terms cannot all have one sign.

    Sorting the shared columns into place multiplies all three terms by the same sign.
    """
    for shared in combinations(range(width), rank - 2) if rank > 1 else ():
        others = [column for column in range(width) if column not in shared]
        minor = {pair: variables[tuple(sorted(shared + pair))] for pair in combinations(others, 2)}
        for a, b, c, d in combinations(others, 4):
            terms = (minor[a, b], minor[c, d]), (-minor[a, c], minor[b, d]), (minor[a, d], minor[b, c])
            for common, *signs in product((1, -1), repeat=4):
                yield [
                    literal
                    for sign, (left, right) in zip(signs, terms)
                    for literal in (sign * left, sign * common * right)
                ]


def _separable(variables: Variables, rows: list[list[int]], rank: int) -> Iterator[Clause]:
    """By Cramer's rule the dependency has the coefficient (−1)^i·det(all but i) at its column i."""
    for columns in combinations(range(len(rows[0])), rank + 1):
        dependency = [(-1) ** i * variables[columns[:i] + columns[i + 1 :]] for i in range(rank + 1)]
        patterns = {tuple(row[column] * row[columns[0]] for column in columns) for row in rows}
        for pattern in sorted(filter(all, patterns)):
            for side in (1, -1):
                yield [side * sign * literal for sign, literal in zip(pattern, dependency)]
