"""Random formula files with arrays and loops of the size d."""

import random

HEAD = (
    "const d = {} input x[d], z where {} param w[d], W[d, d], a where {} "
    "def f(u, t) = t*dot(u, x) def s = sum(x) "
)
ROWS = [
    "true",
    "true",
    "x >= 0",
    "x > 0 and z >= 0",
    "z in {-1, 1}",
    "x in {0, 1}",
    "sum(x) = 1",
    "-1 <= x <= 1",
]
PARAMETERS = ["true", "true", "true", "a > 0", "a in {1..d}", "w in {0, 1}"]
CORES = ["dot(w, x)", "x[1] - a", "2*a*z + 1"]
# S is a scalar, V a vector, M a matrix, F a formula, N a move, I an index and B a branch on the term T.
# `each` draws a loop.
RULES = {
    "S": "a; z; s; 2; I; x[I]; w[I]; a*z; w[I]*x[I]; W[I, I]*x[I]; dot(w, x)"
    "|S + S; S - S; S*S; (S)^2; (S)^I; sum(S each); sum(S each); prod(S each)"
    "; dot(V, V); (V)[I]; sum(V); sum(M); f(V, S)"
    "; sum([S each]); (if I < I then S else S); (if x[I] > 0 then S else S)"
    "; [S, S][2]; sum([S, S]); max(S each); min(V); (S)/(S); (S)^(I - 2); sign(S); argmax(V); [S, S, S, S][I]"
    "; [S for l in 1..d each][I]; (if F then S else S)"
    "; B; sum(B each); sqrt((S)^2); norm(V, 2)^2; relu(S); exp(S); log(S); sqrt(S)"
    "; norm([S each], inf); norm(V, 1); abs(S); sum(sum(V each) + S); sum(if d > 1 then V else S)",
    "B": "T*sign(T); abs(sign(T)); (T + abs(T)); (if T >= 0 then 2*T else T); relu(-T); sqrt(T^2)"
    "|B + B; B - T; B*B",
    "V": "x; w; W[I]|(V + V); (V - V); V*V; (S)*V; (M @ V); (V @ M); [S all]; sum(V each); (M)[I]; relu(V)",
    "M": "W; transpose(W)|[V all]; (M + M); M*M; transpose(M); (M @ M)",
    "F": "S >= S; S > 1|S >= S; V >= S; S = S; (F and F); (F or F); not F; (F -> F)"
    "; (F <-> F); all(F each); any(F each); S in {1..d}; V in {0, 1}; V != V"
    "; any([F each]); [F all][I]; (if F then F else F); (exists y: y*z <= S and F)"
    "; (exists y: y = S and y*a >= S); (forall y[d]: abs(y - x) <= 1 -> y >= V)"
    "; (exists y[d]: y = V and sum(y) > S)"
    "; (exists y[d]: y >= V and y >= x and dot(V, y) <= S)"
    "; (exists y[d]: y <= x and y <= 1 and y[I] - y[I]*z > S)",
    "N": "abs(x'[I] - x[I]) <= 1; x'[I] - x[I] <= 1; x'[I] <= x[I]*z; x' = x; sum(x') <= s"
    "; norm(x' - x, 1) <= 1; x' >= 0; norm(x' - x, inf) <= z; sum((x' - x)^2) <= z; x' >= x; x' in {0, 1}"
    "; sum(abs(sign(x' - x))) <= 1; (exists t[d]: -t <= x' - x <= t and sum(t) <= 1)"
    "|(N and N); (N or N); all(N each); not N; sum(x'[I] each) <= sum(x[I] each); sum(x'[I] - x[I] each) <= 1"
    "; [x'[I] all] = x; dot([I all], x') <= dot([I all], x); norm([x'[I] - x[I] each], inf) <= x'[I]",
}


def draw(rng, kind, depth, indices=()):
    if kind == "I":
        return rng.choice([*indices, *indices, "1", "d", *[f"(d + 1 - {i})" for i in indices]])
    leaves, others = RULES[kind].split("|")
    rule = rng.choice((others if depth > 0 and rng.random() < 0.8 else leaves).split("; "))
    while " each" in rule or " all]" in rule:
        index, outer = rng.choice("ijk"), rng.choice([*indices, "1", "d"])
        ranges = ["1..d", "1..d", "2..d", "3..d", f"1..{outer}", f"{outer}..d", f"{outer}..{outer}"]
        rule = rule.replace(" each", f" for {index} in {rng.choice(ranges)}")
        rule, indices = rule.replace(" all]", f" for {index} in 1..d]"), (*indices, index)
    return "".join(draw(rng, char, depth - 1, indices) if char in "SVMFNIB" else char for char in rule)


def draw_file(seed, size=None):
    rng = random.Random(seed)
    if seed % 4 < 2:
        test = "dot(w, x) + a >= 0" if seed % 4 else draw(rng, "F", 1)
        limit = rng.choice(["x' - x <= 5", "x' >= x", "0*x' = 0"])
        body = f"{test} neighborhood: z' = z and {limit} and {draw(rng, 'N', rng.randint(0, 2))}"
    else:
        depth = rng.randint(1, 3)
        body = draw(rng, "F", depth) if seed % 2 else f"{draw(rng, 'S', depth)} >= 1"
    head = HEAD.format(size or rng.randint(1, 3), rng.choice(ROWS), rng.choice(PARAMETERS))
    return f"{head}def T = {rng.choice(CORES)} hypothesis: {body}"
