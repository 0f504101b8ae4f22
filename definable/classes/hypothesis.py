"""One hypothesis: a class's formulas with a value for each parameter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from definable.algebra.reals import Value, to_node
from definable.analysis.neighborhood.unbudgeted import without_prices
from definable.classes.manipulation import MovesLike, with_neighborhood
from definable.document.blocks import Block
from definable.document.formulas import definition_blocks
from definable.document.shown import Shown
from definable.errors import InputError, Undecided
from definable.language.values import parameters_to_json
from definable.logic.evaluate import bind
from definable.runtime.budget import DEFAULT_SECONDS, Budget, searching
from definable.runtime.interrupts import interruptible
from definable.runtime.public_types import LabelList, Tabular
from definable.solve.decide import truth_at
from definable.syntax import build
from definable.syntax.definition import Definition
from definable.syntax.nodes import Node
from definable.syntax.printer import brief, to_source
from definable.syntax.walk import conjuncts, free_variables, substitute
from definable.tables.raw_columns import RawColumn

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from definable.classes.hypothesis_class import HypothesisClass
    from definable.predict.predictor import Predictor
    from definable.predict.response import BestResponse
    from definable.predict.unbudgeted import UnbudgetedPredictor


class Original(Protocol):
    """The fitted model that a hypothesis was imported from."""

    @property
    def name(self) -> str: ...

    @property
    def wanted_label(self) -> object:
        """None if the model has no labels of its own."""

    @property
    def columns(self) -> Sequence[RawColumn]: ...

    def predictor(self, definition: Definition, values: Sequence[Value]) -> Predictor: ...

    def wanted(self, labels: list[Any]) -> list[bool]: ...


@dataclass(frozen=True, repr=False)
class Hypothesis(Shown):
    """One classifier: the formulas of a class, with a value for each parameter.

    Make one with `HypothesisClass.at`, `from_sklearn` or `from_torch`. With a neighborhood it gives strategic
    labels. `str` gives a formula file with the values filled in.

    Example:
        >>> h = definable.halfspaces(1).at(w=[2], b=-1)
        >>> h.parameters["b"], h.family
        (Fraction(-1, 1), <class: inputs 1, parameters 2>)
    """

    definition: Definition
    values: tuple[Value, ...]
    # Makes its class from `definition`. A fitted tree's class is wider than the tree's own formula.
    family_of: Callable[[Definition], HypothesisClass] = field(compare=False)
    original: Original | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        values = dict(zip(self.definition.parameters, self.values, strict=True))
        read = free_variables(self.definition.parameter_domain)
        point = bind(read, [values[parameter] for parameter in read])
        budget = Budget(DEFAULT_SECONDS)
        for condition in conjuncts(self.definition.parameter_domain):
            verdict = truth_at(condition, point, budget)
            if not verdict:
                text = brief(condition, self.definition)
                if verdict is None:
                    raise Undecided(f"could not decide whether these parameters satisfy `{text}`")
                raise InputError(f"these parameters are outside the class: its `where` asks for `{text}`")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Definition:
            if name != "definition" or "_outline" not in vars(self):
                raise AttributeError(f"'Hypothesis' object has no attribute {name!r}", name=name, obj=self)
            written = replace(self._outline, hypothesis=self._write(self._outline))
            return vars(self).setdefault(name, written)

    @cached_property
    def _outline(self) -> Definition:
        """The definition, whose hypothesis may not be written yet: see `outlined`."""
        return self.definition

    def _with(self, outline: Definition) -> Hypothesis:
        if "definition" not in vars(self):
            return outlined(outline, vars(self)["_write"], self.family_of, self.original)
        return replace(self, definition=replace(outline, hypothesis=self.definition.hypothesis))

    @property
    def parameters(self) -> dict[str, Any]:
        """The exact values by name, shaped as declared."""
        return self._outline.named_parameters(self.values)

    @cached_property
    def family(self) -> HypothesisClass:
        """The class that it was chosen from, with the same neighborhood."""
        return self.family_of(self.definition)

    @property
    def base(self) -> Hypothesis:
        """The same hypothesis without manipulation."""
        return self._with(self._outline.base)

    def under(self, neighborhood: MovesLike) -> Hypothesis:
        """Give the hypothesis these moves, in place of any that it had.

        Args:
            neighborhood: Rules such as `ball(1)`, the text of a formula, or None for no manipulation.

        Returns:
            The hypothesis that accepts a row if some allowed move is accepted.

        Example:
            >>> definable.halfspaces(1).at(w=[1], b=-1).under(definable.ball(1)).predict([[0]]).tolist()
            [True]
        """
        columns = self.original.columns if self.original else ()
        return self._with(with_neighborhood(self._outline, neighborhood, columns))

    def wanted(self, y: LabelList) -> NDArray[np.bool_]:
        """Say which true labels are the one that this hypothesis calls True.

        Args:
            y: For an imported model, labels as it was trained on them. Otherwise 1/0, +1/−1 or booleans.

        Returns:
            A boolean for each label.

        Raises:
            InputError: A label is missing, or is not one that the model knows.

        Example:
            >>> definable.halfspaces(1).at(w=[1], b=0).wanted([1, -1]).tolist()
            [True, False]
        """
        import numpy as np

        from definable.tables.points import read_labels

        labels = np.array(list(y) if isinstance(y, str) else y, dtype=object)
        if labels.ndim == 0 or labels.shape[1:] not in ((), (1,)):
            raise InputError("expected a label for each row, as a list or one column")
        listed = [
            label.item() if isinstance(label, np.generic) else label for label in labels.ravel().tolist()
        ]
        return np.array(
            self.original.wanted(listed) if self.original else read_labels(listed, len(listed)), bool
        )

    @interruptible
    def predict(
        self, X: Tabular, *, time: float = DEFAULT_SECONDS, n_jobs: int | None = None
    ) -> NDArray[np.bool_]:
        """Give each row its proved label.

        Args:
            X: The rows: an array, nested lists, a data frame (read by column name) or the path of a table.
            time: The most seconds to search for.
            n_jobs: The number of workers, as in joblib.

        Returns:
            A boolean for each row.

        Raises:
            Undecided: A row was left open. The error's `labels` holds True, False or None for each row.
            InputError: A row is not made of real numbers, or lies outside the input domain.

        Example:
            >>> h = definable.halfspaces(1).under(definable.ball(1)).at(w=[1], b=-2)
            >>> h.predict([[2], [1], [0]]).tolist()
            [True, True, False]
        """
        with searching(time) as budget:
            return self._predictor.predict(X, budget, n_jobs)

    @interruptible
    def verdicts(
        self, X: Tabular, *, time: float = DEFAULT_SECONDS, n_jobs: int | None = None
    ) -> NDArray[np.int8]:
        """Label the rows as `predict` does, but mark an undecided row instead of raising an error.

        Args:
            X: The rows: an array, nested lists, a data frame (read by column name) or the path of a table.
            time: The most seconds to search for.
            n_jobs: The number of workers, as in joblib.

        Returns:
            For each row 1 if it is accepted, 0 if it is proved not to be, and -1 if it is left open.

        Example:
            >>> definable.halfspaces(1).at(w=[1], b=-2).verdicts([[2], [1]]).tolist()
            [1, 0]
        """
        with searching(time) as budget:
            return self._predictor.verdicts(X, budget, n_jobs)

    @interruptible
    def best_response(
        self, X: Tabular, *, time: float = DEFAULT_SECONDS, n_jobs: int | None = None
    ) -> BestResponse:
        """Find the cheapest move that gets each row accepted.

        Args:
            X: The rows: an array, nested lists, a data frame (read by column name) or the path of a table.
            time: The most seconds to search for.
            n_jobs: The number of workers, as in joblib.

        Returns:
            For each row its `status`, where it goes in `frame` and `points`, and the `cost`.

        Example:
            >>> h = definable.halfspaces(1).under(definable.ball(1)).at(w=[1], b=-2)
            >>> h.best_response([[2], [1.5], [0]]).status.tolist()
            ['accepted', 'moved', 'impossible']
        """
        with searching(time) as budget:
            return self._predictor.best_response(X, budget, n_jobs, margin=True)

    def to_json(self) -> dict[str, Any]:
        """Give the class's formula file and the exact parameter values, as JSON data.

        Returns:
            A dictionary with the keys "formula" and "parameters".

        Example:
            >>> definable.halfspaces(1).at(w=[1], b="0.1").to_json()["parameters"]
            {'w': ['1'], 'b': '1/10'}
        """
        return {
            "formula": to_source(self.definition),
            "parameters": parameters_to_json(self.definition, self.values),
        }

    def blocks(self) -> list[Block]:
        return definition_blocks(self._filled_in)

    @cached_property
    def _predictor(self) -> Predictor | UnbudgetedPredictor:
        from definable.predict.predictor import Predictor
        from definable.predict.unbudgeted import UnbudgetedPredictor

        make = self.original.predictor if self.original else Predictor
        if without_prices(self._outline) is self._outline:
            return make(self._outline, self.values)
        return UnbudgetedPredictor(make, self._outline, self.values)

    @property
    def _filled_in(self) -> Definition:
        numbers = dict(zip(self.definition.parameters, map(to_node, self.values)))
        hypothesis = substitute(self.definition.hypothesis, numbers)
        return replace(
            self.definition, parameter_declarations=(), parameter_domain=build.TRUE, hypothesis=hypothesis
        )

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __str__(self) -> str:
        return to_source(self._filled_in)

    def __repr__(self) -> str:
        kind = "hypothesis" if self._outline.neighborhood is None else "strategic hypothesis"
        return f"<{kind}: inputs {len(self._outline.inputs)}, parameters {len(self.values)}>"


def outlined(
    outline: Definition,
    write: Callable[[Definition], Node],
    family_of: Callable[[Definition], HypothesisClass],
    original: Original | None,
) -> Hypothesis:
    """An imported model without parameters, whose formula is written when `definition` is first read.

    Prediction never reads it, and for a large forest it takes seconds to write.
    """
    hypothesis = object.__new__(Hypothesis)
    vars(hypothesis).update(_outline=outline, _write=write, values=(), family_of=family_of, original=original)
    return hypothesis
