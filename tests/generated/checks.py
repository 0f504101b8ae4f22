"""What is asked of each drawn class. To add a check, write a function of a `Case`, and list it below."""

import itertools
import json
import random
import traceback
import warnings
from contextlib import suppress

import definable
from definable.algebra.reals import to_node
from definable.bounds.schedule import upper_report
from definable.logic.strategic import label_formula, winning_move
from definable.runtime.budget import Budget
from definable.runtime.methods import dropped_methods
from definable.shatter.search import find_shattered
from definable.solve.decide import satisfy
from definable.syntax import build
from definable.syntax.nodes import QUANTIFIER, TRANSCENDENTAL
from definable.syntax.walk import free_variables, substitute
from tests.generated.case import Case, Disagreement
from tests.generated.drawing import random_class, random_file
from tests.generated.plain_spelling import as_users_write, plain_definition

_REALIZED = {"realized": True, "impossible": False, "unknown": None}
_LARGEST_ATTACKED = 3  # a larger set is seldom found in the time


def _show(result):
    """A result can be written in each of its forms."""
    return str(result), result._repr_html_(), json.dumps(result.to_json())


def labelings(case):
    found = case.labelings
    case.counts["labelings: complete" if found.complete else "labelings: incomplete"] += 1
    for labels, values in case.witnesses:
        case.agree("witness", True, case.allows(values), values)
        for row, label in zip(case.rows, labels):
            case.agree("witness", label, case.label(row, values), row, values)
    # The second opinion is on the class as it is printed.
    plain = definable.parse(str(case.family)).labelings(case.rows, time=case.time(), engine="z3")
    for labels in case.realized:
        case.agree("labelings", _REALIZED[plain.status(labels)], True, labels, "by the engine z3")
    for labels in itertools.product([False, True], repeat=len(case.rows)):
        true = labels in case.realized or _REALIZED[plain.status(labels)]
        case.agree("labelings", _REALIZED[found.status(labels)], true, labels)


def check(case):
    for labels in [*case.realized[:1], tuple(case.rng.random() < 0.5 for _ in case.rows)]:
        result = case.family.check(case.rows, labels, time=case.time())
        _show(result)
        true = labels in case.realized or _REALIZED[case.labelings.status(labels)]
        case.agree("check", result.verdict, true, labels)
        for row, label in zip(case.rows, labels) if result.verdict else ():
            case.agree("witness", label, case.label(row, result.values), row, result.values)
        if result.conflict is not None:
            for other in [*case.labelings, *case.realized]:
                if all(other[place] == labels[place] for place in result.conflict):
                    raise Disagreement("a realized labeling has the conflict", labels, result.conflict, other)


def matrix(case):
    if not len(case.labelings):
        return
    signs = case.labelings.matrix(partial=True, time=case.time())
    rank = signs.analyse(time=case.time(1 / 4), only="sign_rank").sign_rank
    told = signs.analyse(time=0).sign_rank
    alone = definable.SignMatrix(signs.rows).analyse(time=case.time(1 / 4), only="sign_rank").sign_rank
    is_rank_one = len({tuple(row * row[0]) for row in signs.entries}) == 1
    case.agree("matrix", min(rank.upper, told.upper) >= max(alone.lower, 2 - is_rank_one), True, signs.rows)


def eliminate(case):
    original, definition = label_formula(case.definition), case.definition
    if not original.flags & QUANTIFIER:
        return
    printed = definable.parse(str(case.family.eliminate(time=case.time(2)))).definition.hypothesis
    case.counts["eliminate: partial" if printed.flags & QUANTIFIER else "eliminate: complete"] += 1
    for values, row in itertools.product(case.hypotheses, case.rows):
        if (true := case.label(row, values)) is not None:
            case.agree("eliminate", case.at(printed, row, values), true, row, values)
    if printed.flags & QUANTIFIER or original.flags & TRANSCENDENTAL or not case.realized:
        return
    # Along a whole line the solver finds a wrong end point, which drawn points miss.
    given = map(to_node, (*case.rows[0], *case.hypotheses[0]))
    point = dict(zip(definition.inputs + definition.parameters, given))
    point.pop(case.rng.choice(free_variables(original) or definition.inputs))
    differ = build.or_(build.and_(original, build.not_(printed)), build.and_(printed, build.not_(original)))
    question = build.and_(definition.input_domain, definition.parameter_domain, differ)
    answer = satisfy(substitute(question, point), Budget(case.time()))
    case.agree("a difference on a line", False, answer.satisfiable, point, answer.model)


def predict(case):
    definition = case.definition
    for values in case.hypotheses[:1] + case.hypotheses[1:][-1:]:
        h = case.family.at(**definition.named_parameters(values))
        for row, verdict in zip(case.rows, h.verdicts(case.rows, time=case.time()).tolist()):
            case.agree("predict", (False, True, None)[verdict], case.label(row, values), row, values)
        response = h.best_response(case.rows, time=case.time())
        _show(response)
        for place, (row, status) in enumerate(zip(case.rows, response.status)):
            label = None if status == "unknown" else status != "impossible"
            case.agree("best response", label, case.label(row, values), row, values)
            if label and definition.neighborhood is not None:
                variables = definition.inputs + definition.parameters + definition.moved
                wins = case.truth(
                    winning_move(definition), variables, (*row, *values, *response.point(place))
                )
                case.agree("move", True, wins, row, values, response.point(place))


def bound(case):
    report = case.family.bound(time=case.time(2))
    _show(report)
    kind = "none" if report.vc.upper is None else "exact" if report.vc.exact else "interval"
    case.counts[f"bound: {kind}"] += 1
    if report.certificate is not None:
        verification = definable.verify(report.certificate, time=case.time(20))
        case.agree("certificate", True, verification.valid)
    _attack(case, report, [*case.labelings, *case.realized])
    _for_all_sizes(case, report)
    if case.family.definition.statement != "hypothesis":
        ends = (0, 1) if report.is_real_valued else None
        str(definable.explain(report, range=ends, time=0))


def _for_all_sizes(case, report):
    """That bound reads the text of the file, and not its formulas."""
    with suppress(definable.InputError):
        upper = case.family.bound_for("d", time=0).at(d=case.definition.input_declarations[0].size)
        case.agree("bound for all sizes", report.vc.lower <= upper, True, report.vc.lower, upper)


def upper_bound(case):
    _attack(case, upper_report(case.family.definition, Budget(case.time(2))), case.realized)


def _attack(case, report, seen):
    """Hold an upper bound against the labelings that were seen, and look for a set that is one larger."""
    if (upper := report.vc.upper) is None:
        return
    for size in range(1, len(case.rows) + 1):
        subsets = itertools.combinations(range(len(case.rows)), size)
        most = max(len({tuple(labels[p] for p in places) for labels in seen}) for places in subsets)
        case.agree("growth", most <= report.growth(size), True, size, most)
    if upper <= _LARGEST_ATTACKED:
        found = find_shattered(
            case.family.definition, Budget(case.time()), size=upper + 1, start=report.certificate
        )
        case.agree("no set above the bound", found.size <= upper, True, upper, found.points)


def describe(case):
    _show(case.family.inspect())
    printed = definable.parse(str(case.family)).definition
    case.agree("printed statement", printed.statement == case.family.definition.statement, True)


def meaning(case):
    """The class as it is read, and as it is printed, labels points as its plain spelling does."""
    printed, plain = definable.parse(str(case.family)).definition, label_formula(case.definition)
    for definition in (case.family.definition, printed):
        case.agree("columns", definition.inputs == case.definition.inputs, True, definition.inputs)
    for formula in dict.fromkeys(map(label_formula, (case.family.definition, printed))):
        for values, row in itertools.product(case.hypotheses if formula is not plain else (), case.rows):
            case.agree("meaning", case.at(formula, row, values), case.label(row, values), row, values)


def plain_matrix(case):
    if not label_formula(case.family.definition).flags & QUANTIFIER:
        matrix(case)


# Searches use up their time limits, so most files get only the checks with few of them.
LIGHT = [describe, meaning, eliminate, upper_bound, plain_matrix]
THOROUGH = [describe, meaning, labelings, check, matrix, eliminate, predict, bound]
THOROUGH_EVERY = 4  # seeds


def findings(seed, counts, seconds):
    """What is wrong for the class of this seed, each as a text that holds its file."""
    rng = random.Random(seed)
    text, moves = random_file(rng)
    heading = f"seed {seed}\n{as_users_write(text)}\n" + ("" if moves is None else f"# under {moves!r}\n")
    is_thorough = seed % THOROUGH_EVERY == 0
    counts.update({"files": 1, "files checked thoroughly": int(is_thorough)})
    try:
        try:
            family = random_class(text, moves)
        except definable.InputError:  # such as a parameter in a neighborhood
            counts["files refused"] += 1
            return []
        counts[f"files with {family.definition.statement}"] += 1
        case = Case(family, plain_definition(text, moves), rng, counts, seconds, is_thorough)
        rows = case.rows
    except Exception:
        return [heading + traceback.format_exc()]
    if not rows:
        counts["no rows in the domain"] += 1
        return []
    heading += f"# rows {[list(map(str, row)) for row in rows]}\n"
    # Checks share results, so one fault can stop several of them in the same way.
    steps = THOROUGH if is_thorough else LIGHT
    faults = dict.fromkeys(fault for step in steps for fault in _faults(step, case))
    return [heading + fault for fault in faults]


def _faults(step, case):
    with warnings.catch_warnings(), dropped_methods() as dropped:
        warnings.simplefilter("ignore")
        try:
            step(case)
        except definable.Undecided:
            case.counts[f"{step.__name__}: gave up"] += 1
        except Disagreement as error:
            return ["; ".join(map(str, error.args)), *map(str, dropped)]
        except Exception:
            return [traceback.format_exc(limit=-5), *map(str, dropped)]
    return list(map(str, dropped))
