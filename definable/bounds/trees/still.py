"""Trees and forests without moves."""

from __future__ import annotations

import math
from collections import Counter, defaultdict

from definable import theorems
from definable.analysis.trees.ensemble import Ensemble, Tree
from definable.analysis.trees.splits import Split
from definable.bounds.counted.factors import Factor
from definable.bounds.counted.groups import count_parameters
from definable.bounds.counted.shapes import Shapes
from definable.bounds.growth import Constant, Growth, Multisets, minimum, product, regions
from definable.bounds.trees.recursion import TreeRecursion, shape_count, sizes_in_words, subtree_kinds
from definable.document.wording import counted
from definable.reason import Phrase, Reason, clauses, phrase


def one_tree(tree: Tree) -> Factor:
    """The labelings of a tree whose splits all have chains, and whose leaves have any labels."""
    if tree.any_shape:
        chains, options = [len(fork.split.chains) for fork in tree.forks], []
    else:
        chains, options = chain_counts(tree), [TreeRecursion(subtree_kinds(tree), in_box=False)]
    choices = 2 * shape_count(tree) * math.prod(max(count, 2) for count in chains)
    growth = minimum([product([Constant(choices), Multisets(len(chains), -1)]), *options])
    return Factor(growth, Reason(f"Π(m) ≤ {growth}", "", sizes_in_words(tree, chains), by=theorems.ONE_TREE))


def chain_counts(tree: Tree) -> list[int]:
    """For each split, the chains that give different labelings when the leaves have any labels."""
    lists: list[list[int]] = [[]]
    for chains, small, large in subtree_kinds(tree):
        lists.append([chains, *lists[small], *lists[large]])
    return lists[-1]


def partitions(ensemble: Ensemble) -> Factor:
    """The ways in which all the trees can send m points to their leaves."""
    counts = list(map(_partitions, ensemble.trees))
    growth = product(counts)
    claim = f"The trees send m points to their leaves in at most {growth} ways."
    ways = Counter(zip((len(tree.forks) for tree in ensemble.trees), counts))
    each = [
        Phrase(f"{counted(times, 'tree')} with N = {size} and {count} ways each")
        for (size, count), times in ways.items()
    ]
    return Factor(
        growth, Reason(claim, by=theorems.VOTES, objects=(phrase("the factors are for {}", clauses(each)),))
    )


def _partitions(tree: Tree) -> Growth:
    splits = [fork.split for fork in tree.forks]
    if all(split.chains for split in splits):
        choices = shape_count(tree) * math.prod(len(split.chains) for split in splits)
        return product([Constant(choices), Multisets(len(splits))])
    if tree.any_shape:
        return product([Constant(shape_count(tree)), *[_one_level([split]) for split in splits]])
    depths, levels = {len(splits) - 1: 0}, defaultdict(list)
    for place, fork in reversed(list(enumerate(tree.forks))):
        depths |= {child: depths[place] + 1 for child in (fork.yes, fork.no) if child is not None}
        levels[depths[place]].append(fork.split)
    return product(map(_one_level, levels.values()))


def _one_level(splits: list[Split]) -> Growth:
    cases, parameters, degree = 1, 0, 1
    for split in splits:
        if split.chains:
            cases, parameters = cases * len(split.chains), parameters + 1
        else:  # a homogeneous test has its first parameter scaled to −1, 0 or 1
            shape = Shapes()(split.test)
            cases, degree = cases * (3 if shape.homogeneous else 1), max(degree, shape.param)
            parameters += count_parameters(split.test) - shape.homogeneous
    return product([Constant(cases), regions(parameters, {degree: 1})])
