"""A shattered set as a step of a proof: its points, and a table or a rule that gives every labeling."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from flint import arb, fmpq, fmpq_mat

from definable import theorems
from definable.algebra.reals import to_node
from definable.bounds.rounding import decimal_above
from definable.certificates.boxes import BoxProgram
from definable.certificates.format import Certificate, Labeling, PointBlock
from definable.certificates.inversion import right_inverse
from definable.certificates.labels import Claim, LabelCheck
from definable.certificates.local import krawczyk, linearised
from definable.certificates.ranges import enclose_rows, stacked
from definable.certificates.reach import existential_claim, reach, required_claim
from definable.certificates.scores import linear_score
from definable.document.blocks import Block, Paragraph, Table
from definable.document.wording import joined, plural
from definable.language.values import value_text
from definable.logic.evaluate import Evaluator, bind
from definable.reason import Phrase, Reason, clauses, listing, phrase
from definable.runtime.methods import NO_LIMIT
from definable.shatter.result import Shattering
from definable.syntax.nodes import PARAM, Node, Op, postorder
from definable.syntax.printer import show
from definable.syntax.walk import substitute
from definable.teach.aids import MOST_ROWS, Aids
from definable.teach.steps import Argument
from definable.teach.value_tables import ValueTables

LONG_TABLE = "The labelings"
_PRECISION, _MOST_LABELINGS = 64, 256
_EXCHANGED = "the labels are exchanged: a point counts as accepted if its label is 0"
_COMPUTED = "this is a computation in interval arithmetic, which the page does not repeat"


class ShatteredSet:
    """`aids` are those that were found for this certificate."""

    def __init__(self, proof: Certificate, argument: Argument, aids: Aids) -> None:
        self._proof, self._argument, self._definition = proof, argument, proof.definition
        self._free = [proof.definition.parameters[place] for place in proof.free]
        reads_label = proof.kind in ("labelings", "blocks", "switches") or aids.tight
        self._aids, self._elimination = aids, aids.elimination if reads_label else None
        self._tables, self._claim = ValueTables(argument), existential_claim(proof.definition)
        self._bound = self._claim.variables if self._claim and self._elimination is None else ()
        moved = {y.name for y in self._definition.moved}
        self._quantified = tuple(y for y in self._bound if y.name not in moved)  # by the formulas
        self.long_table: list[Block] = []  # what `blocks` leaves for a later section
        self.reason = self._reason()

    def blocks(self) -> Iterator[Block]:
        yield from self._argument.steps(self.reason)
        proof = self._proof
        yield from self._tables.table("point", self._definition.inputs, enumerate(proof.points, 1))
        if proof.kind == "labelings":
            yield from self._labelings()
            yield from self._witnesses(proof.labelings)
            yield from self._boxes()
        elif proof.kind == "local":
            yield from self._centres()
        else:
            yield from self._settings()

    def _labelings(self) -> Iterator[Block]:
        rows = [(item.labels, item.parameters) for item in self._proof.labelings]
        lead, parameters = "Digit i of a labeling is the label of point i.", self._definition.parameters
        if not self._argument.full and MOST_ROWS < len(rows) <= _MOST_LABELINGS:
            self.long_table = self._tables.side_by_side("labeling", parameters, rows)
        if self.long_table:
            yield self._paragraph(f"{lead} The section ‘{LONG_TABLE}’ has parameters that give it.")
        else:
            yield self._paragraph(f"{lead} These parameters give it:")
            yield from self._tables.table("labeling", parameters, rows)

    def _boxes(self) -> Iterator[Block]:
        if self._aids.boxes:
            rows = [
                [str(place), *(" to ".join(show(to_node(end)) for end in ends) for ends in zip(*box))]
                for place, box in enumerate(self._aids.boxes, 1)
            ]
            yield Table(["box of point", *map(self._argument.namer.text, self._bound)], rows)

    def _reason(self) -> Reason:
        plain, kind = Shattering(self._proof).reason, self._proof.kind
        if self._aids.tight:
            plain, shown = replace(plain, by=theorems.EXACT_BOUNDARY), self._by_zeros()
        elif kind in ("rank", "translates", "local"):
            shown = self._by_boundary() if kind == "local" else self._by_features()
            if not required_claim(self._definition).label:
                shown.insert(0, Phrase(_EXCHANGED))
        else:
            shown = self._by_table()
        if self._claim and not self._aids.boxes and self._quantified:
            shown.append(phrase("a witness is a solution of {}", self._claim.matrix))
        steps = () if self._elimination is None else (self._elimination,)
        return replace(plain, theorem="" if plain.by else plain.theorem, objects=tuple(shown), steps=steps)

    def _by_table(self) -> list[Phrase]:
        """How to read a label from a point and parameters."""
        own = self._proof.kind != "labelings"
        lead = "the tables give the points, and " + (
            "for each group the parameters that it owns, with a setting for each labeling of its points"
            if own
            else "parameters for each labeling"
        )
        claim, others = self._claim, ", with any settings of the other groups," * own
        if self._elimination is not None and self._elimination.formula is not None:
            check = phrase(
                f"to check a label, put the point and the parameters{others} into {{}}",
                self._elimination.formula,
            )
        elif claim is not None and not claim.variables:
            check = Phrase(
                f"to check a label, put the point and the parameters{others} into the formula of the class"
            )
        elif claim is not None:
            check = phrase(
                f"a label {int(claim.label)} is checked by putting its witness into the formula of the "
                f"class. A label {int(not claim.label)} says that there is no witness. {{}}",
                self._no_witness(claim),
            )
        else:
            check = Phrase("each label was decided by a computation, which the page does not repeat")
        return [Phrase(lead), check]

    def _no_witness(self, claim: Claim) -> Phrase:
        if not self._aids.boxes:
            return Phrase(
                "That is a computation, in interval arithmetic or by the solver z3, "
                "which the page does not repeat"
            )
        return phrase(
            "The last table gives each point a box, which holds every solution of {} there. "
            "For such a label, {} fails on the whole box, as the ranges of its terms show",
            *claim.split(),
        )

    def _by_zeros(self) -> list[Phrase]:
        places: dict[Node, list[str]] = {}
        for place, test in enumerate(self._aids.tight, 1):
            places.setdefault(test, []).append(str(place))
        tests = clauses(
            phrase(f"{{}} at {plural('point', len(own))} {joined(own)}" if len(places) > 1 else "{}", test)
            for test, own in places.items()
        )
        sizes = [self._tables.rounded(value_text(size)) for size in dict.fromkeys(self._aids.determinants)]
        return [
            phrase(f"the n = {len(self._free)} parameters that vary are {{}}", listing(self._free)),
            Phrase("the tables give the points and the centres"),
            phrase("F_i is the difference of the two sides of {}", tests),
            Phrase("at a centre, each F_i is 0 at point i, and its sign decides the label there"),
            Phrase("of the other tests and branch tests with a parameter, none that a label needs is tight"),
            Phrase(f"at the centres, |det J| is {joined(sizes)}"),
            *[Phrase("small changes of the n parameters keep each centre in the domain")]
            * bool(self._definition.parameter_domain.flags & PARAM),
        ]

    def _by_features(self) -> list[Phrase]:
        proof, claim = self._proof, required_claim(self._definition)
        assert proof.base is not None
        fixed, free = bind(self._definition.parameters, proof.base.parameters), set(self._free)
        formula = substitute(claim.split()[1], {a: v for a, v in fixed.items() if a not in free})
        score = linear_score(formula)
        assert score is not None
        features = [score.features[a] for a in self._free]
        shown = [
            phrase("the free parameters a_j are {}", listing(self._free)),
            phrase(
                "the score T is {}, so g_0 is {} and the g_j are {}",
                score.term,
                score.offset,
                listing(features),
            ),
            *[Phrase("the rest of the score reads no input, and a free constant term cancels it")]
            * score.is_curved,
        ]
        if _has_root(formula) and not _has_root(score.term, score.test):
            shown.append(Phrase("the root is left out, as the theorem allows"))
        if proof.kind == "translates":
            shown.append(
                phrase("at each of the points, the moves with {} are the same steps K", claim.split()[0])
            )
        if proof.kind == "rank" and claim.variables:
            shown.append(self._near_inverse(claim, features))
        else:
            shown.append(self._independence(claim, features))
        return [*shown, Phrase("for a labeling, solve the linear equations in the proof of that theorem")]

    def _independence(self, claim: Claim, features: list[Node]) -> Phrase:
        variables, points = self._definition.inputs + claim.variables, self._proof.points
        evaluators = list(map(Evaluator, features)) if len(points) <= MOST_ROWS else []
        rows = [
            [
                each.run(dict(zip(variables, point + claim.witness(point))), _PRECISION, exact=False)
                for each in evaluators
            ]
            for point in points[:MOST_ROWS]
        ]
        lead = "the matrix whose row i holds the g_j at point i" + ", staying put," * bool(claim.variables)
        if evaluators and all(type(entry) is fmpq for row in rows for entry in row):
            return Phrase(
                f"{lead} has the determinant "
                f"{self._tables.rounded(str(fmpq_mat(rows).det()))}, which is not 0"
            )
        return Phrase(f"{lead} has a determinant that is not 0")

    def _near_inverse(self, claim: Claim, features: list[Node]) -> Phrase:
        points = self._proof.points
        box = reach(self._definition, claim, points, NO_LIMIT)
        values, _ = BoxProgram(*features).run(box, NO_LIMIT)
        error = right_inverse(stacked([values[g] for g in features], len(points)))[1].sum(axis=1).max()
        side = max(np.max(box[y].high - box[y].low) for y in claim.variables)
        return Phrase(
            f"the moves of each point lie in a box whose sides are at most {_above(side)} "
            "long. Let M be the inverse "
            "of the matrix of the g_j, each at the middle of its range on a box. Then "
            f"‖G·M − I‖_∞ ≤ {_above(error)}"
        )

    def _by_boundary(self) -> list[Phrase]:
        proof, count = self._proof, len(self._free)
        size, is_still = "", not required_claim(self._definition).variables
        if count <= MOST_ROWS:
            radii = enclose_rows([proof.radii], count).low[0]
            found = (krawczyk(linearised(proof, centre, NO_LIMIT), radii) for centre in proof.centres)
            size = (
                f", and in 6 the left side is at most {_above(max(np.max(a + b) for a, b in found))} times ρ"
            )
        return [
            phrase(f"the n = {count} parameters that vary are {{}}", listing(self._free)),
            Phrase("the tables give the points, the centres and the radii"),
            Phrase("F_i is the difference of the two sides of the one test that can change at point i"),
            *[Phrase("z_i is point i, and Y_i and B_i hold nothing else")] * is_still,
            Phrase("M is close to the inverse of the J at the middle of the boxes [J_i]"),
            Phrase(f"conditions 1 to 6 hold{size}"),
            Phrase(_COMPUTED),
        ]

    def _centres(self) -> Iterator[Block]:
        proof = self._proof
        yield self._paragraph(
            "A centre is named by the labels that it gives to the points after the first n."
        )
        centres = [(item.labels or "–", item.parameters) for item in proof.centres]
        yield from self._tables.table("centre", self._definition.parameters, centres)
        if not self._aids.tight:
            yield from self._tables.table("", self._free, [("radius", proof.radii)])
        yield from self._witnesses(proof.centres)

    def _settings(self) -> Iterator[Block]:
        proof, parameters = self._proof, self._definition.parameters
        groups, base = proof.blocks, proof.base or proof.labelings[0]
        if proof.kind == "switches":
            settings = (
                [Labeling(item.labels[0], (item.parameters[j],)) for item in proof.labelings]
                for j in proof.free
            )
            groups = tuple(PointBlock(1, (j,), tuple(each)) for j, each in zip(proof.free, settings))
        ends = itertools.accumulate(group.size for group in groups)
        rows = [
            [
                f"{end - group.size + 1} to {end}" if group.size > 1 else str(end),
                item.labels,
                self._tables.named(own, item.parameters),
            ]
            for group, end in zip(groups, ends)
            for own in [[parameters[j] for j in group.free]]
            for item in group.settings
        ]
        yield from self._tables.first_rows(["points", "labels", "setting"], rows) if rows else ()
        owned = {*proof.free, *(j for group in groups for j in group.free)}
        if others := [j for j in range(len(parameters)) if j not in owned]:
            values = self._tables.named(
                [parameters[j] for j in others], tuple(base.parameters[j] for j in others)
            )
            yield Paragraph(f"The other parameters are fixed: {values}.")
        yield from self._witnesses([replace(base, labels="")] if groups else [])

    def _witnesses(self, labelings: Sequence[Labeling]) -> Iterator[Block]:
        if (claim := self._claim) is None or not self._bound or not labelings:
            return
        rows = [
            [item.labels or "–", str(place + 1), self._tables.named(claim.variables, witness)]
            for item in labelings
            for place, witness in sorted(item.witnesses.items())
            if witness != claim.witness(self._proof.points[place])
        ]
        default = self._default_witness()
        other = ", unless this table gives another" * bool(rows)
        solver = " Where that fails, the checker proved that one exists." * self._lacks_witnesses(claim)
        yield Paragraph(f"A witness {default}{other}.{solver}")
        yield from self._tables.first_rows(["labeling", "point", "witness"], rows) if rows else ()

    def _default_witness(self) -> str:
        """What `Claim.witness` takes: the inputs, in their order, and then 0."""
        inputs = self._definition.inputs
        further = ", with 0 for any further variable" * (len(self._bound) > len(inputs))
        if self._bound[len(inputs) :] == self._quantified and len(self._bound) >= len(inputs):
            return f"is the point itself{further}"
        pairs = listing(phrase("{} = {}", *pair) for pair in zip(self._bound, inputs))
        return f"has {self._argument.namer.text(pairs)}{further}"

    def _lacks_witnesses(self, claim: Claim) -> bool:
        """Only a list of labelings can be valid without them."""
        if self._proof.kind != "labelings":
            return False
        check = LabelCheck(self._definition, self._proof.points, self._proof.labelings)
        check.try_witnesses(NO_LIMIT)
        return bool(len(check.open_cases(claim.label)))

    def _paragraph(self, text: str) -> Paragraph:
        return Paragraph(self._argument.prose(text))


def _has_root(*nodes: Node) -> bool:
    return any(node.op is Op.SQRT and node.flags & PARAM for node in postorder(*nodes))


def _above(value: float) -> str:
    """A short decimal that is at least as large, with room for the rounding of floats."""
    return f"{decimal_above(arb(float(value)) * (1 + 1e-9), 3):f}"
