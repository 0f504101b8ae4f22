"""The shapes that formula files are drawn from. To add a shape, add its text to a list.

A word in capitals stands for one of its own shapes, and a shape that is listed twice is drawn twice as often.
Some words depend on the place in the file:

    X     a scalar input                 NEW   declares a bound variable, for the rest of its shape
    A     a scalar parameter             Y     the variable that was declared last
    I     an index of the input          Z     the one before it
    L     the label, in a loss           B     any bound variable

Every file has `input x[d]` and `param w[d], a, b`. Where a word has no meaning, as A in a neighborhood, it
is a number. A suffix such as that of `argmax_3` is for the oracle: see `plain_spelling.py`.
"""

import definable

NUMBERS = {
    "NUM": ["0", "1", "1", "1", "2", "(-1)", "(-1)", "(1/2)", "3", "(-2)", "0.1"],
    "SIZE": ["1", "1", "1", "2", "(1/2)", "(1/4)", "0"],
    "CONSTANT": ["NUM"] * 8 + ["sqrt(2)", "exp(1)", "root([-2, 0, 0, 1], 1)", "log(2)", "1e-20", "1e20"],
    "P": ["1", "2", "2", "inf", "inf", "inf", "3", "1/2"],
    "LE": ["<=", "<=", "<"],
    "INEQ": ["<=", "<", ">=", ">=", ">"],
    "CMP": ["INEQ"] * 5 + ["=", "!="],
    "SIGN": ["+", "+", "-"],
    "JOIN": ["and", "and", "and", "or", "or", "->", "<->"],
    "QUANTIFIER": ["exists", "exists", "forall"],
}

TERMS = {
    "BRANCH": ["abs", "abs", "relu"],
    "PARTIAL": ["sqrt", "sqrt", "1/", "1/", "log"],
    "SMOOTH": ["exp", "exp", "sigmoid", "tanh", "softplus", "erf", "atan"],
    "WILD": ["sin", "sin", "cos", "floor", "frac"],
    "FUNCTION": ["BRANCH"] * 4 + ["PARTIAL"] * 3 + ["SMOOTH", "SMOOTH", "WILD"],
    "ENTRY": ["LEAF", "LEAF", "A*X", "A*X SIGN A", "X SIGN A", "0", "FEATURE", "PARTIAL(LEAF)", "TERM"],
    "THREE": ["[ENTRY, ENTRY, ENTRY]", "[A*X, A*X SIGN b, 0]", "[x, w, x*w] @ VECTOR", "[a, b, NUM]*X"],
    "VECTOR": ["x", "w", "(x*w)", "(x - w)", "FUNCTION(x SIGN A)", "sign_d(x - w)", "(TURNED @ [A, X, NUM])"],
    "TURNED": ["transpose_3d([x, w, [NUM*i for i in 1..d]])", "transpose_3d([w, VECTOR, w^2])"],
    "PLACE": ["argmax_3(THREE)", "argmin_3(THREE)", "argmax_d(VECTOR)", "argmin_d(VECTOR)"] * 2
    + ["argmax_3(softmax_3(THREE))"],
    "SHARE": ["softmax_3(THREE)[1]", "softmax_3(THREE)[3]", "softmax_d(VECTOR)[I]", "max(softmax_d(VECTOR))"],
    "VOTE": [
        *["sign_1(SCORE)", "sign_1(X SIGN A)", "PLACE", "PLACE", "SHARE"],
        "A*sign_1(X - A) SIGN A*sign_1(ENTRY)",
        "dot(VECTOR, sign_d(VECTOR))",
        "dot(softmax_d(VECTOR), VECTOR)",
        "dot(w, transpose_dd([[NUM*i + x[j] for i in 1..d] for j in 1..d]) @ VECTOR)",
        "TURNED[I, 2]*LEAF",
    ],
    "LEAF": ["X", "X", "A", "A", "B", "B", "NUM"],
    "FEATURE": ["X"] * 6 + ["X^2", "X*X", "X^3", "FUNCTION(X)", "FUNCTION(X SIGN NUM)", "CONSTANT*X"],
    "WEIGHT": ["A"] * 6 + ["NUM", "A^2", "A*A", "(A SIGN A)", "FUNCTION(A)"],
    "LEVEL": ["A", "A", "b", "b", "WEIGHT", "CONSTANT", "0"],
    "INNER": ["Y", "Y", "Y", "Y^2", "FUNCTION(Y)", "(Y SIGN A)", "NUM", "A"],
    "FORM": ["INNER*X SIGN INNER*X", "sum(INNER*x[i] for i in 1..d)", "Y*x[1] SIGN x[d]", "x[1] + Y*x[d]"],
    "BASIS": ["FEATURE", "FUNCTION(X)", "X*SMOOTH(X)", "CONSTANT*X"],
    "CUT": ["A*BASIS", "A*BASIS", "a*BASIS SIGN b*BASIS", "a*BASIS SIGN b", "A*BASIS SIGN BASIS"],
    "SCORE": [
        "WEIGHT*FEATURE",
        "WEIGHT*FEATURE SIGN WEIGHT*FEATURE",
        "WEIGHT*FEATURE SIGN FEATURE",
        "dot(w, x)",
        "dot(w, x) SIGN WEIGHT",
        "dot(w, FUNCTION(x))",
        "norm(x - w, P)",
        "sum((x[i] - w[i])^2 for i in 1..d)",
        "max(w[i]*x[i] for i in 1..d)",
        "prod(x - w)",
        "sum([[NUM*i + j for i in 1..d] for j in 1..d] @ (x*w))",
        "(X - A)^2",
        "FUNCTION(X SIGN A)",
        "FUNCTION(SCORE)",
        "FUNCTION(SCORE)",
        "WEIGHT*FUNCTION(SCORE) SIGN TERM",
        "score(x)",
        "VOTE",
    ],
    "TERM": [
        *["LEAF"] * 5,
        *["(TERM SIGN TERM)", "LEAF*TERM", "LEAF*LEAF", "FUNCTION(TERM)"] * 2,
        "(TERM)^2",
        "LEAF^3",
        "(LEAF/LEAF)",
        "LEAF^(1/3)",
        "(TERM)^(-3/2)",
        "CONSTANT^LEAF",
        "CONSTANT*TERM",
        "(LEAF - LEAF)*PARTIAL(LEAF)",
        "LEAF^LEAF",
        "max(TERM, TERM)",
        "min(TERM, LEAF)",
        "(if TEST then TERM else TERM)",
        "(if FORMULA then LEAF else LEAF)",
        "bend(TERM)",
        "sign_1(TERM)",
        "argmax_3([ENTRY, LEAF, LEAF])",
    ],
}

FORMULAS = {
    "SPLIT": [
        "X INEQ A",
        "X INEQ A",
        "(if A CMP NUM then X else X) INEQ A",
        "any(a = i and x[i] INEQ A for i in 1..d)",
        "dot(w, x) INEQ LEVEL",
    ],
    "TREE": ["(if SPLIT then TWIG else TWIG)", "(if SPLIT then TWIG else LEVEL)"],
    "TWIG": ["(if SPLIT then LEVEL else LEVEL)", "A", "NUM"],
    "UNIT": ["A*relu(A*X + A)", "relu(X - A)", "WEIGHT*BRANCH(dot(w, x) SIGN A)"],
    "TEST": ["TERM CMP TERM", "TERM CMP LEAF", "LEAF CMP LEAF", "X CMP A", "LEAF LE TERM LE LEAF"],
    "CLASSIFIED": ["PLACE CMP NUM", "PLACE = 2", "PLACE CMP PLACE", "SHARE INEQ SIZE/2", "VOTE CMP LEVEL"],
    "ATOM": [
        *["SCORE CMP LEVEL"] * 5,
        "LEVEL LE SCORE LE LEVEL",
        "TEST",
        "TEST",
        "x INEQ w",
        "all(abs(x[i] - w[i]) LE LEVEL for i in 1..d)",
        "any(x[i] CMP WEIGHT for i in 1..d)",
        "X - A in {NUM, 1..2}",
        "near(TERM, LEAF)",
        "(x[1] - w[1])*(x[d] - A) CMP LEVEL",
        "FUNCTION(SCORE) CMP FUNCTION(SCORE)",
        "A*x[1] + A^2*x[d] CMP A^3",
        "CLASSIFIED",
    ],
    # What is asked of Y. No rule can remove a variable that is STUCK.
    "RANGE": [
        "LEAF LE Y LE LEAF",
        "A <= Y <= A + SIZE",
        "abs(Y - LEAF) LE SIZE",
        "Y INEQ LEAF",
        "Y^2 LE LEVEL",
    ],
    "EQUATION": [
        "Y = TERM",
        "Y^2 = LEAF",
        "LEAF*Y = LEAF",
        "FUNCTION(Y) = LEAF",
        "Y in {NUM, A}",
        "Y^3 = LEAF",
    ],
    "STUCK": ["Y^5 SIGN Y = A", "Y^3 SIGN Y = LEAF", "Y + SMOOTH(Y) = A", "Y^4 + A*Y INEQ NUM"],
    "LIMIT": ["RANGE", "RANGE", "EQUATION", "EQUATION", "STUCK", "STUCK", "RANGE and EQUATION"],
    "USE": ["FORM CMP LEVEL", "FORM CMP LEVEL", "Y*TERM SIGN X CMP LEAF", "X CMP INNER", "FORMULA"],
    "FORMULA": [
        *["ATOM"] * 6,
        *["(FORMULA JOIN FORMULA)", "(ATOM JOIN ATOM)", "(exists NEW: LIMIT and USE)"] * 2,
        "(exists NEW: LIMIT and USE)",
        "(forall NEW: LIMIT -> USE)",
        "(not FORMULA)",
        "near(if near(X, A) then LEAF else TERM, LEAF)",
        "(if TEST then FORMULA else FORMULA)",
        "(QUANTIFIER NEW: Y CMP TERM JOIN FORMULA)",
        "(QUANTIFIER NEW: RANGE JOIN QUANTIFIER NEW: Y CMP Z SIGN LEAF JOIN USE)",
        "(exists NEW, NEW: norm([Y - X, Z], P) LE LEVEL and A*Y SIGN WEIGHT*Z CMP LEAF)",
        "(exists NEW, NEW: Y + Z = LEAF and RANGE and Y*Z CMP TERM)",
        "(exists v[d]: norm(v - x, P) LE SIZE and score(v) CMP LEVEL)",
    ],
}

MOVES = {
    "RADIUS": ["SIZE"] * 5 + ["X", "abs(X)", "FUNCTION(X)", "sqrt(2)"],
    "PRICE": [
        "abs(STEP)",
        "relu(STEP)",
        "STEP^2",
        "(2*relu(STEP) + relu(-STEP))",
        "i*abs(STEP)",
        "exp(STEP)",
    ],
    "STEP": ["(x'[i] - x[i])"],
    "EACH": [
        "abs(STEP) LE RADIUS",
        "NUM LE STEP LE SIZE",
        "STEP in {0, NUM}",
        "x'[i] in {x[i], NUM, 0..2}",
        "floor(x'[i]) = x'[i] and abs(STEP) LE RADIUS",
        "x'[i]^2 = x[i]",
        "x'[i] = FUNCTION(x[i])",
        "FUNCTION(x'[i]) INEQ FUNCTION(x[i]) + NUM",
        "x'[i]*X CMP NUM",
        "sign_1(x'[i]) = sign_1(x[i]) and abs(STEP) LE RADIUS",
        "(exists NEW: LIMIT and STEP = INNER)",
    ],
    "SHAPING": [
        "NUM LE x' LE 3",
        "x'[I] INEQ x[I] SIGN NUM",
        "floor(x'[1]) = x'[1]",
        "(floor(x') = x' or x' = x)",
        "x'[d] in {x[d], 0, NUM}",
        "all(x'[i] in {0, 1} for i in 1..d) and sum(x') = 1",
        "sum((if STEP = 0 then 0 else 1) for i in 1..d) <= 1",
        "sum(i*x'[i] for i in 1..d) CMP X",
        "argmax_d(x') CMP argmax_d(x)",
        "sum(abs(sign_d(x' - x))) <= 1",
    ],
    "MOVE": [
        *["norm(x' - x, P) LE RADIUS"] * 5,
        *["all(EACH for i in 1..d)", "sum(PRICE for i in 1..d) LE RADIUS"] * 2,
        *["x <= x' <= x + SIZE", "abs(x' - x) <= SIZE"] * 2,
        "x' = x",
        "x' = -x",
        "x <= x' <= 2*x",
        "sum(((x' - x)/x[1])^2) + log(x'[1]/x[1]) LE SIZE",
        "(x'[1] - x[1] SIGN x'[d] - x[d])^2 LE SIZE and abs(x' - x) <= 2",
        "norm(x', P) LE norm(x, P)",
        "sum(x') = sum(x) and norm(x' - x, P) LE RADIUS",
        "x' INEQ x",
        "SIZE LE norm(x' - x, P) LE 2",
        "(exists NEW: RANGE and x' = Y*x)",
        "(forall NEW: RANGE -> abs(x' - x) <= Y^2 + SIZE)",
        "sum(PRICE for i in 1..d) LE RADIUS and SHAPING",
        "norm(x' - x, P) LE RADIUS and SHAPING",
        "norm(x' - x, 1) LE RADIUS and SHAPING and SHAPING",
        "x' >= 0 and sum(x') = sum(x) and sum(x*log(x/x')) LE SIZE",
        "(MOVE and MOVE)",
        "(MOVE or MOVE)",
        "(MOVE and x'[I] CMP TERM)",
        "(if X CMP NUM then MOVE else x' = x)",
    ],
}

FILES = {
    "INPUTS": ["true"] * 8
    + [
        "x >= 0",
        "-2 <= x <= 2",
        "x > 0",
        "sum(x) = 1",
        "X in {-1, 1}",
        "x >= 0 and sum(x) = 1",
        "floor(x) = x",
        "X != 0",
        "X in {-1..2}",
        "sum(x^2) LE 9",
        "X CMP TERM",
    ],
    "PARAMETERS": [
        *["true"] * 10,
        "A INEQ NUM",
        "A CMP A",
        "-1 <= w <= 1",
        "A in {NUM, NUM, 2}",
        "norm(w, P) CMP 1",
        "A CMP TERM",
        "(QUANTIFIER NEW: LIMIT JOIN Y CMP A)",
    ],
    "DEFINITIONS": [
        "def bend(u) = FUNCTION(u) SIGN NUM*u\ndef near(u, v) = exists t: abs(t - u) LE SIZE and t CMP v",
        "def bend(u) = if u INEQ NUM then u^2 else -u\ndef near(u, v) = forall t: t > u -> t^3 + t > v",
    ],
    "HYPOTHESIS": [
        *["FORMULA"] * 7,
        *["CUT INEQ 0"] * 2,
        "TREE INEQ 0",
        "TREE + TREE INEQ LEVEL",
        "FUNCTION(TREE) SIGN SMOOTH(TREE + TWIG) INEQ LEVEL",
        "UNIT SIGN UNIT CMP LEVEL",
        *["score(x) INEQ 0"] * 2,
        *["(exists NEW: LIMIT and FORM INEQ LEVEL)"] * 2,
        *["CLASSIFIED"] * 3,
    ],
    "LABELS": ["true", "true", "y in {-1, 1}", "y in {0..3}"],
    "LOSS": [
        *["L*(SCORE) LE 0", "sign_1(SCORE) != L", "PLACE != L"] * 2,
        "abs(SCORE - L) INEQ SIZE",
        "(L > 0 <-> FORMULA)",
        "HYPOTHESIS",
    ],
    "VALUE": [
        *["SCORE", "VOTE"] * 3,
        "score(x)",
        "CUT",
        "TREE",
        "UNIT SIGN UNIT",
        "TERM",
        "if FORMULA then LEAF else TERM",
    ],
}

SHAPES = NUMBERS | TERMS | FORMULAS | MOVES | FILES
STATEMENTS = ["hypothesis"] * 4 + ["loss", "value"]
DIMENSIONS = [1, 1, 2, 2, 2, 2, 3]

# Each takes a random generator and the dimension. A neighborhood is one budget with up to two limits.
BUDGETS = [
    lambda rng, d: definable.ball(rng.choice([0, 0.5, 1, 2]), rng.choice([1, 2, 3, "inf"])),
    lambda rng, d: definable.ball(1, rng.choice([1, 2, "inf"]), weights=rng.choices([0.5, 1, 3], k=d)),
    lambda rng, d: definable.ball(1, features=[rng.randrange(d)]),
    lambda rng, d: definable.ball(definable.per_row(), rng.choice([1, 2, "inf"])),
    lambda rng, d: definable.cost(rng.choice(["sum(relu(x' - x))", "sum((x' - x)^2 + abs(x' - x))"]), 1),
    lambda rng, d: definable.kl_ball(0.25, reverse=rng.random() < 0.5),
    lambda rng, d: definable.earth_mover(0.25),
    lambda rng, d: definable.free(rng.randrange(d)),
]
LIMITS = [
    lambda rng, d: definable.immutable(rng.randrange(d)),
    lambda rng, d: definable.increasing(rng.randrange(d)),
    lambda rng, d: definable.decreasing(rng.randrange(d)),
    lambda rng, d: definable.bounded(rng.choice([-1, 0]), rng.choice([None, 1, 2])),
    lambda rng, d: definable.integer(rng.randrange(d)) & definable.bounded(-2, 2),
    lambda rng, d: definable.integer(rng.randrange(d)),
    lambda rng, d: definable.one_hot(*range(d)),
    lambda rng, d: definable.at_most_changes(1),
]
