"""A hypothesis class. Each method reads its arguments and calls one engine, imported late."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from definable.classes.labelled_values import in_declared_order
from definable.classes.manipulation import MovesLike, with_neighborhood
from definable.classes.to_sympy import SympyClass, class_to_sympy
from definable.document.blocks import Block
from definable.document.formulas import definition_blocks
from definable.document.shown import Shown
from definable.errors import InputError
from definable.language.formula_file import FormulaFile
from definable.language.values import read_parameters
from definable.runtime.budget import DEFAULT_SECONDS, Budget, searching
from definable.runtime.interrupts import interruptible
from definable.runtime.public_types import LabelList, Number, Tabular
from definable.syntax.definition import Definition
from definable.syntax.printer import to_source

if TYPE_CHECKING:
    from definable.bounds.report import Report
    from definable.classes.hypothesis import Hypothesis
    from definable.classes.inspection import Inspection
    from definable.labelings.check import Check
    from definable.labelings.result import Labelings
    from definable.shatter.result import Shattering
    from definable.sizes.result import BoundForSizes
    from definable.teach.explanation import Explanation


@dataclass(frozen=True, repr=False)
class HypothesisClass(Shown):
    """A class of classifiers, given by a formula over inputs and parameters.

    Make one with `load`, `parse`, `from_sympy` or a builder such as `halfspaces`. If it has a neighborhood,
    every method works on the strategic class, which accepts a point if some allowed move is accepted. `str`
    gives its formula file.

    Example:
        >>> C = definable.halfspaces(2).under(definable.ball(1))
        >>> C, C.base
        (<strategic class: inputs 2, parameters 3>, <class: inputs 2, parameters 3>)
    """

    definition: Definition
    file: FormulaFile | None = field(default=None, compare=False, kw_only=True)  # if it was read from text

    @property
    def base(self) -> HypothesisClass:
        """The same class without manipulation."""
        return HypothesisClass(self.definition.base, file=self.file and replace(self.file, has_moves=False))

    def under(self, neighborhood: MovesLike) -> HypothesisClass:
        """Give the class these moves, in place of any that it had.

        Args:
            neighborhood: Rules such as `ball(1)`, the text of a formula, or None for no manipulation.

        Returns:
            The strategic class.

        Example:
            >>> definable.halfspaces(1).under("abs(x' - x) <= 1")
            <strategic class: inputs 1, parameters 2>
        """
        return HypothesisClass(with_neighborhood(self.definition, neighborhood))

    @interruptible
    def bound(
        self,
        eps: Number = 0.05,
        delta: Number = 0.05,
        *,
        range: tuple[Number, Number] | None = None,
        time: float = DEFAULT_SECONDS,
    ) -> Report:
        """Prove bounds on the VC dimension, and the sample sizes that follow from them.

        Args:
            eps: The error that the sample sizes aim for.
            delta: The probability with which the guarantee may fail.
            range: For a class with `value:`, the ends to which its sample sizes clip the values.
            time: The most seconds to search for. With 0, only the routes that need no search run.

        Returns:
            A report with the interval `vc`, the sizes `samples` and each route's result.

        Example:
            >>> definable.halfspaces(2).bound().vc
            Interval(lower=3, upper=3)
        """
        from definable.bounds.real_values import read_range

        ends = read_range(self.definition, range)
        with searching(time) as budget:
            return self._report(eps, delta, budget).with_range(ends)

    def _report(self, eps: Any, delta: Any, budget: Budget) -> Report:
        from definable.bounds.schedule import bound_report

        return bound_report(self.definition, eps, delta, budget)

    @property
    def _bounded(self) -> Definition:
        """What upper bounds are about. An imported model may take more rows than its family's formula."""
        return self.definition

    @interruptible
    def bound_for(self, *sizes: str, time: float = DEFAULT_SECONDS) -> BoundForSizes:
        """Prove an upper bound on the dimension that holds for all values of some constants.

        Args:
            *sizes: The names of `const` lines, which stand for whole numbers from 1.
            time: The most seconds to search for shattered sets at small sizes. The bound needs no search.

        Returns:
            The bound `upper` and its order of growth `rate`, as sympy expressions.

        Raises:
            InputError: The class was not read from a formula file, or a construct of the file has no such
                bound. The message names it.

        Example:
            >>> definable.load("halfspace-l2").bound_for("d", time=0).upper
            d + 1
        """
        from definable.sizes.routes import bound_for_sizes

        if self.file is None:
            raise InputError(
                "`bound_for` counts on the arrays and loops of a formula file: write the class and its "
                "neighborhood with a `const` for each size, and read it with `load` or `parse`"
            )
        with searching(time) as budget:
            return bound_for_sizes(self.file, sizes, budget)

    def explain(
        self, eps: Number = 0.05, delta: Number = 0.05, *, time: float = DEFAULT_SECONDS, full: bool = False
    ) -> Explanation:
        """Work out the bounds, and derive them step by step.

        Args:
            eps: The error that the sample sizes aim for.
            delta: The probability with which the guarantee may fail.
            time: The most seconds to search for.
            full: Whether to print long formulas, lists, tables and numbers whole.

        Returns:
            The derivation, which prints as text and has `to_html` and `to_latex`.

        Example:
            >>> definable.halfspaces(2).explain()
            <Explanation: VC dimension exactly 3>
        """
        from definable.teach.explanation import explain

        return explain(self, eps, delta, time=time, full=full)

    @cached_property
    def _upper_reports(self) -> dict[float, Report]:
        return {}

    def _upper_report(self, time: float) -> Report:
        """The upper bounds are worked out once for each time limit."""
        from definable.bounds.schedule import upper_report

        with searching(time) as budget:
            if time not in self._upper_reports:
                self._upper_reports[time] = upper_report(self._bounded, budget)
        return self._upper_reports[time]

    def growth(self, m: int, *, time: float = DEFAULT_SECONDS) -> int:
        """Bound the growth function Π(m), the most labelings that the class gives to m points.

        Args:
            m: The number of points.
            time: The most seconds to search for.

        Returns:
            A proved upper bound, which is 2^m if nothing better is known.

        Example:
            >>> definable.parse("input x param a hypothesis: x >= a").growth(10)
            11
        """
        return self._upper_report(time).growth(m)

    def error_bound(
        self,
        m: int,
        errors: int = 0,
        delta: Number = 0.05,
        candidates: int = 1,
        *,
        time: float = DEFAULT_SECONDS,
    ) -> float:
        """Bound the true error of a hypothesis from its errors on a sample.

        The class must be fixed before the data is seen, or be one of `candidates` classes that were.

        Args:
            m: The number of examples.
            errors: The number of training errors.
            delta: The probability with which the guarantee may fail.
            candidates: The number of classes, fixed in advance, among which the data chose this one.
            time: The most seconds to search for.

        Returns:
            A rate that, with probability 1 − δ, no hypothesis with so few training errors exceeds.

        Example:
            >>> definable.halfspaces(2).error_bound(m=5000, errors=100) < 0.05
            True
        """
        return self._upper_report(time).error_bound(m, errors, delta, candidates)

    def rows_needed(
        self,
        error_rate: Number,
        delta: Number = 0.05,
        candidates: int = 1,
        below: Number = 0.5,
        *,
        time: float = DEFAULT_SECONDS,
    ) -> int | None:
        """Find how many rows bring `error_bound` down to a target.

        Args:
            error_rate: The share of training rows that are errors.
            delta: The probability with which the guarantee may fail.
            candidates: The number of classes, fixed in advance, among which the data chose this one.
            below: The bound to reach.
            time: The most seconds to search for.

        Returns:
            A number of rows that is enough at that rate of training errors, or None if none is.

        Example:
            >>> C = definable.halfspaces(2)
            >>> C.error_bound(C.rows_needed(0, below=0.1)) <= 0.1
            True
        """
        return self._upper_report(time).rows_needed(error_rate, delta, candidates, below)

    @interruptible
    def eliminate(self, *, time: float = DEFAULT_SECONDS) -> EliminatedClass:
        """Write the same class without a neighborhood and, as far as possible, without quantifiers.

        Args:
            time: The most seconds to search for.

        Returns:
            An equivalent class. If a quantifier stays, its `complete` is False, and there is a warning.

        Example:
            >>> plain = definable.load("halfspace-l2").eliminate()
            >>> plain.complete, plain.remaining
            (True, ())
        """
        from definable.crosscheck.elimination import checked_elimination
        from definable.eliminate.problem import FULL

        with searching(time) as budget:
            result = checked_elimination(self.definition, budget, FULL)
        remaining = tuple(dict.fromkeys(variable.name for variable in result.remaining))
        if remaining:
            names = ", ".join(remaining)
            warnings.warn(f"these variables could not be eliminated, and stay: {names}", stacklevel=3)
        return EliminatedClass(result.definition, remaining, result.obstacle)

    def inspect(self) -> Inspection:
        """Describe the formula, without any search.

        Returns:
            Its structure, quantifier shape, existential normal form, format and degree.

        Example:
            >>> definable.load("halfspace-l2").inspect().quantifiers
            '∃'
        """
        from definable.classes.inspection import inspect_class

        return inspect_class(self.definition)

    @interruptible
    def check(
        self, X: Tabular, y: LabelList, *, time: float = DEFAULT_SECONDS, engine: str = "auto"
    ) -> Check:
        """Decide whether some hypothesis gives these rows these labels.

        Args:
            X: The rows: an array, nested lists, a data frame (read by column name) or the path of a table.
            y: For each row 1/0, +1/−1 or a boolean, or one string such as "0110".
            time: The most seconds to search for.
            engine: "auto", "search" (without the linear arrangement) or "z3" (the solver alone).

        Returns:
            The answer, with parameters that realize the labels or with rows that conflict.

        Example:
            >>> definable.halfspaces(1).check([[0], [1], [2]], "010").status
            'impossible'
        """
        from definable.labelings.check import check_labeling
        from definable.tables.points import read_labels, read_rows

        rows = read_rows(self.definition, X)
        labels = read_labels(y, len(rows))
        with searching(time) as budget:
            return check_labeling(self.definition, rows, labels, budget, engine=engine)

    @interruptible
    def labelings(
        self, X: Tabular, *, time: float = DEFAULT_SECONDS, engine: str = "auto", n_jobs: int | None = None
    ) -> Labelings:
        """List the labelings that the class gives to these rows.

        Args:
            X: The rows: an array, nested lists, a data frame (read by column name) or the path of a table.
            time: The most seconds to search for.
            engine: "auto", "search" (without the linear arrangement) or "z3" (the solver alone).
            n_jobs: The number of workers, as in joblib.

        Returns:
            The labelings that are proved to be realized. They are all there are if its `complete` is True.

        Example:
            >>> definable.halfspaces(1).labelings([[0], [1], [2]])
            <Labelings: 6 of 3 points, complete>
        """
        from definable.bounds.schedule import most_labelings
        from definable.labelings.enumeration import all_labelings
        from definable.tables.points import read_rows

        rows = read_rows(self.definition, X)
        with searching(time) as budget:
            return all_labelings(self.definition, rows, budget, engine, n_jobs, most_labelings)

    @interruptible
    def shatter(
        self, size: int | None = None, *, time: float = DEFAULT_SECONDS, n_jobs: int | None = None
    ) -> Shattering:
        """Search for a set of points that gets every labeling.

        Args:
            size: The number of points, or None for the largest set that is found in the time.
            time: The most seconds to search for.
            n_jobs: The number of workers, as in joblib.

        Returns:
            The points, with a certificate that `verify` checks.

        Example:
            >>> definable.halfspaces(2).shatter(3)
            <Shattering: shattered, size 3>
        """
        from definable.bounds.schedule import shatter_within_bounds

        with searching(time) as budget:
            return shatter_within_bounds(self.definition, size, budget, n_jobs=n_jobs)

    def at(self, /, **parameters: Any) -> Hypothesis:
        """Choose one hypothesis.

        Args:
            **parameters: A value for each parameter, shaped as declared. A float means its exact binary
                value, so write one tenth as "0.1". A vector may be a Series or dictionary that is labelled by
                input.

        Returns:
            The hypothesis, with the same neighborhood.

        Raises:
            InputError: A value is missing, has the wrong shape, or breaks the parameters' `where`.

        Example:
            >>> definable.halfspaces(2).at(w=[1, 1], b="-0.5").predict([[1, 0], [0, 0]]).tolist()
            [True, False]
        """
        from definable.classes.hypothesis import Hypothesis

        values = read_parameters(self.definition, in_declared_order(self.definition, parameters))
        return Hypothesis(self.definition, values, HypothesisClass)

    def to_sympy(self) -> SympyClass:
        """Convert the formulas to sympy. Each comparison is joined with the tests that its terms are defined.

        Returns:
            The formulas and symbols, named as the arguments of `from_sympy`.

        Raises:
            InputError: A formula has a quantifier. Call `eliminate` first.

        Example:
            >>> definable.parse("input x param a hypothesis: log(x) >= a").to_sympy().hypothesis
            (x > 0) & (log(x) >= a)
        """
        return class_to_sympy(self.definition)

    def blocks(self) -> list[Block]:
        return definition_blocks(self.definition)

    def __str__(self) -> str:
        return to_source(self.definition)

    def __repr__(self) -> str:
        kind = "class" if self.definition.neighborhood is None else "strategic class"
        return f"<{kind}: inputs {len(self.definition.inputs)}, parameters {len(self.definition.parameters)}>"


@dataclass(frozen=True, repr=False, eq=False)
class EliminatedClass(HypothesisClass):
    """The class that `HypothesisClass.eliminate` returns, which also says how far it got.

    Attributes:
        remaining: The names of the variables that are still quantified.
        obstacle: Why they stayed. It is empty if none did.

    Example:
        >>> C = definable.parse("input x param a hypothesis: exists t: t^2 = x - a")
        >>> C.eliminate().complete
        True
    """

    remaining: tuple[str, ...]
    obstacle: str

    @property
    def complete(self) -> bool:
        """Whether no quantifier is left. The class is equivalent to the original either way."""
        return not self.remaining

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HypothesisClass) and self.definition == other.definition

    __hash__ = HypothesisClass.__hash__
