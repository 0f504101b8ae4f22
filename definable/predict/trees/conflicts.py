"""What the trees must lose together, because their best leaves ask for opposite moves, or for too many.

A tree's claim is a test on the way to all its best leaves. Where that fails, the tree loses at least the
claim's loss. Each charge takes a part of that loss which no earlier charge of the tree has taken, so the
charges for the claims that fail at a point never exceed what the tree loses there.
"""

from __future__ import annotations

import numpy as np

from definable.predict.arrays.rounding import Array
from definable.predict.trees.compiled import subroutine
from definable.predict.trees.descent import Tables
from definable.predict.trees.records import CHARGED, CHOSEN, COINS, ROOT, WORTH, Room

_NONE = -1


@subroutine
def _add_child(branches: Array, place: int, value: int, tree: int) -> None:
    own = branches[np.uint32(place)]
    own["second"], own["top"] = max(own["second"], min(own["top"], value)), max(own["top"], value)
    own["tree"] = max(own["tree"], tree)


@subroutine
def list_claims(tables: Tables, room: Room, depth: int) -> int:
    """Fill `room.claims` from the lists of a depth. Returns how many there are."""
    branches, links, leaves = room.branches, room.links, room.leaves
    first, last, count = room.spans[depth, 0], room.spans[depth + 1, 0], 0
    shift = len(tables.roots) - first  # the branches of whole trees come before those of the links
    for place in range(last + shift):
        branches[place]["top"] = branches[place]["second"] = tables.values[0]
        branches[place]["tree"] = 0
    for place in range(np.uint32(room.spans[depth, 1]), np.uint32(room.spans[depth + 1, 1])):
        _add_child(branches, leaves[place]["link"] + shift, leaves[place]["value"], leaves[place]["tree"])
    for link in range(last - 1, first - 1, -1):
        own, parent = branches[np.uint32(link + shift)], np.int64(links[np.uint32(link)]["parent"])
        own["parent"] = own["tree"] + (parent + shift - own["tree"]) * (parent > ROOT)
        _add_child(branches, own["parent"], own["top"], own["tree"])
    for link in range(first, last):
        own, test = branches[np.uint32(link + shift)], links[np.uint32(link)]
        above, claim = branches[own["parent"]], room.claims[np.uint32(count)]
        # The best leaf that is not below this link. From here on, `second` counts those too.
        outside = above["second"] + max(above["top"] - above["second"], 0) * (own["top"] < above["top"])
        own["second"] = max(own["second"], outside)
        claim["loss"], claim["tree"] = own["top"] - outside, own["tree"]
        claim["side"], claim["position"] = test["side"], test["position"]
        count += own["top"] > outside
    return count


@subroutine
def charge_opposites(tables: Tables, room: Room, count: int, mirror: int) -> None:
    """Charge both trees of each pair of claims that no point meets together. The test loses that once."""
    claims, charged, sides, clashing, size = room.claims, room.trees[CHARGED], room.sides, room.renamed, 0
    for tree in range(len(charged)):
        charged[tree] = 0
    for side in range(len(sides)):
        sides[side]["claim"], sides[side]["claimed"] = _NONE, 0
    for place in range(count):
        record = sides[claims[place]["side"]]
        record["claimed"] = max(record["claimed"], claims[place]["position"])
    for place in range(count):
        clashing[np.uint32(size)] = place
        size += claims[place]["position"] + sides[np.uint32(claims[place]["side"] ^ 1)]["claimed"] > mirror
    for turn in range(size):
        number = np.int64(clashing[turn])
        own = claims[number]
        rival, test = sides[own["side"] ^ 1]["claim"], tables.owners[own["tree"]]
        while rival != _NONE and own["loss"] > charged[own["tree"]]:
            other = claims[np.uint32(rival)]
            clashes = (own["position"] + other["position"] > mirror) & (tables.owners[other["tree"]] == test)
            spare = min(own["loss"] - charged[own["tree"]], other["loss"] - charged[other["tree"]])
            amount, rival = max(spare, 0) * clashes, other["next"]
            charged[own["tree"]] += amount
            charged[other["tree"]] += amount
            room.highest[test] -= amount
        own["next"] = last = sides[own["side"]]["claim"]
        sides[own["side"]]["claim"] = last + (number - last) * (own["loss"] > charged[own["tree"]])


@subroutine
def charge_prices(tables: Tables, room: Room, count: int, spare: float) -> None:
    """Charge the test with the least slack for the claims, one of each tree, that the spare price cannot buy.

    That is a knapsack. The spare price is some coins, and a claim costs its share of them, rounded down.
    """
    claims, sides, test, total = room.claims, room.sides, 0, 0
    charged, chosen, worth = room.trees[CHARGED], room.trees[CHOSEN], room.shares[WORTH]
    for other in range(len(room.needs)):
        is_tighter = room.highest[other] - room.needs[other] < room.highest[test] - room.needs[test]
        test = other if is_tighter else test
    for tree in range(len(chosen)):
        chosen[tree], worth[tree] = _NONE, 0.0
    for place in range(count):
        own = claims[place]
        share = (room.prices[own["position"]] - sides[own["side"]]["paid"]) / spare
        own["coins"], own["loss"] = int(COINS * min(max(share, 0.0), 1.0)), own["loss"] - charged[own["tree"]]
        score = float(own["loss"]) * own["coins"] * (tables.owners[own["tree"]] == test)
        chosen[own["tree"]] += (place - chosen[own["tree"]]) * (score > worth[own["tree"]])
        worth[own["tree"]] = max(worth[own["tree"]], score)
    for side in range(len(sides)):
        sides[side]["claim"] = _NONE
    for place in chosen:
        if place != _NONE:
            own, total = claims[place], total + claims[place]["loss"]
            own["next"], sides[own["side"]]["claim"] = sides[own["side"]]["claim"], place
    lost = total - _most_saved(claims, sides, room.savings[0], room.savings[1])
    room.highest[test] -= lost
    for place in chosen:
        if place != _NONE:
            charged[claims[place]["tree"]] += min(lost, claims[place]["loss"])


@subroutine
def _most_saved(claims: Array, sides: Array, before: Array, saved: Array) -> int:
    """The most loss that the coins can save. To buy a claim is to meet the cheaper ones of its side too."""
    for coins in range(len(saved)):
        saved[coins] = 0
    for side in range(len(sides)):
        bought = sides[side]["claim"]
        for coins in range(len(saved) if bought != _NONE else 0):
            before[coins] = saved[coins]
        while bought != _NONE:
            gain, other, price = 0, sides[side]["claim"], claims[bought]["coins"]
            while other != _NONE:
                gain, other = (
                    gain + claims[other]["loss"] * (claims[other]["coins"] <= price),
                    claims[other]["next"],
                )
            for coins in range(np.uint32(len(saved) - price)):
                saved[np.uint32(coins + price)] = max(saved[np.uint32(coins + price)], before[coins] + gain)
            bought = claims[bought]["next"]
    return int(saved[-1])
