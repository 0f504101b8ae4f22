"""Seeded random classes, aimed so that each structural rule fires.

A family returns a formula file, and for a class with a quantifier also an equivalent hypothesis without one.
"""

import re

from tests.support.random_formulas import TAME, random_formula, random_term

INPUTS, PARAMETERS = ["x", "y"], ["a", "b", "c", "d"]
INEQUALITIES = [">=", ">", "<=", "<"]
COMPARISONS = [*INEQUALITIES, *INEQUALITIES, "=", "!="]
INPUT_DOMAINS = ["x > 0", "x >= 0 and y > 0", "x + y = 1", "x = y", "x in {0, 1} and y in {0, 1}", "x*y = 0"]
PARAMETER_DOMAINS = [
    "a > 0",
    "a >= 0 and b <= 0",
    "a in {-1, 1}",
    "b in {0, 1, 2}",
    "a <= b",
    "a + b = 1",
    "a > c",
    "c != 0",
    "d > 1",
]


def small(rng):
    return f"({rng.choice([-2, -1, -1, 0, 1, 1, 2])})"


def term_of(rng, names):
    name, other = rng.choice(names), rng.choice(names)
    odd = [f"{name}^2", f"abs({name})", f"{name}*{other}", f"({name} + {other})", f"({name} - {other})^2"]
    odd += [f"(-{name})", f"(1/{name})", f"sqrt({name})", f"exp({name})", f"log({name})", f"sqrt(2)*{name}"]
    return name if rng.random() < 0.65 else rng.choice([*odd, small(rng)])


def bilinear(rng, inputs=INPUTS, terms=3):
    """A sum of products of a term in the parameters and a term in the inputs."""
    pairs = [
        (
            term_of(rng, PARAMETERS) if rng.random() < 0.8 else small(rng),
            term_of(rng, inputs) if rng.random() < 0.7 else "1",
        )
        for _ in range(rng.randint(1, terms))
    ]
    return " + ".join(f"{weight}*{feature}" for weight, feature in pairs)


def switch(rng, names=PARAMETERS):
    return f"{term_of(rng, names)} {rng.choice(COMPARISONS)} {rng.choice([small(rng), rng.choice(names)])}"


def threshold(rng, inputs=INPUTS):
    weight = f"{term_of(rng, rng.choice([PARAMETERS, inputs]))}*" * (rng.random() < 0.2)
    return (
        f"{weight}{term_of(rng, inputs)} {rng.choice(COMPARISONS)} {term_of(rng, PARAMETERS)} + {small(rng)}"
    )


def joined(rng, make, most=3):
    word = rng.choice([" and ", " or "])
    return word.join(f"({make()})" for _ in range(rng.randint(1, most)))


def decorated(rng, formula):
    """With switches, regions and negations around it, which the side conditions must survive."""
    while rng.random() < 0.4:
        other = switch(rng, rng.choice([PARAMETERS, PARAMETERS, INPUTS]))
        formula = rng.choice([f"({formula}) and {other}", f"({formula}) or {other}", f"not ({formula})"])
    return formula


def file(rng, hypothesis, plain=False):
    inputs, parameters = (
        f" where {rng.choice(domains)}" * (rng.random() < share)
        for domains, share in ((INPUT_DOMAINS, 0 if plain else 0.2), (PARAMETER_DOMAINS, 0.3))
    )
    return f"input x, y{inputs}\nparam a, b, c, d{parameters}\nhypothesis: {hypothesis}\n"


def one_cut(rng):
    return f"{bilinear(rng)} {rng.choice(COMPARISONS)} {small(rng)}"


def several_cuts(rng):
    return joined(rng, lambda: f"{bilinear(rng, terms=2)} {rng.choice(COMPARISONS)} {small(rng)}", 2)


def thresholds(rng):
    return joined(rng, lambda: joined(rng, lambda: threshold(rng), rng.choice([1, 1, 2])))


def switched(rng):
    left, right = (rng.choice([threshold, threshold, one_cut])(rng) for _ in range(2))
    return f"if {switch(rng, rng.choice([PARAMETERS, INPUTS]))} then ({left}) else ({right})"


def box(rng):
    widths, tests = ["c", "2*c", "1", "d", "c^2"], ["<=", "<"]
    shapes = ["{p} {op} {x} {other} {p} + {w}", "abs({x} - {p}) {op} {w}", "({x} - {p})^2 {op} {w}"]
    shapes.append("abs({x} - {p})*{w} {op} 1")
    usual = [rng.choice(options) for options in (shapes, widths, tests, tests)]

    def side(x, centre):
        choices = zip(usual, (shapes, widths, tests, tests))
        shape, w, op, other = (same if rng.random() < 0.85 else rng.choice(any_) for same, any_ in choices)
        return shape.format(x=x, p=centre, w=w, op=op, other=other)

    return f"{side('x', 'a')} and {side(rng.choice(['y', 'y', '(x + y)']), 'b')}"


def polygon(rng):
    def side():
        weights = [rng.choice([*PARAMETERS, small(rng)]) for _ in range(2)]
        return (
            f"{weights[0]}*x + {weights[1]}*y {rng.choice(COMPARISONS)} {rng.choice(['0', '1', *PARAMETERS])}"
        )

    return joined(rng, side)


def on_the_line(rng):
    def test():
        p, q, r = (rng.choice([*PARAMETERS, *PARAMETERS, small(rng)]) for _ in range(3))
        term = rng.choice(
            [
                f"(x - {p})*(x - {q})*{r}",
                f"x^{rng.randint(1, 4)}*{p} + {q}*x + {r}",
                f"a*relu({p}*x + b) + c*relu({q}*x + d) + {r}",
                f"abs(abs(x - {p}) - {q}) + {r}*x",
                f"max({p}*x, {q} - x, x^2) - {r}",
                f"a*exp({p}*x) + {q}*x*exp(b*x) + {r}",
                f"a*x^{p} + b*x^{q} + {r}",
                f"({p}*x + {q})/(x + {r}) + {small(rng)}",
                f"abs(x - {p}) - {small(rng)}*abs(x - {q})",
                f"x - {p}",
            ]
        )
        return f"{term} {rng.choice(COMPARISONS)} 0"

    return joined(rng, test, 2)


def neuron(rng):
    def unit():
        t = bilinear(rng, terms=2)
        wrapped = [
            f"{name}({t})" for name in ("sigmoid", "tanh", "exp", "log", "relu", "sqrt", "abs", "atan")
        ]
        wrapped += [f"softplus({t})", f"floor({t})", f"max({t}, ({t})/2 + a)", f"({t})^3", f"({t})^(-1/3)"]
        return rng.choice([*wrapped, f"min({t}, -({t}))", "sin(x + a)", "cos(x - y + b)", "exp(x + a)"])

    right = rng.choice([small(rng), "1/2", "c", "y", unit()])
    return f"{rng.choice(['1', '1', '-1', 'd', 'd^2'])}*{unit()} {rng.choice(COMPARISONS)} {right}"


def ball(rng):
    p = rng.choice(["2", "3", "4", "3/2", "1/2"])
    q, sign = rng.choice([p, p, p, "4"]), rng.choice("+++-")
    return f"abs(x - a)^({p}) {sign} {rng.choice('12d')}*abs(y - b)^({q}) {rng.choice(INEQUALITIES)} c"


def points(rng):
    def equation():
        return f"{rng.choice(['1', '1', '1', 'd'])}*{term_of(rng, INPUTS)} = {term_of(rng, PARAMETERS)}"

    return " or ".join(
        " and ".join(equation() for _ in range(rng.randint(1, 2))) for _ in range(rng.randint(1, 2))
    )


def curve(rng):
    """Exponentials and powers, with factors that logarithms may take into the exponent."""
    grown = rng.choice(["exp(b*x)", "x^b", "exp(-(x - b)^2*c)", "b^x", "sigmoid(b*x + c)"])
    left, right = (f"{term_of(rng, PARAMETERS)}*{rng.choice(['1', term_of(rng, INPUTS)])}" for _ in range(2))
    return f"{left} {rng.choice(COMPARISONS)} {right}*{grown}"


def cone(rng):
    norm = rng.choice(["a^2 + b^2", "a^2 + b^2", "a^2 + 4*b^2", "a^2 + c^2", "a^2 - b^2"])
    unit = rng.choice(["1", "sqrt(x^2 + y^2)/2", "exp(x)", "(-1)", "x^2", "x*y"])
    return f"a*x + b*y {rng.choice(INEQUALITIES)} sqrt({norm})*{unit}"


def anything(rng):
    return random_formula(rng, [*INPUTS, "a", "b"], rng.choice([(), TAME]), rng.randint(0, 2))


def plain(make):
    return lambda rng: (file(rng, decorated(rng, make(rng))), None)


def _moved(formula, x, y):
    return re.sub(r"\b[xy]\b", lambda name: f"({x if name[0] == 'x' else y})", formula)


def finite_moves(rng):
    goal = decorated(rng, rng.choice([one_cut, polygon, threshold, switched, neuron])(rng))
    scale = rng.choice(["1", "1", "1", "abs(y)", "exp(x)", "x", random_term(rng, INPUTS)])
    ends = [(f"x + {scale}*{small(rng)}", f"y + {scale}*{small(rng)}") for _ in range(rng.randint(1, 2))]
    ends += [("x", "y")] * (rng.random() < 0.6)
    moves = " or ".join(f"(x' = {x} and y' = {y})" for x, y in ends)
    reference = " or ".join(f"({_moved(goal, x, y)})" for x, y in ends)
    return f"{file(rng, goal, plain=True)}neighborhood: {moves}\n", reference


def nested_blocks(rng):
    """∃ and ∀ over two values each, one inside the other."""
    goal = rng.choice([one_cut, polygon, threshold, on_the_line])(rng)
    formula = reference = goal
    for name in ("u", "v")[: rng.randint(1, 2)]:
        ends = [rng.choice(["x", "x + 1", "-x", "x + y", "x^2", "y", "1", "-2"]) for _ in range(2)]
        quantifier, arrow, word = rng.choice([("exists", "and", "or"), ("forall", "->", "and")])
        options = f"({name} = {ends[0]} or {name} = {ends[1]})"
        formula = f"{quantifier} {name}: {options} {arrow} ({_moved(formula, name, 'y')})"
        reference = f" {word} ".join(f"({_moved(reference, end, 'y')})" for end in ends)
        other = rng.choice(["", "", f" or {threshold(rng)}", f" and {threshold(rng)}"])
        formula, reference = f"({formula}){other}", f"({reference}){other}"
    return file(rng, formula), reference


def own_budgets(rng):
    """y cannot move, and sets how far x can."""
    weight, budget = rng.choice(["1", "1", "y", "exp(y)", "y^2"]), rng.choice(["y", "1", "y - 1", "x", "-y"])
    u, rest = rng.choice(["a", "a^2", "1", "a*y"]), bilinear(rng, ["y"], 2)
    op, limit = rng.choice([">=", ">"]), f"{weight}*abs(x' - x) <= {budget}"
    reference = f"{weight} > 0 and {budget} >= 0 and {u}*x + abs({u})*({budget})/{weight} + {rest} {op} 0"
    domain = " where y > 0" if weight in ("y", "y^2") else ""
    text = f"input x, y{domain}\nparam a, b, c, d\nhypothesis: {u}*x + {rest} {op} 0\n"
    return f"{text}neighborhood: y' = y and {limit}\n", reference


def square_moves(rng):
    """A slab or a halfplane, which a square of moves widens by the ℓ_1 norm of its weights."""
    u, v = (rng.choice(["a", "b", "a^2", small(rng)]) for _ in range(2))
    low, high = (rng.choice(["c", "d", "-c", small(rng)]) for _ in range(2))
    radius = rng.choice(["1", "1", "abs(y)", "max(x, 0)"])
    reach, t = f"{radius}*(abs({u}) + abs({v}))", f"{u}*x + {v}*y"
    goal, reference = rng.choice(
        [
            (f"{low} <= {t} <= {high}", f"{low} <= {high} and {low} - {reach} <= {t} <= {high} + {reach}"),
            (f"{t} = {low}", f"abs({t} - {low}) <= {reach}"),
            (f"{t} > {low}", f"{t} + {reach} > {low}"),
            (f"{t} >= {low}", f"{t} + {reach} >= {low}"),
        ]
    )
    return (
        f"{file(rng, goal, plain=True)}neighborhood: max(abs(x' - x), abs(y' - y)) <= {radius}\n",
        reference,
    )


def round_moves(rng):
    """A disk, its outside or a ring, against moves in a disk."""
    centre = rng.choice([("a", "b"), ("0", "0"), ("a", "1")])
    square = f"((x - {centre[0]})^2 + (y - {centre[1]})^2)"
    low, high = rng.choice(
        [("0", "abs(c)"), ("abs(c)", "abs(d)"), ("c^2", "c^2"), ("abs(c)", "100"), ("1", "2")]
    )
    goal = rng.choice([f"({low})^2 <= {square} <= ({high})^2", f"{low} <= sqrt({square}) <= {high}"])
    reference = f"{low} <= {high} and {low} - 1/2 <= sqrt({square}) <= {high} + 1/2"
    moves = rng.choice(["(x' - x)^2 + (y' - y)^2 <= 1/4", "norm([x' - x, y' - y], 2) <= 1/2"])
    return f"{file(rng, goal, plain=True)}neighborhood: {moves}\n", reference


def moved_cones(rng):
    """A quadrant or a halfplane through 0, against moves in a disk that need not hold the point."""
    shift, op = rng.choice(["0", "0", "1", "2"]), rng.choice([">", ">", ">="])
    goal, reference = rng.choice(
        [
            ("x >= a and y >= b", f"relu(a - x - {shift})^2 + relu(b - y)^2 <= 1"),
            (f"a*x + b*y {op} 0", f"a*(x + {shift}) + b*y + sqrt(a^2 + b^2) {op} 0"),
        ]
    )
    return f"{file(rng, goal, plain=True)}neighborhood: (x' - x - {shift})^2 + (y' - y)^2 <= 1\n", reference


def line_moves(rng):
    """Intervals and rays, against moves between two ends that need not rise, or be in order."""
    low, high = (rng.choice(["x - 1", "x", "x + 1", "2*x", "x/2", "-x", "-1", "2", "x^2"]) for _ in range(2))
    parts = [
        rng.choice([(p, q), (p, q), (p, p), (p, f"{p} + 1"), (p, "1000"), ("-1000", q)])
        for p, q in [("a", "b"), ("c", "d")][: rng.randint(1, 2)]
    ]
    goal = " or ".join(f"{p} <= z <= {q}" for p, q in parts).replace("-1000 <= ", "").replace(" <= 1000", "")
    reference = " or ".join(f"max({p}, {low}) <= min({q}, {high})" for p, q in parts)
    reference = reference.replace("-1000", low).replace("1000", high)
    return file(rng, f"exists z: {low} <= z <= {high} and ({goal})", plain=True), reference


def nested_moves(rng):
    reach, centre = term_of(rng, INPUTS), bilinear(rng, PARAMETERS)
    goal = f"exists z: z <= {reach} and (z - ({centre}))^2 <= c^2"
    return file(rng, goal, plain=True), f"{centre} - abs(c) <= {reach}"


def hull(rng):
    """A segment, a parallelogram or a triangle. Degenerate ones give the reference no new labeling."""
    if rng.random() < 0.3:
        segment = "exists t: 0 <= t <= 1 and x = a + t*c and y = b + t*d"
        return file(rng, segment), "0 <= (x - a)/c <= 1 and (y - b)*c = (x - a)*d"
    limits, inside = rng.choice([("s <= 1 and t <= 1", "S <= 1 and T <= 1"), ("s + t <= 1", "S + T <= 1")])
    reference = f"S >= 0 and T >= 0 and {inside}".replace("S", "(x - a)/c").replace(
        "T", "((y - b)/d - (x - a)/c)"
    )
    return file(
        rng, f"exists s, t: s >= 0 and t >= 0 and {limits} and x = a + s*c and y = b + (s + t)*d"
    ), reference


def combined(rng, tests):
    formula, *others = tests
    for test in others:
        formula = f"({formula}) {rng.choice(['and', 'or', '<->'])} ({test})"
    return formula


def against_a_level(rng):
    """A curve in x against y, or a sum of such curves against 0."""
    units = ["a*exp(b*x)", "c*exp(d*x)", "c*sigmoid(a*x + b)", "d*tanh(x - a)", "relu(a*x + b)", "abs(x - c)"]
    units += ["c*exp(-(x - a)^2)", "d*exp(-(x - b)^2)", "exp(a*x)", "-exp(d*x)", "a*x", "c", "-log(x - a)"]
    units += ["min((x - a)^2, (x - b)^2)", "max(a*x, b, c*x + d)", "x*exp(a*x)", "a^2*sigmoid(b*x)"]
    curve = " + ".join(rng.sample(units, rng.randint(1, 3)))
    return f"{curve} {rng.choice(COMPARISONS)} {rng.choice(['y', 'y', 'x*y', '1/2', '0'])}"


def one_parameter(rng):
    s = rng.choice(["a", "a", "1/a", "log(a)", "(a*b + 1)", "sqrt(a)", "exp(a - b)"])
    scores = [f"{term_of(rng, INPUTS)}*{s} + {term_of(rng, INPUTS)}" for _ in range(3)]
    first, second, third = (f"({score})" for score in scores)
    return rng.choice(
        [
            f"{first} {rng.choice(COMPARISONS)} 0",
            f"{first}*{second} {rng.choice(COMPARISONS)} y",
            f"exp(x*{s}) + exp(y*{s}) + exp(-{s}) {rng.choice(COMPARISONS)} {term_of(rng, INPUTS)}",
            f"(if {first} >= max({second}, {third}) then x else if {second} > {third} then y else -x) > 0",
            combined(rng, [f"{score} {rng.choice(INEQUALITIES)} 0" for score in scores]),
        ]
    )


def winners(rng):
    """The order of three lines along x."""
    lines = [f"{rng.choice(['a', 'b', '1', '-1', '0'])}*x + {rng.choice(['c', 'd', '0'])}" for _ in range(3)]
    tests = [f"{lines[i - 1]} {rng.choice(INEQUALITIES)} {lines[i]}" for i in range(3)]
    return combined(rng, [*tests, rng.choice(tests)])


def swept(rng):
    points = [(term_of(rng, INPUTS), term_of(rng, INPUTS)) for _ in range(2)]
    relation, offsets = rng.choice(INEQUALITIES), ["c", "c", "c", "2*c", "-c", "d", "0"]
    tests = [f"a*{u} + b*{v} + {rng.choice(offsets)} {relation} 0" for u, v in points]
    return rng.choice([" and ", " or "]).join(tests)


def lines(rng):
    return " or ".join(
        f"{bilinear(rng, terms=2)} = {rng.choice(['0', 'y', 'c'])}" for _ in range(rng.randint(1, 2))
    )


def fixed_polygon(rng):
    sides = rng.sample([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, -1), (1, -1)], rng.randint(3, 5))
    sizes = ["c", "c", "c", "c", "2*c", "0", "1", "d"]
    return " and ".join(
        f"{u}*(x - a) + {v}*(y - b) {rng.choice(['<=', '<'])} {rng.choice(sizes)}" for u, v in sides
    )


def labelled(rng):
    """The mistakes of a classifier of x, which may move by 1, for a label y."""
    u, v = rng.choice(["a", "a^2", "1", "(a + b)"]), rng.choice(["b", "c", "0", "c^2"])
    low, high = rng.choice([(-1, 1), (-1, 1), (0, 1), (1, 2)])
    loss = rng.choice(
        ["y*S <= 0", "y*S < 0", "sign(S) != y", "(S >= 0) <-> (y = 1)", "y*S >= d", "S*y^2 > c"]
    )
    if rng.random() < 0.3:
        loss = f"({loss}) {rng.choice(['and', 'or'])} {switch(rng)}"
    head = f"input x, y where y in {{{low}, {high}}}\nparam a, b, c, d\nhypothesis: "
    at = [loss.replace("S", f"({u}*(x + {step}) + {v})") for step in (0, -1, 1)]
    if rng.random() < 0.3:
        return f"{head}{at[0]}\n", None
    return f"{head}{at[0]}\nneighborhood: abs(x' - x) <= 1 and y' = y\n", " or ".join(
        f"({end})" for end in at
    )


def listed_products(rng):
    factors = [
        "(a*x + (1 - x)*b)",
        "c^y",
        "(1 + d*y)",
        "exp(a*x*y)",
        "(a + x)",
        "b",
        "abs(y - d)",
        "1/(c + y)",
    ]
    left, right = ("*".join(rng.sample(factors, 2)) for _ in range(2))
    domain = rng.choice(["a > 0 and b > 0 and c > 0 and d > 0"] * 2 + ["a >= 0 and b > 0 and c > 0", "c > 0"])
    test = rng.choice([f"{left} >= {right}", f"{left}/({left} + {right}) > 1/2", f"{left} = {right}"])
    inputs = "x, y where x in {0, 1} and y in {0, 1, 2}"
    return f"input {inputs}\nparam a, b, c, d where {domain}\nhypothesis: {test}\n", None


def sparse(rng):
    count = " + ".join(f"(if {name} != 0 then 1 else 0)" for name in "abc")
    domains = ["a*b = 0", "a*b = 0 and b*c = 0 and a*c = 0", "a = 0 or b = 0 and c = 0", f"{count} <= 1"]
    domains += [
        f"{count} = 2",
        "a*b*c = 0 and a >= 0",
        "a + b = c",
        "a = b*c and d = 1",
        "a^2 = 1 and b = 2*a",
    ]
    test = f"a*x + b*y + c*{rng.choice(['1', 'x*y'])} {rng.choice(COMPARISONS)} {rng.choice(['0', '1', 'd'])}"
    return f"input x, y\nparam a, b, c, d where {rng.choice(domains)}\nhypothesis: {test}\n", None


def open_moves(rng):
    """A halfplane under moves without end, in a box that depends on the row, or along a segment."""
    u, v, w = (rng.choice([name, name, f"{name}^2", small(rng)]) for name in "abc")
    relation = rng.choice([">=", ">"])

    def at(*points):
        return " or ".join(f"{u}*({x}) + {v}*({y}) + {w} {relation} 0" for x, y in points)

    moves, reference = rng.choice(
        [
            ("x' >= x and y' = y", f"{u} > 0 or {at('xy')}"),
            ("x' <= x and y' >= y", f"{u} < 0 or {v} > 0 or {at('xy')}"),
            ("abs(x' - x + y' - y) <= 1", f"{u} != {v} or {at(('x + 1', 'y'), ('x - 1', 'y'))}"),
            ("x' - x >= y' - y and y' >= y", f"{u} > 0 or {u} + {v} > 0 or {at('xy')}"),
            ("0 <= x' <= x and y' = y", f"x >= 0 and ({at('xy', '0y')})"),
            ("y <= x' <= x and y' = y", f"x >= y and ({at('xy', 'yy')})"),
            ("exists t: 0 <= t <= 1 and x' = x + t*y and y' = y + t*x^2", at("xy", ("x + y", "y + x^2"))),
        ]
    )
    return f"{file(rng, at('xy'), plain=True)}neighborhood: {moves}\n", reference


def moved_bodies(rng):
    """A disk or a diamond under a box of moves, which is reached if the nearest move is in it."""
    body = rng.choice(["U^2 + V^2 <= c", "U^2 + 4*V^2 < c^2", "U + V <= c", "U + V <= 1", "U + d^2*V <= c"])
    radius = rng.choice(["1", "1", "1", "abs(y)"])
    goal = body.replace("U", "abs(x - a)").replace("V", "abs(y - b)")
    reference = body.replace("U", f"relu(abs(x - a) - {radius})").replace("V", "relu(abs(y - b) - 1/2)")
    moves = f"abs(x' - x) <= {radius} and abs(y' - y) <= 1/2"
    return f"{file(rng, goal, plain=True)}neighborhood: {moves}\n", reference


def _activation(rng, z):
    """A function of z that is monotone, or just fails to be."""
    k, j = (rng.choice(["1", "1", "2", "1/2", "-1", "0", "y", "y^2"]) for _ in range(2))
    shapes = [
        "max(Z, K*Z/4)",
        "(if Z > 0 then K*Z else exp(Z) - 1)",
        "(if Z > 1 then Z + K else J*Z)",
        "relu(1 - K*Z)^2",
        "Z/(K + abs(Z))",
        "(Z + K*tanh(J*Z))",
        "(K*abs(Z) + J*Z)",
        "(Z - K)^2",
        "(Z^3 + K*Z)",
        "(relu(Z) + K*relu(Z - 1) + J*min(Z, 0))",
        "(K*(if Z >= 0 then 1 else J) + (if Z > 1 then 1 else 0))",
        "(K*log(sigmoid(Z)) + J*log(1 - sigmoid(Z)))",
        "(Z + K/Z)",
        "(abs(Z) + K*abs(Z - 1))",
        "(sigmoid(Z) + K*sigmoid(J*Z + x))",
        "Z*log(K*Z)",
    ]
    return rng.choice(shapes).replace("K", f"({k})").replace("J", f"({j})").replace("Z", f"({z})")


def one_score(rng):
    score = rng.choice(["a*x", "a*x", "x + a", "a*x + b", "x + log(a)", "x/a", "a^2*x + y"])
    return f"{_activation(rng, score)} {rng.choice(COMPARISONS)} {rng.choice(['y', 'y', '1', 'x*y'])}"


def moved_score(rng):
    """A function of a score against y, where x has three moves, and y may have two."""
    test = f"{_activation(rng, rng.choice(['a*X', 'X + a', 'a*X + b']))} {rng.choice(INEQUALITIES)} y"
    levels = rng.choice([["y"], ["y"], ["y", "-y"]])
    moves = "x' - x in {-1, 0, 1} and (" + " or ".join(f"y' = {level}" for level in levels) + ")"
    reached = (
        test.replace("y", f"({level})").replace("X", f"(x + {step})")
        for step in (-1, 0, 1)
        for level in levels
    )
    text = f"{file(rng, test.replace('X', 'x'), plain=True)}neighborhood: {moves}\n"
    return text, " or ".join(f"({each})" for each in reached)


def quotient_curve(rng):
    """A quotient of curves in x against the level y, whose divisor may change its sign."""
    top = rng.choice(["a", "a*exp(b*x)", "a*x + b", "a*x^2", "exp(a*x) + b"])
    bottom = rng.choice(["1 + exp(c*x + d)", "c^2 + x^2 + 1", "c + x", "-exp(c*x) - d^2", "exp(c*x) + d"])
    return f"({top})/({bottom}) {rng.choice(INEQUALITIES)} y"


def sloped(rng):
    """A curve in x whose derivative is simpler, or which is monotone for some signs of its weights."""
    u, v = (rng.choice([name, f"{name}^2", f"(-{name}^2)", "1"]) for name in "ab")
    terms = ["exp(-(x - c)^2)", "exp(-(x - d)^2)", "log(x)", "x*log(x)", "softplus(x - c)", "erf(x - d)", "x"]
    terms += ["atan(x)", "1/(x - c)", "log(1 + x^2)", "relu(x - c)", "(if x > d then 1 else 0)", "x^3"]
    first, second = rng.sample(terms, 2)
    return f"{u}*{first} + {v}*{second} {rng.choice(COMPARISONS)} {rng.choice(['c', 'd', '1', '0'])}"


def logarithms(rng):
    inner = rng.choice(
        ["x/a", "x*a", "a/x", "x^2*a", "sqrt(x*a)", "x^a*b", "exp(x)*a", "abs(x)/a^2", "x + a"]
    )
    weight = rng.choice(["x", "y", "b", "1"])
    return f"{weight}*log({inner}) + {bilinear(rng, terms=1)} {rng.choice(COMPARISONS)} 0"


def orthants_by_label(rng):
    """A different conjunction of thresholds, or its opposite, on each side of a test of y."""

    slope = rng.choice(["", "", "", "y*", "x*"])

    def side():
        tests = [
            f"{rng.choice(['x', 'x', 'y', 'x*y'])} + {small(rng)} {rng.choice(relations)} {slope}{name}"
            for name, relations in (("a", [">=", ">", ">=", "<"]), ("b", ["<=", "<", "<=", ">"]))
            if name == "a" or rng.random() < 0.8
        ]
        tests += [rng.choice(["a <= b", "a < b", "a + 1 <= b", "a >= b", "c > 0"])] * (rng.random() < 0.4)
        return f"{rng.choice(['', 'not '])}({' and '.join(tests)})"

    return f"if y {rng.choice(COMPARISONS)} 0 then {side()} else {side()}"


def boxes_that_meet(rng):
    """An interval of x, and perhaps a ray of y, under moves within ends that depend on the row."""
    low, high = rng.choice([("x - 1", "x + 1"), ("x", "x + y"), ("0", "x"), ("-abs(y)", "x^2")])
    below, above = (rng.choice(["<=", "<"]) for _ in range(2))
    left, right = rng.choice([("a", "b"), ("a", "a + 1"), ("a - b", "a + b"), ("a", "b + y")])
    ray = rng.choice(["true", "true", "y >= c", "y < a"])
    order = "<=" if below == above == "<=" else "<"
    reference = (
        f"{low} <= {high} and {left} {below} {high} and {low} {above} {right} and {left} {order} {right}"
    )
    text = file(rng, f"{left} {below} x {above} {right} and {ray}", plain=True)
    return f"{text}neighborhood: {low} <= x' <= {high} and y' = y\n", f"{reference} and {ray}"


def listed_moves(rng):
    """A halfplane, where each coordinate moves to one of a few values."""
    domain = rng.choice(["true", "X >= 0 and Y >= 0", "X in {0, 1} and Y in {0, 1}", "X in {-1, 0, 2}"])
    options = [rng.sample([name, "0", "1", f"-{name}", f"{name} + 1", "x*y"], 2) for name in "xy"]
    limit = rng.choice(["true", "true", "X >= x", "Y <= y", "X != 1", "X + Y <= 1"])
    test = f"{rng.choice(['a', 'a^2', 'a*y'])}*X + b*Y {rng.choice(['>=', '>'])} {rng.choice(['c', '1'])}"

    def at(formula, x, y):
        return formula.replace("X", f"({x})").replace("Y", f"({y})")

    choices = " and ".join("(" + " or ".join(f"{v} = {e}" for e in es) + ")" for v, es in zip("XY", options))
    allowed = f"{domain} and {limit} and {test}"
    block = f"exists s, t: {at(f'{choices} and {allowed}', 's', 't')}"
    reference = " or ".join(f"({at(allowed, x, y)})" for x in options[0] for y in options[1])
    return f"input x, y where {at(domain, 'x', 'y')}\nparam a, b, c, d\nhypothesis: {block}\n", reference


def images(rng):
    """A line or an ellipse as an image, or the image of another conic. References hold the regular ones."""
    if rng.random() < 0.5:
        p, q = rng.choice([("0", "0"), ("a", "b"), ("1", "0"), ("0", "a^2")])
        return file(rng, f"exists t: x = {p} + t*c and y = {q} + t*d"), f"(x - {p})/c*d = y - {q}"
    shape = rng.choice(
        ["S^2 + T^2 <= 1", "S^2 + S*T + T^2 < 2", "S^2 - T^2 <= 1", "S^2 + T^2 >= 1", "S^2 <= T"]
    )
    block = f"exists s, t: {shape.lower()} and x = a + s*c and y = b + (s + t)*d"
    return file(rng, block), shape.replace("S", "((x - a)/c)").replace("T", "((y - b)/d - (x - a)/c)")


FAMILIES = {
    **{
        make.__name__: plain(make)
        for make in (
            one_cut,
            several_cuts,
            thresholds,
            switched,
            box,
            polygon,
            on_the_line,
            neuron,
            ball,
            points,
            curve,
            cone,
            anything,
            against_a_level,
            one_parameter,
            winners,
            swept,
            lines,
            fixed_polygon,
            one_score,
            quotient_curve,
            sloped,
            logarithms,
            orthants_by_label,
        )
    },
    **{
        make.__name__: make
        for make in (
            finite_moves,
            nested_blocks,
            own_budgets,
            square_moves,
            round_moves,
            moved_cones,
            line_moves,
            nested_moves,
            hull,
            labelled,
            listed_products,
            sparse,
            open_moves,
            moved_bodies,
            moved_score,
            boxes_that_meet,
            listed_moves,
            images,
        )
    },
}
