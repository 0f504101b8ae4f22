"""The forecast of a file's work never exceeds the work, and refuses array formulas before they are built."""

import pytest

from definable.errors import LimitError
from definable.language import statements
from definable.language.expressions import Expressions
from definable.language.parser import parse_tree
from definable.language.source import Source
from definable.language.unexpanded import UnexpandedExpressions
from definable.syntax.definition import Declaration
from tests.sizes.drawn_files import draw_file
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
    "all(if i > 9 then sum(W @ V) > 0 else b > 0 for i in 1..9) and all(i > 9 -> W @ V > 0 for i in 1..9)",
]
FILES = [HEAD + f"hypothesis: {body}" for body in BODIES] + [entry["formula"] for entry in CORPUS.values()]


def work(text):
    """What is foreseen, and what is done."""
    source = Source(text, "<formula>")
    trees, readers = (
        parse_tree(source).children,
        [UnexpandedExpressions(source, 2, 2_000), Expressions(source)],
    )
    statements._Statements(readers[0], {}).foresee(trees, {})
    statements._Statements(readers[1], {}).read(trees)
    return [reader.work for reader in readers]


def test_no_more_is_foreseen_than_is_done():
    for text in FILES + [draw_file(seed, 4) for seed in range(100)]:
        try:
            foreseen, done = work(text)
        except statements.InputError:
            assert text not in FILES
            continue
        assert 0 < foreseen <= done, text


@pytest.mark.parametrize(
    "body",
    [
        "sum(relu(W @ x)) + sum(tanh(W @ x)) + sum(W^2) + sum(abs(W)) >= 0",
        "all(dot(w, x - i) >= 0 for i in 1..3000)",
        "sum(w[i] * x[j] for i in 1..700 for j in 1..700) >= 0",
    ],
)
def test_too_much_is_refused_before_a_large_array_is_declared(monkeypatch, body):
    written, variables = [], Declaration.variables
    monkeypatch.setattr(
        Declaration, "variables", lambda d, *args: written.append(d.size) or variables(d, *args)
    )
    with pytest.raises(LimitError, match="operations"):
        statements.read_definition(f"input x[1000]\nparam W[900, 1000], w[1000]\nhypothesis: {body}")
    assert sum(written) < 2_000
