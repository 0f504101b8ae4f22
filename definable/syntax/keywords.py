"""The names that a formula file may not declare."""

from definable.syntax.nodes import PFAFFIANS, WILDS, Op

UNARY_FUNCTIONS = {op.name.lower(): op for op in sorted({Op.LOG} | PFAFFIANS | WILDS)}
FUNCTIONS = frozenset(
    {
        *UNARY_FUNCTIONS,
        "abs",
        "sqrt",
        "relu",
        "frac",
        "min",
        "max",
        "sum",
        "prod",
        "all",
        "any",
        "dot",
        "norm",
    }
)
STATEMENTS = ("const", "input", "param", "def", "hypothesis", "neighborhood", "neighbourhood")
_LOGIC = ("not", "and", "or", "true", "false", "exists", "forall")
KEYWORDS = FUNCTIONS | {*STATEMENTS, *_LOGIC, "where", "if", "then", "else", "for", "in", "inf"}
