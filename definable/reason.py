"""Why a result holds. Engines record reasons as they work; reports and `explain` only display them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from definable.theorems import OWN, Numbered

if TYPE_CHECKING:
    from definable.syntax.nodes import Node

MOST_RECORDED = 400  # entries of one list


class Expression(Protocol):
    def to_node(self) -> Node: ...


class Phrase(NamedTuple):
    """Words with a `{}` for each term, formula or inner phrase.

    Those are printed late, so that a new variable has one name in a whole proof. Make one with `phrase`.
    """

    words: str
    parts: tuple[Part, ...] = ()


class Listing(NamedTuple):
    """Parts in a row. The printer decides how many to show. Make one with `listing`."""

    parts: tuple[Part, ...]
    between: str
    last: str
    more: int  # how many were not recorded


class Later(NamedTuple):
    """A phrase that takes work, and so is made only when it is printed. Make one with `later`."""

    make: Callable[..., Phrase]
    arguments: tuple[Hashable, ...]


Part: TypeAlias = "Node | Expression | Phrase | Listing | Later"


def phrase(words: str, *parts: Part) -> Phrase:
    return Phrase(words, parts)


def listing(parts: Iterable[Part], between: str = ", ", last: str = " and ", more: int = 0) -> Phrase:
    """`more` counts further parts that are not given."""
    given = tuple(parts)
    more += max(0, len(given) - MOST_RECORDED)
    return phrase("{}", Listing(given[:MOST_RECORDED], between, last, more)) if given else Phrase("none")


def clauses(parts: Iterable[Part], more: int = 0) -> Phrase:
    """A listing of parts that may hold commas."""
    return listing(parts, "; ", "; and ", more)


def later(make: Callable[..., Phrase], *arguments: Hashable) -> Phrase:
    return phrase("{}", Later(make, arguments))


@dataclass(frozen=True)
class Reason:
    """One step of a proof, in plain text with Unicode mathematics.

    Terms and formulas belong in `about`, `objects` and `formula`, never in the texts. There a letter is one
    of the cited statement, so a name of the class needs backticks.
    """

    claim: str  # what was shown, with its numbers filled in
    theorem: str = ""  # why, in a sentence, if no numbered statement says it
    conditions: tuple[str, ...] = ()  # the side conditions that were checked
    formula: Node | None = None  # the formula that this step arrived at
    steps: tuple[Reason, ...] = ()  # the earlier steps that it rests on
    derived: bool = False  # the argument is this project's own, not a published one
    by: Numbered | None = None  # the statement that it applies
    objects: tuple[Phrase, ...] = ()  # sentences that show what the statement is applied to
    about: Phrase | None = None  # the class that the claim is about, unless that is the whole one
    leads: bool = False  # it passes to another class, which the steps after it in `steps` are about
    aliases: tuple[tuple[Node, Node], ...] = ()  # copies of variables, each with the one to print for it

    @property
    def is_own(self) -> bool:
        return self.derived or (self.by is not None and self.by.origin == OWN)

    @property
    def rests_on_derived(self) -> bool:
        return self.is_own or any(step.rests_on_derived for step in self.steps)
