"""The sections of an explanation. Every claim in them is read from the report."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from definable.bounds.outcome import Bound
from definable.bounds.report import Report
from definable.bounds.rounding import show_upper
from definable.bounds.summary import answer_text, dimension_text, numbers_table, route_blocks, subject_text
from definable.classes.inspection import Inspection
from definable.document.blocks import (
    Assertion,
    Block,
    Bullets,
    Heading,
    Paragraph,
    Picture,
    Proof,
)
from definable.document.formulas import definition_blocks, formula_block
from definable.document.text import to_text
from definable.logic.structure import Structure
from definable.reason import Reason
from definable.syntax.definition import Definition
from definable.teach.aids import Aids, elimination_of, is_short
from definable.teach.sample_steps import sample_reasons
from definable.teach.shattered import LONG_TABLE, ShatteredSet
from definable.teach.steps import Argument
from definable.teach.theory import bibliography_for, definitions_for, references, with_proofs

_LARGEST_SPELLED = 40  # up to this m, 2^m is also written out
_LETTERS = "Unless a statement says otherwise, x stands for all inputs of a point, and a for all parameters."
_ARRAYS = (
    "Operations on arrays act entry by entry, and a comparison of arrays says that it holds in each entry. "
    "Sums, norms, maxima and minima of one array run over its entries."
)
_CONSTANTS = "The constants that the title names are written out as numbers."
_MISTAKES = (
    "Below, a hypothesis accepts a point if it makes a mistake there. So its errors are the examples that "
    "it accepts."
)
_DRAWN = "The examples are drawn independently from one distribution. We take all events to be measurable."
_COMPARED = "The published bound in this table is there for comparison, and is not derived on this page."
_SHORTENED = (
    "Long formulas, lists, tables and numbers are shortened here. With `--full`, they are printed whole."
)
_STRUCTURES = {
    Structure.REAL: "The formula is definable in the real field ℝ: polynomials are enough.",
    Structure.EXPONENTIAL: "The formula is definable in ℝ_exp, the real field with exp, which is o-minimal.",
    Structure.PFAFFIAN: "The formula needs a Pfaffian function other than exp, which is still o-minimal.",
    Structure.NOT_TAME: "The formula uses a function that no o-minimal structure has.",
}
_UNDER_MOVES = {
    "hypothesis": "A point is labeled 1 if some allowed move takes it to an accepted point.",
    "loss": "An example is a mistake if some allowed move makes it one.",
    "value": "The supremum of the value over the moves is above a level if some move's value is.",
}


def title_of(report: Report) -> str:
    return report.definition.title or f"The {report.dimension_name} of a definable class"


class Derivation:
    """One of `blocks` and `paper` may be called, once, since the steps are numbered as they are written."""

    def __init__(
        self, report: Report, inspection: Inspection, pictures: Mapping[str, Picture], aids: Aids, full: bool
    ) -> None:
        self._report, self._inspection, self._pictures = report, inspection, pictures
        self._argument, self._set = Argument(report.definition, full=full), None
        if report.certificate is not None and report.lower:
            self._set = ShatteredSet(aids.certificate or report.certificate.proof, self._argument, aids)
        self._shows_own_set = aids.certificate is None or aids.certificate.kind == "labelings"

    def blocks(self) -> list[Block]:
        """For reading from the top: each statement stands where it is first used, and its proof later."""
        argued = [
            ("Lower bound: some set is shattered", list(self._lower())),
            ("Upper bound: every larger set fails", list(self._upper())),
        ]
        argued += [
            ("Eliminating the quantifiers", list(self._elimination())),
            ("Sample sizes", list(self._samples())),
        ]
        proved = with_proofs(self._argument.cited)
        argued.append(
            ("Proofs of the statements", [block for number in proved for block in self._proved(number)])
        )
        text = to_text(block for _, body in argued for block in body)
        paper = list(self._format_and_degree())
        return self._document(
            ("The class", self._class()),
            ("Words", [Bullets(words)] if (words := self._words(text)) else []),
            *argued,
            ("Format and degree", paper),
            (LONG_TABLE, self._set.long_table if self._set else []),
            ("References", bibliography_for(text + to_text(paper))),
            ("All routes, and growth", self._routes()),
        )

    def paper(self) -> list[Block]:
        """For a manuscript: definitions, the statements with their proofs, and then one theorem."""
        self._argument.states = False
        lower = [Heading("Lower bound", 4), *self._lower()] if self._report.lower else []
        theorem: list[Block] = [
            Assertion("Theorem", "", "", [Paragraph(self._claim())]),
            Proof([*lower, Heading("Upper bound", 4), *self._upper()]),
        ]
        used = with_proofs(self._argument.cited)
        samples = list(self._samples())
        later = [each for each in with_proofs(self._argument.cited) if each not in used]
        tools, more_tools = map(self._argument.stated_and_proved, (used, later))
        text = to_text([*tools, *theorem, *more_tools, *samples])
        sections = self._document(
            ("The class", self._class()),
            ("Definitions", map(Paragraph, self._words(text))),
            ("Statements that the proof uses", tools),
            ("The result", theorem),
            ("Sample sizes", [*more_tools, *samples]),
            (LONG_TABLE, self._set.long_table if self._set else []),
        )
        return [*sections, *bibliography_for(text)]

    def _document(self, *sections: tuple[str, Iterable[Block]]) -> list[Block]:
        blocks: list[Block] = [Heading(title_of(self._report)), Paragraph(answer_text(self._report))]
        if self._report.base is not None:
            blocks.append(
                Paragraph("The class without manipulation is another one, and `--base` prints its proof.")
            )
        blocks += [Paragraph(_SHORTENED)] * (self._argument.namer.is_shortened and not self._argument.full)
        filled = [(name, body) for name, section in sections if (body := list(section))]
        for number, (name, body) in enumerate(filled, 1):
            blocks += [Heading(f"{number}. {name}", 2), *body]
        return blocks

    def _words(self, text: str) -> list[str]:
        words = list(
            map(self._argument.prose, [*definitions_for(text), *[_LETTERS] * bool(self._argument.cited)])
        )
        if entry := re.search(r"\b(\w+)_([0-9]+)'", text):
            words.append(f"A quantifier over the one entry `{entry[1]}'[{entry[2]}]` writes it `{entry[0]}`.")
        return self._argument.with_hat_explained(words, text)

    def _claim(self) -> str:
        subject, vc = subject_text(self._report), self._report.vc
        size = dimension_text(vc) if vc.lower or vc.upper is not None else "at least 0"
        return f"For the class above, t{subject[1:]} is {size}."

    def _proved(self, number: str) -> Iterator[Block]:
        yield from self._argument.statements(number)
        yield self._argument.proof(number, is_named=True)

    def _picture(self, name: str) -> list[Block]:
        return [self._pictures[name]] if name in self._pictures else []

    def _class(self) -> Iterator[Block]:
        definition = self._report.definition
        yield from definition_blocks(definition, self._argument.full)
        if any(each.shape for each in (*definition.input_declarations, *definition.parameter_declarations)):
            yield Paragraph(_ARRAYS)
        if _names_constants(definition):
            yield Paragraph(_CONSTANTS)
        if definition.statement == "loss":
            yield Paragraph(_MISTAKES)
        if self._report.is_real_valued:
            level = definition.inputs[-1].name
            yield Paragraph(
                f"The pseudo-dimension is the VC dimension of the tests value > {level} on pairs of a point "
                f"and a {level}. Below, a point is such a pair, and VC is that dimension."
            )
        if self._report.notes:
            yield Bullets(self._report.notes)
        yield from self._strategic()

    def _strategic(self) -> Iterator[Block]:
        if self._report.definition.neighborhood is None:
            return
        meaning = _UNDER_MOVES[self._report.definition.statement]
        yield Paragraph(f"{meaning} This adds a quantifier, and no parameter:")
        yield formula_block(self._inspection.formula, self._report.definition, self._argument.full)
        yield from self._picture("thickening")

    def _format_and_degree(self) -> Iterator[Block]:
        subject = "Its negation" if self._inspection.complemented else "It"
        lead = f" {subject} can be written with only ∃ in front, and simple atoms:"
        yield Paragraph(_STRUCTURES[self._inspection.structure] + lead * bool(self._inspection.normal_form))
        yield from self._inspection.normal_form_blocks()
        cited = f"strategic paper [{references()['strategic paper'].key}]"
        yield Paragraph(self._report.theorem.text.replace("strategic paper", cited))
        if legend := _legend(self._report.theorem.numbers):
            yield Paragraph(legend)

    def _elimination(self) -> Iterator[Block]:
        reason = elimination_of(self._report)
        if reason and not (self._argument.full or is_short(reason) or self._argument.number(reason)):
            yield Paragraph("The bounds do not rest on the elimination, which is long. `--full` prints it.")
        elif reason and (steps := self._argument.steps(reason)):
            yield Paragraph(
                "The bounds do not rest on this. Each step rewrites one part without changing its meaning."
            )
            yield from steps
        yield from self._picture("cells")

    def _lower(self) -> Iterator[Block]:
        report, size = self._report, self._report.lower
        if report.lower_reason is None or not size:
            empty = report.vc.upper == 0
            yield Paragraph("No point is shattered." if empty else "No shattered set was found in the time.")
            return
        yield Paragraph(
            f"To show VC ≥ {size}, one set of size {size} is enough, and we may choose it. Other sets of "
            "that size need not be shattered. The points then stay where they are for all "
            f"{_power(size)} labelings: only the parameters change."
        )
        yield from self._set.blocks() if self._set else self._argument.steps(report.lower_reason)
        yield from self._picture("shattering") if self._shows_own_set else ()
        if self._set:
            yield Paragraph(
                "A program checked all this, in exact or interval arithmetic. "
                "`definable shatter --out` writes "
                "such a certificate to a file, and `definable verify` checks it again."
            )

    def _upper(self) -> Iterator[Block]:
        report, winner = self._report, self._report.winner
        if winner is None or winner.vc is None or not isinstance(winner.outcome, Bound):
            yield Paragraph(report.obstacle)
            return
        yield Paragraph(
            f"To show VC ≤ {show_upper(winner.vc)}, every larger set must miss a labeling, wherever its "
            "points lie. Trying sets cannot show that, so the proof argues from the formula. A step may "
            f"pass to a class with more labelings, never to one with fewer. The route is ‘{winner.name}’."
        )
        yield from self._argument.steps(winner.outcome.derivation)
        ends = [self._argument.number(winner.outcome.derivation), self._argument.number(self._lower_reason)]
        steps = " and ".join(map(str, sorted(filter(None, ends))))
        gap = " The two ends do not meet: a larger shattered set may exist, or the upper bound may be loose."
        yield Paragraph(
            f"By step{'s' * all(ends)} {steps}, t{subject_text(report)[1:]} is {dimension_text(report.vc)}."
            + gap * (not report.vc.exact)
        )

    @property
    def _lower_reason(self) -> Reason | None:
        return self._set.reason if self._set else self._report.lower_reason

    def _routes(self) -> Iterator[Block]:
        yield Paragraph(
            "Each route is a separate proof, so the least bound holds. This page proves only what the steps "
            "above use. Where a formula has parts, their numbers of labelings multiply. "
            "Their dimensions do not simply add."
        )
        yield from self._picture("growth")
        routes = self._argument.quote(route_blocks(self._report))
        yield from routes
        if "R(" in to_text(routes):
            legend = "R(k; …) bounds the pieces into which hypersurfaces of those degrees cut ℝ^k."
            yield Paragraph(self._argument.prose(legend))

    def _samples(self) -> Iterator[Block]:
        report = self._report
        text = f"For error ε = {float(report.eps)!r} and chance of failure δ = {float(report.delta)!r}."
        if not report.is_real_valued:
            text += (
                " In the realizable setting some hypothesis makes no error, and in the agnostic one none "
                "need do so. Sizes that suffice follow from the upper bound, for ERM: the learner that picks "
                "a hypothesis with the fewest errors."
            )
        if report.definition.statement == "hypothesis":
            text += " Sizes that every learner needs follow from the shattered set."
        yield Paragraph(self._argument.prose(f"{text} {_DRAWN}"))
        for reason in sample_reasons(report, self._lower_reason):
            yield from self._argument.steps(reason)
        if report.samples.realizable is None:
            lacks_range = report.is_real_valued and report.winner is not None and not report.value_range
            yield Paragraph(
                f"No size is proved to suffice{', as the values have no given range' * lacks_range}."
            )
        if report.published or (report.base and report.base.published):
            yield Paragraph(_COMPARED)
        yield numbers_table(report)
        yield from self._picture("samples")


def _names_constants(definition: Definition) -> bool:
    """Whether the title has a small letter that stands alone, and is no variable of the class."""
    declared = {each.name for each in (*definition.input_declarations, *definition.parameter_declarations)}
    return bool(set(re.findall(r"(?<!\S)[b-z](?![^\s,])", definition.title)) - declared)


def _legend(numbers: Mapping[str, int]) -> str:
    """What the letters in a theorem of the strategic paper stand for."""
    text = (
        "No step above rests on that theorem. It reads the hypothesis and any neighborhood apart, before a "
        "quantifier over the moves joins them, in k parameters and l inputs."
    )
    if "F" in numbers:
        return f"{text} F and D bound the format and the degree of each."
    if "D" in numbers:
        return f"{text} Its D is the number of their polynomials times the largest degree, and at least 2."
    return text if numbers else ""


def _power(m: int) -> str:
    return f"2^{m} = {2**m:,}" if m <= _LARGEST_SPELLED else f"2^{m}"
