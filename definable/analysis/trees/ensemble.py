"""A hypothesis as a vote of decision trees."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from definable.analysis.linear import factors_of, summands
from definable.analysis.trees.ranked import as_ranked_tree
from definable.analysis.trees.splits import Split, SplitReader, WithGaps
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import ATOMS, BOUND, INPUT, PARTIAL, QUANTIFIER, Node, Op
from definable.syntax.walk import free_variables, substitute

_DEEPEST = 64


class Fork(NamedTuple):
    """A node of a tree. A child is the place of an earlier fork, or None for a leaf."""

    split: Split
    yes: int | None
    no: int | None


@dataclass(frozen=True)
class Tree:
    """The root comes last. With `any_shape` the parameters choose the shape, and no fork has children."""

    forks: tuple[Fork, ...]
    any_shape: bool = False


@dataclass(frozen=True)
class Ensemble:
    """`vote` is the hypothesis with markers for the splits. It reads of each tree only the leaf reached."""

    trees: tuple[Tree, ...]
    vote: Node
    is_one_tree: bool  # each leaf gives one label to all the points that reach it
    is_sum: bool  # it tests the sign of a constant plus one value for each tree's leaf

    @property
    def splits(self) -> list[Split]:
        return [fork.split for tree in self.trees for fork in tree.forks]

    @property
    def has_gaps(self) -> bool:
        distinct = {split.chains for split in self.splits}
        return any(isinstance(feature, WithGaps) for chains in distinct for feature, _ in chains)


def read_ensemble(definition: Definition) -> Ensemble | None:
    """The hypothesis as trees, if it has no quantifier and holds a split."""
    if definition.hypothesis.flags & QUANTIFIER:
        return None
    reader = SplitReader(definition.parameter_domain, len(definition.inputs))
    vote = reader.skeleton(definition.hypothesis)
    if not vote.flags & BOUND:
        return None
    members = _Members(reader.splits)
    if not members.collect(vote):  # some split is read in several places, so each is a tree of its own
        markers = [build.ge(variable) for variable in free_variables(vote, BOUND)]
        stumps = tuple(Tree((Fork(reader.splits[marker], None, None),)) for marker in markers)
        return Ensemble(stumps, vote, False, False)
    is_plain = not vote.flags & (INPUT | PARTIAL)
    is_sum = is_plain and vote.op in (Op.GE, Op.GT) and all(map(members.is_one, summands(build.gap(vote))))
    return Ensemble(tuple(members.trees.values()), vote, is_plain and vote in members.trees, is_sum)


class _Members:
    """Finds the largest parts of a skeleton that are trees, no two of which share a split."""

    def __init__(self, splits: dict[Node, Split]) -> None:
        self._splits, self._used = splits, set[Node]()
        self.trees: dict[Node, Tree] = {}

    def is_one(self, term: Node) -> bool:
        """Whether a term reads one tree at most."""
        marked = [factor for factor in factors_of(term) if factor.flags & BOUND]
        return not marked or (len(marked) == 1 and marked[0] in self.trees)

    def collect(self, root: Node) -> bool:
        seen, pending = {root}, [root]
        while pending:
            node, markers = pending.pop(), list[Node]()
            if (tree := self._tree(node, markers)) is None:
                parts = [arg for arg in dict.fromkeys(node.args) if arg.flags & BOUND and arg not in seen]
                seen.update(parts)
                pending += reversed(parts)
            elif len(set(markers)) < len(markers) or not self._used.isdisjoint(markers):
                return False
            else:
                self._used.update(markers)
                self.trees[node] = tree
        return True

    def _tree(self, node: Node, markers: list[Node]) -> Tree | None:
        if any(map(_is_sum_of_trees, node.args if node.op in ATOMS else [node])):
            return None
        if node.op is Op.MUL:  # a weight is no part of its tree
            return None
        if (ranked := as_ranked_tree(node)) and not any(part.flags & INPUT for part in ranked[1]):
            markers += [_plain(test) for test in ranked[0]]
            if all(marker in self._splits for marker in markers):
                return Tree(tuple(Fork(self._splits[marker], None, None) for marker in markers), True)
            markers.clear()
        forks: list[Fork] = []
        return Tree(tuple(forks)) if self._grow(node, forks, markers, 0) else None

    def _grow(self, node: Node, forks: list[Fork], markers: list[Node], depth: int) -> bool:
        """Add the forks of `node`, by deciding one split after another."""
        if depth > _DEEPEST or (found := self._root(node)) is None:
            return False
        marker, *sides = found
        children = []
        for side in sides:
            if side.flags & BOUND and not self._grow(side, forks, markers, depth + 1):
                return False
            children.append(len(forks) - 1 if side.flags & BOUND else None)
        forks.append(Fork(self._splits[marker], *children))
        markers.append(marker)
        return len(markers) <= len(self._splits)

    def _root(self, node: Node) -> tuple[Node, Node, Node] | None:
        """A marker, and what is left of `node` when it is true and when it is false."""
        if node.op is Op.IF and (marker := _plain(node.args[0])) in self._splits:
            yes, no = node.args[1:] if marker is node.args[0] else node.args[:0:-1]
            return marker, yes, no
        for marker in self._candidates(node):
            yes, no = (substitute(node, {marker: build.truth(value)}) for value in (True, False))
            if set(free_variables(yes, BOUND)).isdisjoint(free_variables(no, BOUND)):
                return marker, yes, no
        return None

    def _candidates(self, node: Node) -> list[Node]:
        """The root is nearest to the top of nested branches, and the most frequent in a list of paths."""
        depths: dict[Node, int] = {}
        uses: Counter[Node] = Counter()
        queue = [(node, 0)]
        for part, depth in queue:
            part = _plain(part)
            uses[part] += part in self._splits
            if part not in depths:
                depths[part] = depth
                queue += [(arg, depth + 1) for arg in part.args if arg.flags & BOUND]
        markers = list(+uses)
        nearest = min(markers, key=lambda marker: (depths[marker], -uses[marker]))
        return list(dict.fromkeys([nearest, max(markers, key=uses.__getitem__)]))


def _plain(formula: Node) -> Node:
    return formula.body if formula.op is Op.NOT else formula


def _is_sum_of_trees(term: Node) -> bool:
    return term.op is Op.ADD and sum(bool(arg.flags & BOUND) for arg in term.args) > 1
