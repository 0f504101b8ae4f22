"""Scalar terms and formulas as immutable, interned nodes: equal structure means the same object.

Nodes hash by identity, so the order of a `set` of them changes from run to run. Iterate over
lists and dicts instead. Make nodes with the functions of `definable.syntax.build`.
"""

from __future__ import annotations

import itertools
import os
import threading
import weakref
from _weakref import _remove_dead_weakref  # type: ignore[attr-defined]
from enum import IntEnum, auto
from fractions import Fraction
from typing import Any

from definable.runtime import limits
from definable.runtime.budget import LONG_WALK, check_enforced


class Op(IntEnum):
    INDEX = -2  # args: first, last. This and the next two, with ALL and ANY, belong to `syntax.indexed`
    ENTRY = auto()  # args: the variable that names an array, its places, its lengths
    OVER = auto()  # args: index, body; value: ADD, MUL, MAX or MIN
    NUM = auto()  # value: a Fraction
    ROOT = auto()  # value: (integer coefficients, lowest first; which real root, from 0 upward)
    VAR = auto()  # value: (name, index tuple counted from 1, role, serial)
    ADD = auto()
    MUL = auto()
    POW = auto()  # value: an integer exponent of at least 2
    INV = auto()
    SQRT = auto()
    RPOW = auto()  # args: base, exponent that is not a constant integer
    ABS = auto()
    MIN = auto()
    MAX = auto()
    IF = auto()  # args: formula, term, term
    EXP = auto()
    LOG = auto()
    SIGMOID = auto()
    TANH = auto()
    SOFTPLUS = auto()
    ERF = auto()
    ATAN = auto()
    SIN = auto()
    COS = auto()
    FLOOR = auto()
    TRUE = auto()
    FALSE = auto()
    GE = auto()  # args: left, right; `a <= b` is GE(b, a), and `a != b` is NOT(EQ(a, b))
    GT = auto()
    EQ = auto()
    NOT = auto()
    AND = auto()
    OR = auto()
    EXISTS = auto()  # args: the bound variables, then the body
    FORALL = auto()
    ALL = auto()  # args: index, body
    ANY = auto()


# `node.flags` says what occurs anywhere beneath a node. The first three are the roles of variables.
INPUT = 1
PARAM = 2
BOUND = 4  # quantified and moved variables, whether or not their binder is beneath the node
QUANTIFIER = 8
PARTIAL = 16  # 1/t, sqrt, log, real powers
BRANCH = 32  # abs, min, max, if
TRANSCENDENTAL = 64  # anything that z3 cannot express, in constants too
WILD = 128  # sin, cos, floor
OPEN = 256  # an open size, or a node of `syntax.indexed`
VARIABLE = INPUT | PARAM | BOUND | OPEN

ATOMS = frozenset({Op.GE, Op.GT, Op.EQ})
QUANTIFIERS = frozenset({Op.EXISTS, Op.FORALL})
PARTIALS = frozenset({Op.INV, Op.SQRT, Op.RPOW, Op.LOG})
BRANCHES = frozenset({Op.ABS, Op.MIN, Op.MAX, Op.IF})
PFAFFIANS = frozenset({Op.EXP, Op.SIGMOID, Op.TANH, Op.SOFTPLUS, Op.ERF, Op.ATAN})  # total and increasing
WILDS = frozenset({Op.SIN, Op.COS, Op.FLOOR})
INDEXED = frozenset({Op.INDEX, Op.ENTRY, Op.OVER, Op.ALL, Op.ANY})

LARGEST_RADICAL = 16  # t^(p/q) is treated as algebraic up to this q, and through exp beyond

_OWN_FLAGS = {
    op: QUANTIFIER * (op in QUANTIFIERS)
    | PARTIAL * (op in PARTIALS)
    | BRANCH * (op in BRANCHES)
    | TRANSCENDENTAL * (op in PFAFFIANS or op in WILDS or op is Op.LOG)
    | WILD * (op in WILDS)
    | OPEN * (op in INDEXED)
    for op in Op
}


class Node:
    __slots__ = ("__weakref__", "args", "depth", "flags", "op", "order", "value")

    op: Op
    args: tuple[Node, ...]
    value: Any
    flags: int
    depth: int
    order: int  # of creation: an arbitrary total order, fixed while the node lives

    @property
    def is_formula(self) -> bool:
        return self.op >= Op.TRUE

    @property
    def is_closed(self) -> bool:
        """No variable occurs in it."""
        return not self.flags & VARIABLE

    @property
    def variables(self) -> tuple[Node, ...]:
        """What a quantifier binds."""
        return self.args[:-1]

    @property
    def body(self) -> Node:
        """What a quantifier or a negation applies to."""
        return self.args[-1]

    @property
    def name(self) -> str:
        """A variable as it is written, such as `W[1, 2]`."""
        name, index = self.value[:2]
        return f"{name}[{', '.join(map(str, index))}]" if index else name

    def __repr__(self) -> str:
        if self.op in (Op.NUM, Op.VAR):
            return self.name if self.op is Op.VAR else str(self.value)
        shown = [repr(arg) if arg.depth < 4 else "…" for arg in self.args[:4]] + ["…"] * (len(self.args) > 4)
        return f"{self.op.name}({', '.join(shown + [str(self.value)] * (self.value is not None))})"

    def __reduce__(self) -> tuple[Any, ...]:
        # A flat table, because pickle recurses, and deep formulas would overflow its stack.
        place = {node: position for position, node in enumerate(postorder(self))}
        return _from_table, ([(int(n.op), [place[arg] for arg in n.args], n.value) for n in place],)


def is_radical(power: Node) -> bool:
    """Whether a real power is treated as algebraic."""
    exponent = power.args[1]
    return exponent.op is Op.NUM and exponent.value.denominator <= LARGEST_RADICAL


class _Entry(weakref.ref[Node]):
    """With a plain dictionary, these make a node in half the time that a `WeakValueDictionary` takes."""

    __slots__ = ("key",)
    key: Any


_interned: dict[Any, _Entry] = {}
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):  # or a forked search could wait for a thread that it does not have
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)
_orders = itertools.count()
_VAR, _RPOW = Op.VAR, Op.RPOW  # an enum's attributes are slow to read


def intern(op: Op, args: tuple[Node, ...] = (), value: Any = None) -> Node:
    """The one node with this structure, as it stands."""
    key = (op, args, value.as_integer_ratio() if type(value) is Fraction else value)
    with _lock:
        if (entry := _interned.get(key)) is None or (node := entry()) is None:
            entry = _Entry(node := _create(op, args, value), _forget)
            entry.key, _interned[key] = key, entry
    return node


def _forget(entry: _Entry, table: dict[Any, _Entry] = _interned, remove: Any = _remove_dead_weakref) -> None:
    """It may run at any moment, also as Python exits. It takes no lock, which Ctrl-C could leave held."""
    remove(table, entry.key)  # atomically, and only if no live node has taken the key


def _create(op: Op, args: tuple[Node, ...], value: Any) -> Node:
    node = Node()
    node.op, node.args, node.value, node.order = op, args, value, next(_orders)
    flags, depth = value[2] if op is _VAR else _OWN_FLAGS[op], 0
    for arg in args:
        flags |= arg.flags
        if arg.depth >= depth:
            depth = arg.depth + 1
    if op is _RPOW and not is_radical(node):
        flags |= TRANSCENDENTAL
    if depth > limits.SHALLOW:
        limits.make_room(depth)
    node.flags, node.depth = flags, depth
    return node


def postorder(*roots: Node, within: int | None = None) -> list[Node]:
    """Each distinct node once, arguments first. With `within`, only nodes that have one of those flags."""
    done: dict[Node, None] = {}
    stack: list[tuple[Node | None, Any]] = [(None, iter(roots))]
    unchecked = LONG_WALK
    while stack:
        parent, pending = stack[-1]
        for node in pending:
            if node in done or (within is not None and not node.flags & within):
                continue
            if node.args:
                stack.append((node, iter(node.args)))
                break
            done[node] = None
        else:
            stack.pop()
            if parent is not None:
                done[parent] = None
            if len(done) > unchecked:
                check_enforced()
                unchecked += LONG_WALK
    return list(done)


def _from_table(rows: list[tuple[int, list[int], Any]]) -> Node:
    nodes: list[Node] = []
    for op, places, value in rows:
        nodes.append(intern(Op(op), tuple([nodes[place] for place in places]), value))
    return nodes[-1]
