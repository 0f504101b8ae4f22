"""Labels under boxes of moves, beside Veritas."""

import gc

import numpy as np
import veritas
from sklearn import ensemble

import definable
from benchmarks.measure import cpu_timed, forget_formulas, ratio, rounded

RADII = 0.05, 0.2, 0.5  # in standard deviations
SECONDS_A_ROW, SECONDS, MOST_ROWS = 0.5, 1.0, 5_000
_MOST_RUNS, _REPEATED_SECONDS = 10, 0.5


def converted(model):
    """Veritas has no converter for two of the models."""
    if isinstance(model, ensemble.ExtraTreesClassifier):
        fitted, model = vars(model), ensemble.RandomForestClassifier()
        vars(model).update(fitted)
    if not isinstance(model, ensemble.HistGradientBoostingClassifier):
        return veritas.get_addtree(model, silent=True)
    trees = veritas.AddTree(1, veritas.AddTreeType.CLF_SOFTMAX)
    trees.set_base_score(0, model._baseline_prediction.item())
    for (predictor,) in model._predictors:
        tree = trees.add_tree()
        places = {0: tree.root()}
        for number, node in enumerate(predictor.nodes):
            if node["is_leaf"]:
                tree.set_leaf_value(places[number], 0, node["value"])
            else:
                tree.split(
                    place := places[number], node["feature_idx"], np.nextafter(node["num_threshold"], np.inf)
                )
                places |= {node["left"]: tree.left(place), node["right"]: tree.right(place)}
    return trees


def pruned(trees, lower, upper):
    box = list(map(veritas.Interval, lower, upper))
    return trees.prune(box), box


def veritas_labels(trees, X, reach):
    """As in its own robustness search: the trees are pruned to each box, and the first solution ends it.

    It takes as many rows as it gets through in `SECONDS`.
    """
    config = veritas.Config(veritas.HeuristicType.MAX_OUTPUT)
    config.ignore_state_when_worse_than, config.stop_when_num_solutions_exceeds = 1e-9, 1
    config.focal_eps, config.max_focal_size = 0.2, 1000

    def label(lower, upper):
        search = config.get_search(*pruned(trees, lower, upper))
        is_finished = search.step_for(SECONDS_A_ROW, 100) == veritas.StopReason.NO_MORE_OPEN
        return 1 if search.num_solutions() else 0 if is_finished else -1

    labels, seconds, step = [], 0.0, 5
    while seconds < SECONDS and len(part := X[len(labels) : len(labels) + step]):
        found, took = cpu_timed(lambda p=part: list(map(label, (p - reach).tolist(), (p + reach).tolist())))
        labels, seconds, step = labels + found, seconds + took, max(5, len(labels) // 4)
    return np.array(labels), seconds


def _least(run):
    """`run` gives a result and its seconds. No run pays for the garbage of an earlier one."""
    gc.collect()
    runs = [run()]
    while len(runs) < _MOST_RUNS and sum(seconds for _, seconds in runs) < _REPEATED_SECONDS:
        runs.append(run())
    return min(runs, key=lambda pair: pair[1])


def _compared(make, radius, weights, X, theirs):
    """Our seconds with and without the set-up, and our open rows."""

    def moving():
        return make().under(definable.ball(radius, "inf", weights=weights))

    def from_the_start():
        forget_formulas()
        return None, cpu_timed(lambda: moving().verdicts(X))[1]  # a kept hypothesis would keep its formulas

    whole, h = _least(from_the_start)[1], moving()
    h.verdicts(X)
    ours, seconds = _least(lambda: cpu_timed(h.verdicts, X))
    assert (ours == theirs)[(ours >= 0) & (theirs >= 0)].all()
    return whole, seconds, int(np.sum(ours < 0))


def rows(table, kind, model, X, rejected):
    """A row for each way to give us the model. Each cell has a figure for each radius."""
    trees, converting = _least(lambda: cpu_timed(converted, model))
    makers, spread = {kind: lambda: definable.from_sklearn(model)}, X.std(axis=0)
    if kind == "XGBoost":
        written = definable.parse(str(definable.from_sklearn(model)))
        makers["XGBoost as a formula"] = written.at
    definable.from_sklearn(model).under(definable.ball(0, "inf")).verdicts(X[:1000])  # numba is loaded
    figures = {name: [] for name in makers}
    for radius in RADII:
        theirs, its_seconds = _least(lambda r=radius: veritas_labels(trees, rejected[:MOST_ROWS], r * spread))
        for name, make in makers.items():
            whole, seconds, left = _compared(
                make, radius, (1 / spread).tolist(), rejected[: len(theirs)], theirs
            )
            times = rounded(1000 * seconds), left, rounded(1000 * its_seconds), np.sum(theirs < 0)
            speed_ups = ratio(its_seconds, seconds), ratio(converting + its_seconds, whole)
            speed_ups = [">" * bool(-1 in theirs) + text for text in speed_ups]
            figures[name].append((f"{len(theirs):,}", *times, *speed_ups))
    for name, by_radius in figures.items():
        yield table, name, *[" / ".join(map(str, column)) for column in zip(*by_radius)]
