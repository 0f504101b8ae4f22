"""The terms and formulas of a proof as text, with one name for each new variable throughout."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

from definable.document.blocks import Math
from definable.document.formulas import formula_block
from definable.document.wording import joined
from definable.reason import Later, Listing, Part, Phrase
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.keywords import KEYWORDS
from definable.syntax.naming import Family, family
from definable.syntax.nodes import BOUND, INPUT, PARAM, QUANTIFIER, QUANTIFIERS, VARIABLE, Node, Op, postorder
from definable.syntax.walk import loose_bound_variables, rewrite, substitute

_LONGEST_INLINE, _LONGEST_REPEATED, _LONGEST_FORMULA = 80, 30, 1_500  # characters
_MOST_NODES, _MOST_LISTED, _SHORTEST_RUN = 4_000, 16, 5
# No statement of the theory pages uses these letters.
_STEMS = {INPUT: "ζ", PARAM: "κ", BOUND: "ξ"}
_ROLES = {INPUT: "new feature", PARAM: "new parameter", BOUND: "bound variable"}
_INDEX = re.compile(r"(?<=[\[ ])([0-9]+)(?=(?:, [0-9]+)*\])")


def _is_indicator(term: Node) -> bool:
    return term.op is Op.IF and term.args[1:] == (build.ONE, build.ZERO) and term.flags & VARIABLE == INPUT


class Namer:
    """A long term or formula gets a tag, and is displayed once. With `full`, nothing is left out."""

    def __init__(self, definition: Definition, full: bool = False) -> None:
        self._definition, self._full = definition, full
        declarations = (*definition.input_declarations, *definition.parameter_declarations)
        self._declared = {declaration.name for declaration in declarations}
        self._moved = {d.primed.name for d in definition.input_declarations if definition.neighborhood}
        formulas = definition.hypothesis, definition.input_domain, definition.parameter_domain
        written = postorder(*formulas, definition.neighborhood or build.TRUE, within=QUANTIFIER)
        self._bound = {v.value[0] for node in written if node.op in QUANTIFIERS for v in node.variables}
        self._taken = {*KEYWORDS, *self._declared, *self._bound}
        self.aliases: dict[Node, Node] = {}
        self.is_shortened = False  # whether anything was left out so far
        self._names: dict[Family, str] = {}
        self._indicators: dict[Node, Node] = {}
        self._tags: dict[str, str] = {}
        self._unannounced: dict[int, list[str]] = {}
        self._definitions: list[str] = []
        self._undisplayed: list[Math] = []

    @property
    def letters(self) -> set[str]:
        """The letters that the class uses as names. The one input x or parameter a is that of a statement."""
        stems = {name.rstrip("'0123456789_") for name in self._declared | self._bound}
        for letter, declarations in (
            ("x", self._definition.input_declarations),
            ("a", self._definition.parameter_declarations),
        ):
            if [declaration.name for declaration in declarations] == [letter]:
                stems.discard(letter)
        return {stem for stem in stems if len(stem) == 1}

    def text(self, part: Part) -> str:
        if isinstance(part, Phrase):
            first, *rest = part.words.split("{}")
            return first + "".join(self.text(inner) + words for inner, words in zip(part.parts, rest))
        if isinstance(part, Later):
            return self.text(part.make(*part.arguments))
        if isinstance(part, Listing):
            return self._listed(part)
        return self._inline(part if isinstance(part, Node) else part.to_node())

    def display(self, formula: Node) -> str:
        """The tag under which it is displayed, or words in its place if it is too long."""
        return self._inline(formula, longest=0)

    def announcements(self) -> list[str]:
        """Sentences for the variables that were named since the last call."""
        sentences = [
            f"{joined(sorted(names, key=lambda name: name[0] != '`'))} "
            + (f"are {_ROLES[role]}s" if len(names) > 1 else f"is a {_ROLES[role]}")
            for role, names in self._unannounced.items()
        ]
        sentences, self._definitions, self._unannounced = sentences + self._definitions, [], {}
        return sentences

    def displays(self) -> list[Math]:
        """The formulas that got a tag since the last call."""
        blocks, self._undisplayed = self._undisplayed, []
        return blocks

    def _inline(self, node: Node, longest: int = _LONGEST_INLINE) -> str:
        if node.op is Op.VAR and node.value[0] in self._declared and not node.value[3]:
            return f"`{node.name}`"  # most entries of long lists, for which the printer is slow
        is_small = self._full or len(postorder(node)) <= _MOST_NODES
        text = formula_block(self._renamed(node), self._definition, whole=True).text if is_small else ""
        if not text or (len(text) > _LONGEST_FORMULA and not self._full):
            self.is_shortened = True
            return "a long formula" if node.is_formula else "a long term"
        if (
            len(text) <= min(longest, _LONGEST_REPEATED if text in self._tags else longest)
            and "\n" not in text
        ):
            return f"`{text}`"
        if text not in self._tags:
            self._tags[text] = f"(F{len(self._tags) + 1})"
            self._undisplayed.append(Math(text, self._tags[text]))
        return self._tags[text]

    def _listed(self, listing: Listing) -> str:
        runs: list[list[str]] = []
        left = len(listing.parts) + listing.more
        for part in listing.parts:
            if not self._full and sum(min(len(run), _SHORTEST_RUN - 1) for run in runs[:-1]) >= _MOST_LISTED:
                self.is_shortened = True
                break
            text, left = self.text(part), left - 1
            if runs and _continues(runs[-1], text):
                runs[-1].append(text)
            else:
                runs.append([text])
        shown = [
            text for run in runs for text in (run if len(run) < _SHORTEST_RUN else [*run[:2], "…", run[-1]])
        ]
        last = listing.between if shown[-2:-1] == ["…"] and not left else listing.last
        return joined(shown + [f"{left:,} more"] * bool(left), listing.between, last)

    def _renamed(self, node: Node) -> Node:
        node = substitute(node, {t: self._indicator(t) for t in postorder(node) if _is_indicator(t)})
        node = substitute(node, {v: self.aliases[v] for v in postorder(node) if v in self.aliases})
        loose = loose_bound_variables(node).get(node, frozenset())
        changes = {}
        for v in (v for v in postorder(node) if v.op is Op.VAR):
            name = self._name(v)
            # The printer tells apart the variables of one name that a formula binds itself.
            if name != v.value[0] or v in loose or not v.flags & BOUND:
                changes[v] = build.var(name, v.value[2], v.value[1])
        return rewrite(node, lambda each: changes.get(each, each))

    def _indicator(self, term: Node) -> Node:
        if term not in self._indicators:
            condition, name = self.text(term.args[0]), self._unused(None, INPUT)
            self._declared.add(name)
            self._indicators[term] = build.var(name, INPUT)
            self._definitions.append(f"`{name}` is 1 where {condition} holds, and 0 elsewhere")
        return self._indicators[term]

    def _name(self, variable: Node) -> str:
        name, role, serial = key = family(variable)
        if (
            name in self._moved
            or (role == BOUND and name in self._bound)
            or (name in self._declared and not serial)
        ):
            return name
        if name.endswith("'") and not serial:  # the move of an input that a step added
            return self._name(build.var(name[:-1], INPUT, variable.value[1])) + "'"
        if key not in self._names:
            is_array = bool(variable.value[1])
            self._names[key] = chosen = self._unused(name if is_array else None, role)
            self._unannounced.setdefault(role, []).append(f"{'each entry of ' * is_array}`{chosen}`")
        return self._names[key]

    def _unused(self, array: str | None, role: int) -> str:
        names: Iterable[str] = (f"{_STEMS[role]}{number}" for number in itertools.count(1))
        if array:
            stem = array.rstrip("'")
            names = (stem + "New" * times for times in itertools.count(len(stem) == 1))
        self._taken.add(chosen := next(name for name in names if name not in self._taken))
        return chosen


def _continues(run: list[str], text: str) -> bool:
    """Whether it is the last of the run again, with the same indices raised by 1."""
    first, *others = (_INDEX.split(each) for each in (*run[-2:], text))
    if any(other[::2] != first[::2] for other in others):
        return False
    steps = {
        tuple(int(b) - int(a) for a, b in zip(old[1::2], new[1::2]))
        for old, new in itertools.pairwise([first, *others])
    }
    return len(steps) == 1 and set(steps.pop()) - {0} == {1}
