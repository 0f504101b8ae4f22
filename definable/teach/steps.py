"""Trees of reasons as one numbered argument, premises first."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace

from definable.algebra.polynomials import Poly
from definable.document.blocks import Assertion, Block, Paragraph, Proof, Step, Table
from definable.document.letters import HAT, with_hats
from definable.document.text import to_text
from definable.document.wording import plural
from definable.errors import TooLarge
from definable.logic.strategic import label_formula
from definable.reason import Reason
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import ATOMS, BRANCH, PARTIAL, TRANSCENDENTAL, Node, Op, postorder
from definable.teach.naming import Namer
from definable.teach.theory import numbers_in, quoted
from definable.theorems import BY_NUMBER, KNOWN, NORMAL_FORM, OWN

_MOST_STEPS = 60  # of one tree
_MOST_COMPARED = 300  # nodes
_REARRANGED = Reason(
    "", "it is the formula so far, with the terms of each test on one side, and perhaps scaled"
)
_OWN = f"{OWN}, not peer reviewed"


def sentence(text: str) -> str:
    """With a full stop, and a capital unless it starts with a symbol or a name."""
    first, _, rest = text.partition(" ")
    word = first.rstrip(",:")
    is_word = word.isascii() and word.isalpha() and (len(word) > 1 or (first == "a" and rest[:2].isalpha()))
    return (text[0].upper() + text[1:] if is_word else text).rstrip(".") + "."


class Argument:
    """Numbers the steps of a whole document, so that a step that is used twice is written once.

    With `states`, each numbered statement is written out before the first step that applies it. With `full`,
    nothing is shortened. `sizes` are further names of the class.
    """

    def __init__(
        self, definition: Definition, states: bool = True, full: bool = False, sizes: Iterable[str] = ()
    ) -> None:
        self.namer, self.states, self.full = Namer(definition, full), states, full
        self._definition, self.letters = definition, {*self.namer.letters, *sizes}
        self._numbers: dict[int, int] = {}  # by the identity of a reason
        self._written: list[Reason] = []
        self.cited: dict[str, None] = {}  # the numbers of the statements so far

    def number(self, reason: Reason | None) -> int | None:
        return self._numbers.get(id(reason))

    def steps(self, reason: Reason) -> list[Block]:
        new = self._unwritten(reason)
        self.namer.aliases.update(pair for step, _ in new for pair in step.aliases)
        kept = new[:-1] if self.full else new[:-1][: _MOST_STEPS - 1]
        blocks = [block for step in kept for block in self._step(*step)]
        if skipped := len(new[:-1]) - len(kept):
            self.namer.is_shortened = True
            blocks.append(Paragraph(f"{skipped:,} more steps are left out."))
        return blocks + [block for step in new[-1:] for block in self._step(*step)]

    def statements(self, number: str) -> list[Block]:
        """Cite a statement. The result states it, if that is due, after those that it mentions."""
        if number in self.cited:
            return []
        self.cited[number] = None
        mentioned = numbers_in(to_text(quoted(number).statement))
        earlier = [block for other in mentioned for block in self.statements(other)]
        return [*earlier, self.stated(number)] if self.states else []

    def stated(self, number: str) -> Assertion:
        found, origin = quoted(number), BY_NUMBER[number].origin
        remark = found.title if origin == KNOWN else f"{found.title}; {_OWN if origin == OWN else origin}"
        return Assertion(found.kind, number, self.prose(remark), self.quote(found.statement))

    def proof(self, number: str, is_named: bool = False) -> Proof:
        return Proof(self.quote(quoted(number).proof), of=quoted(number).name * is_named)

    def stated_and_proved(self, numbers: Iterable[str]) -> list[Block]:
        return [block for number in numbers for block in (self.stated(number), self.proof(number))]

    def prose(self, text: str) -> str:
        """The text with a hat on each letter that the class uses as a name."""
        return with_hats(text, self.letters)

    @staticmethod
    def with_hat_explained(words: list[str], text: str) -> list[str]:
        """The definitions for a text, after a note on hats if either has one."""
        if HAT not in (text := text + "".join(words)):
            return words
        letter = text[text.index(HAT) - 1]
        note = (
            "Where a statement uses a letter that is also a name in the class, the letter has a hat. "
            f"So {letter}{HAT} belongs to the statement at hand, and `{letter}` to the class."
        )
        return [note, *words]

    def quote(self, blocks: Iterable[Block]) -> list[Block]:
        def hatted(block: Block) -> Block:
            if isinstance(block, Table):
                header, *rows = ([*map(self.prose, row)] for row in (block.header, *block.rows))
                return Table(header, rows)
            return replace(block, text=self.prose(block.text)) if isinstance(block, Paragraph) else block

        return list(map(hatted, blocks))

    def _unwritten(self, root: Reason) -> list[tuple[Reason, Reason | None]]:
        """Each with the earlier step that arrived at the class from which it starts."""
        ordered: list[tuple[Reason, Reason | None]] = []
        stack: list[tuple[Reason, Reason | None, bool]] = [(root, None, False)]
        seen = set(self._numbers)
        while stack:
            reason, start, ready = stack.pop()
            if ready:
                ordered.append((reason, None if any(step.leads for step in reason.steps) else start))
            elif id(reason) not in seen:
                seen.add(id(reason))
                stack.append((reason, start, True))
                inner = []
                for step in reason.steps:
                    inner.append((step, start, False))
                    start = step if step.leads else start
                stack += reversed(inner)
        return ordered

    def _step(self, reason: Reason, start: Reason | None) -> list[Block]:
        claim, shown = sentence(reason.claim), _REARRANGED if self._is_rearranged(reason, start) else reason
        if reason.about is not None:
            claim = f"{claim[:-1]}, for {self.namer.text(reason.about)}."
        if reason.formula is not None and not any(reason.formula in each.parts for each in reason.objects):
            claim = f"{claim[:-1]}: {self.namer.display(reason.formula)}."
        notes = self._premises(reason, start) + self._grounds(shown)
        if facts := [*map(self.namer.text, reason.objects), *reason.conditions]:
            notes.append(("Here", _sentences(facts)))
        if new := self.namer.announcements():
            notes.insert(0, ("Notation", _sentences(new)))
        self._written.append(shown)
        number = self._numbers[id(reason)] = len(self._written)
        cited = numbers_in(" ".join(text for _, text in notes))
        statements = [block for each in cited for block in self.statements(each)]
        step = Step(f"Step {number}", self.prose(claim), [(kind, self.prose(text)) for kind, text in notes])
        return [*statements, step, *self.namer.displays()]

    def _is_rearranged(self, reason: Reason, start: Reason | None) -> bool:
        """Whether a step to the normal form only moves terms, so that its long lemma is not needed."""
        if reason.by != NORMAL_FORM or reason.formula is None or reason.objects:
            return False
        if not reason.steps:
            before = label_formula(self._definition) if start is None else start.formula
            return before is not None and _is_same(reason.formula, before)
        # The last step removed the moves from a polynomial cut, and arrived at the whole formula.
        test, last = self._definition.hypothesis, reason.steps[-1].objects[-1:]
        is_plain = test.op in (Op.GE, Op.GT) and not test.flags & (BRANCH | PARTIAL | TRANSCENDENTAL)
        return is_plain and any(each.parts[-1:] == (reason.formula,) for each in last)

    def _premises(self, reason: Reason, start: Reason | None) -> list[tuple[str, str]]:
        steps = [*reason.steps, *[start] * (start is not None and (reason.leads or not reason.steps))]
        numbers = sorted({self._numbers[id(step)] for step in steps if id(step) in self._numbers})
        texts = [*map(str, numbers), *["those left out"] * any(id(s) not in self._numbers for s in steps)]
        return [("From", f"{plural('Step', len(texts))} {', '.join(texts)}.")] * bool(numbers)

    def _grounds(self, reason: Reason) -> list[tuple[str, str]]:
        notes = []
        if reason.by is not None:
            found = quoted(reason.by.number)
            notes.append(("By", f"{found.name} ({found.title}){f', which is {OWN}' * reason.is_own}."))
        if reason.theorem:
            earlier = (n for n, step in enumerate(self._written, 1) if step.theorem == reason.theorem)
            why = f"As in step {number}." if (number := next(earlier, None)) else sentence(reason.theorem)
            notes.append((f"Why ({OWN} argument)" if reason.derived and not reason.by else "Why", why))
        elif reason.derived and not reason.by:
            notes.append(("Origin", sentence(f"{OWN} argument")))
        return notes


def _is_same(formula: Node, other: Node) -> bool:
    """Whether they differ only in the sides on which their terms stand, in scale and in order."""

    def parts(node: Node) -> Hashable:
        if node.op in (Op.AND, Op.OR):
            return node.op, frozenset(map(parts, node.args))
        is_total = node.op in ATOMS and not node.flags & PARTIAL  # a partial term must not cancel
        return (node.op, Poly.of(build.gap(node)).primitive()) if is_total else node

    with suppress(TooLarge):
        return len(postorder(formula, other)) <= _MOST_COMPARED and parts(formula) == parts(other)
    return False


def _sentences(texts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(map(sentence, texts)))
