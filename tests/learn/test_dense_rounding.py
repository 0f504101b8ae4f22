"""Moves against linear models and networks in narrow floats, which the models' own arithmetic must accept."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import definable as df
from definable.learn.imported.decision import Decision, Member
from definable.learn.imported.links import BothClasses, Sigmoid
from definable.tables.frames import RawRows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def table(count, width, mean=0):
    return np.random.default_rng(0).normal(mean, 1, (count, width)).astype(np.float32)


def accepted_moves(hypothesis, moves, rows, *predicts):
    """The marks `cheapest` of the moves. A tenth of the rows must have one, and none may be unknown."""
    response = hypothesis.under(moves).best_response(rows, time=60)
    is_moved = response.status == "moved"
    assert is_moved.mean() > 0.1 and response.counts["unknown"] == 0
    for predict in predicts:
        assert np.all(predict(response.frame)[is_moved])
    return response.cheapest[is_moved]


def linear(weights, rows):
    """It accepts about half of the rows."""
    model = LogisticRegression().fit(rows[:2], [0, 1])
    model.coef_[0], model.intercept_[0] = weights, -np.mean(rows @ weights)
    return model


def in_each_order(predict):
    return predict, lambda rows: predict(np.asfortranarray(rows)), lambda rows: predict(csr_matrix(rows))


@pytest.mark.parametrize(
    ("signs", "share"),
    [
        (np.random.default_rng(1).choice([1, -1], 300), 0.9),
        (np.tile([1, -1], 150), 0.9),
        (np.repeat([1, -1], 150), 0.8),
        (np.ones(300), 0.7),
    ],
    ids=["mixed", "alternating", "sorted", "positive"],
)
def test_most_moves_on_many_uncentred_columns_are_cheapest(signs, share):
    rows = table(1000, 300, 5)
    model = linear(signs * np.random.default_rng(2).uniform(0.5, 1.5, 300), rows)
    cheapest = accepted_moves(df.from_sklearn(model), df.ball(10), rows, *in_each_order(model.predict))
    assert cheapest.mean() > share


def test_a_scaler_takes_the_size_of_the_columns_out_of_the_sum():
    rows = table(400, 100, 1000)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(rows, rows[:, :9].mean(axis=1) > 1000)
    assert accepted_moves(df.from_sklearn(model), df.ball(10), rows, model.predict).mean() > 0.8


@pytest.mark.parametrize("sign", [1, -1])
def test_equal_terms_that_all_round_one_way(sign):
    rows = np.c_[table(40, 1), np.ones((40, 2000), np.float32)]
    model = linear(sign * np.r_[1, np.full(2000, 0.1)], rows)
    accepted_moves(df.from_sklearn(model), df.ball(10, p=1), rows, *in_each_order(model.predict))


def test_a_scaler_that_works_in_float16():
    rows = pd.DataFrame(table(200, 3, 3), columns=list("abc")).astype(
        {"a": np.float16, "b": float, "c": float}
    )
    scaler = make_column_transformer((StandardScaler(), ["a"]), remainder="passthrough")
    model = make_pipeline(scaler, LogisticRegression()).fit(rows, rows.sum(axis=1) > 9)
    accepted_moves(df.from_sklearn(model), df.ball(10) & df.immutable("a"), rows, model.predict)


def test_a_column_of_float32_is_rounded_though_the_scaler_works_in_doubles():
    rows = pd.DataFrame(table(200, 2, 1000), columns=list("ab")).astype({"b": float})
    model = make_pipeline(StandardScaler(), MLPClassifier((3,), learning_rate_init=0.1, random_state=0))
    model.fit(rows, rows.sum(axis=1) > 2000)
    accepted_moves(df.from_sklearn(model), df.ball(10), rows, model.predict)


@pytest.mark.parametrize("threshold", [0.9998, 0.9999, 0.99995])
def test_a_probability_near_1_in_float32(threshold):
    model = linear(np.array([4, -3]), rows := table(200, 2))
    hypothesis = df.from_sklearn(model, threshold=threshold)
    accepted_moves(hypothesis, df.ball(10), rows, lambda X: model.predict_proba(X)[:, 1] >= threshold)


def test_members_whose_calibrations_run_opposite_ways_are_each_taken_at_their_worst():
    members = tuple(Member(None, (Sigmoid(slope), BothClasses(1))) for slope in (1, -1))
    ranges = [(np.array([[low]]), np.array([[low + 1]])) for low in (0.0, -0.5)]
    assert all(Decision(members, 1).holds(scores) for scores in zip(*ranges))
    assert not Decision(members, 1).holds_between(ranges)


NETWORKS = {  # the layers, the mean of the columns, and what is done to each matrix
    "wide": (lambda nn: [nn.Linear(4, 600), nn.ReLU(), nn.Linear(600, 1)], 3, abs),
    "aligned": (
        lambda nn: [nn.Linear(3, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1)],
        1000,
        abs,
    ),
    "deep": (
        lambda nn: [*[m for _ in range(24) for m in (nn.Linear(2, 2), nn.LeakyReLU(0.9))], nn.Linear(2, 1)],
        30,
        lambda weights: abs(weights) / abs(weights).sum(axis=1, keepdim=True),
    ),
    "batch norm": (lambda nn: [nn.BatchNorm1d(3), nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 1)], 1000, abs),
    "small logits": (lambda nn: [nn.Linear(3, 1), nn.Sigmoid()], 0, lambda weights: weights / 1000),
}


@pytest.mark.parametrize(
    ("name", "kind"), [*[(name, "float32") for name in NETWORKS], ("batch norm", "float64")]
)
def test_torch_accepts_the_moves_in_any_batch(name, kind):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    layers, mean, change = NETWORKS[name]
    network = torch.nn.Sequential(*layers(torch.nn)).to(getattr(torch, kind)).requires_grad_(False)
    linears = [layer for layer in network if isinstance(layer, torch.nn.Linear)]
    rows = table(40, linears[0].in_features, mean).astype(kind)
    for layer in linears:
        layer.weight.copy_(change(layer.weight))
    network[0].momentum = 1
    network(torch.tensor(rows))
    is_squashed = network.eval()[-1] is not linears[-1]
    linears[-1].bias -= (network[:-1] if is_squashed else network)(torch.tensor(rows)).mean()

    def in_batches(size):
        return lambda X: torch.cat(list(map(network, torch.tensor(X).split(size)))).numpy() > is_squashed / 2

    hypothesis = df.from_torch(network)
    assert np.array_equal(hypothesis.predict(rows), in_batches(40)(rows)[:, 0])
    accepted_moves(hypothesis, df.ball(10, p="inf"), rows, in_batches(40), in_batches(1))


@pytest.mark.parametrize("activation", ["Tanh", "Sigmoid", "ReLU", "GELU", "ELU", "Softplus"])
def test_the_scores_of_a_deep_network_stay_between_their_extremes(activation):
    torch = pytest.importorskip("torch")
    torch.manual_seed(149)
    nn, rows = torch.nn, table(300, 1, 1000)
    blocks = [
        (nn.Linear(width, 2), nn.BatchNorm1d(2, momentum=1), getattr(nn, activation)())
        for width in [1] + [2] * 11
    ]
    network = nn.Sequential(*sum(blocks, ()), nn.Linear(2, 1)).requires_grad_(False)
    network(torch.tensor(rows))
    scores = network.eval()(torch.tensor(rows)).numpy()
    given = RawRows(rows.astype(float), np.isnan(rows), (rows.dtype,))
    model = df.from_torch(network)._predictor._imported.for_table(given)
    low, high = model.decision.members[0].scores.extremes(model.columns, given, model.error)
    assert ((low <= scores) & (scores <= high)).all()


@pytest.mark.parametrize("kind", ["float16", "bfloat16"])
def test_torch_in_16_bits(kind):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    network = torch.nn.Linear(4, 1, dtype=getattr(torch, kind))

    def accepts(X):
        return (network(torch.tensor(X, dtype=network.weight.dtype)) > 0).numpy()

    accepted_moves(df.from_torch(network), df.ball(10), table(100, 4), accepts)
