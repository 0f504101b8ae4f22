"""The forecast of a file's work never exceeds the work, and refuses array formulas before they are built."""

import pytest

from definable.errors import LimitError
from definable.language import statements
from definable.language.expressions import Expressions
from definable.language.work import Forecast
from tests.support.corpus import CORPUS

HEAD = "const n = 6\ninput x[n]\nparam W[4, n], V[n, 4], w[n], b\ndef u = W @ x - b\n"
BODIES = [
    "sum(relu(W @ V @ u) / 2) >= -b",
    "all(dot(w, x - i) >= norm(x, inf) for i in 1..5)",
    "sum(sum(W[i] * x^2 for i in 1..4)) > max(max(x, w, b))",
    "sum([x[i] * V[i] for i in 1..n] @ u) > 0 or -1 <= x - w <= 1",
    "sum(x * W for x in 1..2 for W in 1..3) > b",
    "exists x[2], y: all(x - y >= i for i in 1..3) and sum(x * j for j in 1..0) < b",
    "if n > 9 then sum(W @ V) > 0 else n < 0 -> sum(V @ W) > b",
]
FILES = [HEAD + f"hypothesis: {body}" for body in BODIES] + [entry["formula"] for entry in CORPUS.values()]


def test_no_more_is_foreseen_than_is_done(monkeypatch):
    made = []

    def recorded(*args):
        made.append(Forecast(*args))
        return made[-1]

    monkeypatch.setattr(statements, "Forecast", recorded)
    for text in FILES:
        reader = statements._Statements(statements.Source(text, "<formula>"), {}, False)
        reader.read()
        assert 0 < made[-1]._work <= reader._expressions._work, text


@pytest.mark.parametrize(
    "body",
    [
        "sum(relu(W @ x)) + sum(tanh(W @ x)) + sum(W^2) + sum(abs(W)) >= 0",
        "all(dot(w, x - i) >= 0 for i in 1..3000)",
        "sum(w[i] * x[j] for i in 1..700 for j in 1..700) >= 0",
    ],
)
def test_too_much_is_refused_before_anything_is_declared(monkeypatch, body):
    monkeypatch.delattr(Expressions, "declaration")
    with pytest.raises(LimitError, match="operations"):
        statements.read_definition(f"input x[1000]\nparam W[900, 1000], w[1000]\nhypothesis: {body}")
