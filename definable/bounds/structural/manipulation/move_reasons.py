"""Why each kind of move may be taken out of a formula."""

from definable import theorems
from definable.reason import Phrase, Reason, listing, phrase
from definable.syntax import build
from definable.syntax.naming import family
from definable.syntax.nodes import BOUND, Node
from definable.syntax.walk import substitute

_REMOVED = "the quantifier over the moves is removed, and no labeling is lost"

_CHAIN = "the new feature and the new parameter are z and c"

NESTED_GOAL = Reason(_REMOVED, conditions=(_CHAIN,), by=theorems.NESTED_MOVES)
NESTED_MOVES = Reason(
    _REMOVED, conditions=("so the sets of moves are nested", _CHAIN), by=theorems.NESTED_MOVES
)
SHIFTED = Reason(_REMOVED, by=theorems.SHIFT)
ALTERNATIONS = Phrase(
    "with its new parameters, the new formula gives every set that has no other alternations along t"
)
WIDENED = Reason(_REMOVED, objects=(ALTERNATIONS,), by=theorems.SHELLS)
ON_THE_LINE = Reason(
    "the moves add no alternation",
    conditions=(
        "each limit on the move is fixed, or is an interval whose ends do not fall as the input rises",
    ),
    by=theorems.MOVES_ON_A_LINE,
)
BY_ENDS = Reason(
    _REMOVED,
    conditions=(
        "each end becomes one test, in which a new feature z tells how far the moves reach that way",
    ),
    by=theorems.ENDS,
)
ENDLESS = Reason("some hypotheses accept every point that can move", by=theorems.ENDLESS_MOVES)
CORNERS = Reason("a best move is at a corner", by=theorems.CORNERS)
BOX_MEETS_BOX = Reason(_REMOVED, conditions=("the moves and the goal are boxes",), by=theorems.BOX_MEETS_BOX)
FEATURE = Reason("a formula of the inputs alone is read as a test of a new feature", by=theorems.WIDER)


def set_of_steps(offsets: tuple[Node, ...], formula: Node) -> Phrase:
    """The K of Theorem S38, with one coordinate for each input."""
    # No class can declare or bind a name with two primes, and a proof prints it without them.
    steps = {u: build.var("step''", BOUND, u.value[1], family(u)[2]) for u in offsets}
    return phrase(
        "the set of all ({}) with {}", listing(steps.values(), last=", "), substitute(formula, steps)
    )
