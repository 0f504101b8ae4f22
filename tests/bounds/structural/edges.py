"""For each side condition, a class just outside it, with the size of a set that it shatters.

Each name says which condition the class breaks. A rule that did not check it would go below that size.
"""


def _class(hypothesis, inputs="x", parameters="a, b, c, d", moves=None):
    text = f"input {inputs}\nparam {parameters}\nhypothesis: {hypothesis}\n"
    return f"{text}neighborhood: {moves}\n" if moves else text


PLANE = "x, y"
DISK = "(x' - x)^2 + (y' - y)^2 <= 1"

EDGES = {
    "linear: a trivial case without P in the rows": (2, _class("b > 0 or a*x >= 1")),
    "linear: P ≥ 0, but a case is false": (2, _class("c > 0 and a*x + b^2 >= 0")),
    "linear: P < 0, but a case is true": (2, _class("c > 0 or a*x - b^2 - 1 >= 0")),
    "linear: P ≤ 0 is not P < 0": (2, _class("a*x - b^2 >= 0")),
    "linear: a weak sign is not a strict one": (2, _class("a^2*x + b*y >= 0", PLANE)),
    "linear: the cases differ in the sign": (2, _class("if c > 0 then x >= a else x <= a")),
    "linear: a relation ties the signed term": (2, _class("a^2*x + b^2*y + c >= 0", "x, y where x + y = 1")),
    "linear: the signed sum holds the constant": (
        3,
        _class("a*x + b*y + c >= 0", PLANE, "a, b, c where a + b + c >= 0 or a < 0"),
    ),
    "linear: p + q can be negative": (2, _class("a*x >= b and a*x <= c")),
    "linear: a system that is not homogeneous": (3, _class("c > 0 or y = a*x + b", PLANE)),
    "linear: a strict sign, and a trivial case": (2, _class("c > 0 and exp(a)*x + b*y >= 0", PLANE)),
    "linear: a relation ties P": (2, _class("a*x + b*y + c^2 >= 0", "x, y where x + y = 1")),
    "linear: a signed sum that holds P": (
        2,
        _class("c > 0 and a*x + b >= 0", "x", "a, b, c where a + b >= 0"),
    ),
    "linear: a combination that is only weakly negative": (2, _class("(a + 1)*x - a - b^2 - 1 >= 0")),
    "line: an equation holds at points": (2, _class("x^2 + a*x + b = 0")),
    "line: Descartes needs a positive input": (2, _class("a*x^3 >= b*x")),
    "line: a quotient has a pole": (3, _class("1/(x - a) >= b")),
    "line: Descartes in a conjunction": (3, _class("a*x^3 >= b*x and x >= c")),
    "line: three ReLUs": (
        5,
        _class("a*relu(x - p) + b*relu(x - q) + c*relu(r - x) + d >= 0", "x", "a, b, c, d, p, q, r"),
    ),
    "line: a break beneath a break": (5, _class("d*abs(abs(x - a) - b) >= c")),
    "line: a polynomial before an exponential": (3, _class("(a*x + b)*exp(c*x) >= d")),
    "chains: a slope of either sign": (2, _class("a*x >= 1 or b > 0")),
    "chains: one threshold, two directions": (2, _class("x >= a and y <= a", PLANE)),
    "chains: two points with two values": (2, _class("a*x + b >= 0", "x where x in {0, 1}")),
    "polytope: an equation that can vanish": (3, _class("a*x + b*y = c", PLANE)),
    "polytope: open cones and a true case": (3, _class("c > 0 or a*x + b*y > 0", PLANE)),
    "homothets: p < 1": (4, _class("abs(x - a)^(1/2) + abs(y - b)^(1/2) <= c", PLANE)),
    "homothets: a free weight": (4, _class("abs(x - a) + d*abs(y - b) <= c", PLANE)),
    "homothets: a real power below 1": (4, _class("abs(x - a)^(2/3) + abs(y - b)^(2/3) <= c", PLANE)),
    "homothets: a free scale": (4, _class("abs(d*x - a) + abs(y - b) <= c", PLANE)),
    "homothets: a free scale in a power": (4, _class("abs(d*x - a)^(3/2) + abs(y - b)^(3/2) <= c", PLANE)),
    "few points: a factor that can vanish": (2, _class("a*x = b")),
    "few points: a feature left free": (2, _class("x = a or y = a", PLANE)),
    "regions: a true case reaches across": (1, _class("a > 0 or (x > 0 and x*b^2 < 0)")),
    "regions: a trivial case on both sides": (
        1,
        _class("c > 0 or (if x > 0 then exp(a)*y >= 0 else exp(a)*(x + 1) >= 0)", PLANE),
    ),
    "peeling: a factor of either sign": (2, _class("a*tanh(x + b) >= c")),
    "peeling: the rest has an input": (3, _class("tanh(a*x + b) >= c*x")),
    "peeling: a sign that can be 0": (2, _class("atan(a*x) >= b^2")),
    "peeling: options that move apart": (3, _class("c*max(x - a, b - x) >= d")),
    "peeling: an equation that can vanish": (2, _class("a*tanh(x + b) = c")),
    "peeling: an equation on a flat stretch": (2, _class("floor(x - a) = 1")),
    "peeling: a function of either sign": (2, _class("a*tanh(x + b) >= 1")),
    "moves: a radius of either sign": (2, _class("a*x + b >= 0", PLANE, moves="x' = x + y and y' = y")),
    "moves: a slab, and moves with a gap": (
        3,
        _class("a <= x + y <= b", PLANE, moves="y' = y and (x' - x)*(x' - x - 3) = 0"),
    ),
    "moves: a disk, and moves on a circle": (
        3,
        _class("(x - a)^2 + (y - b)^2 <= c", PLANE, moves=DISK.replace("<=", "=")),
    ),
    "moves: the goal reads an input that stays": (
        2,
        _class("exists z: z <= x and z >= a and y >= b", PLANE),
    ),
    "moves: an end that falls": (
        2,
        _class("x >= a and x <= a + 1", moves="x - y^2 <= x' <= x and y' = y", inputs=PLANE),
    ),
    "moves: staying put is forbidden": (2, _class("exists z: z = 1 and a*x + b*z >= 0")),
    "moves: points that cannot move": (2, _class("(exists z: x - 1 <= z <= x and 0 <= z <= a) or x <= b")),
    "moves: nested, but the goal reads an input": (2, _class("exists z: z <= x and z = a + b*y", PLANE)),
    "hulls: weights that hold a line": (2, _class("exists t: x = a + t*c and y = b + t*d", PLANE)),
    "equal widths: widths that differ": (4, _class("a <= x <= a + c and b <= y <= b + d", PLANE)),
    "equal widths: ratios that vary": (4, _class("a <= x <= a + c and b <= y <= b + 1/c", PLANE)),
    "equal widths: slopes that differ": (4, _class("abs(x - a)*c^2 <= 1 and abs(y - b)*d^2 <= 1", PLANE)),
    "equal widths: equal discriminants": (
        4,
        _class("c*(x - a)^2 <= d and d*(y - b)^2 <= c", PLANE, "a, b, c, d where c > 0 and d > 0"),
    ),
    "logarithms: a side of either sign": (3, _class("y >= a*exp(b*x) + c", PLANE)),
    "logarithms: a factor of either sign": (3, _class("y*c >= a*exp(b*x)", PLANE)),
    "tangents: a norm of other weights": (3, _class("a*x + b*y >= sqrt(a^2 + c^2)*sqrt(b^2)", PLANE)),
    "moved cone: a free threshold": (3, _class("a*x + b*y > c", PLANE, moves=DISK)),
    "one score: a term that can be undefined": (2, _class("x*log(a) >= 0")),
    "one score: a second one": (3, _class("x*a + y*b >= c", PLANE)),
    "one score: a term read twice": (2, _class("x*a + y*a^2 >= 1", PLANE)),
    "walks: independent cuts": (3, _class("(x >= a) <-> ((y >= a) <-> (z >= a))", "x, y, z")),
    "differences: a curve that is not always defined": (2, _class("-log(x - a) >= y", PLANE)),
    "differences: a level that a parameter scales": (3, _class("a*x + b >= c*y", PLANE)),
    "differences: two levels": (2, _class("x + a >= y and x - a >= -y", PLANE)),
    "exponentials: widths that differ": (3, _class("a*exp(-(x - b)^2) + c*exp(-2*(x - d)^2) >= 0")),
    "exponentials: weights of either sign": (3, _class("a*exp(b*x) + c*exp(d*x) >= 1")),
    "sweep: an offset for each point": (6, _class("c <= a*x + b*y and a*z + b*t <= d", "x, y, z, t")),
    "zero sets: the function 0": (3, _class("a*x + b*y + c = 0", PLANE)),
    "zero sets: a case that is true": (3, _class("y = a*x + b or c > 0", PLANE)),
    "homothets: two sizes": (
        4,
        _class("abs(x - a) <= c and abs(y - b) <= d and x + y <= a + b + c + d", PLANE),
    ),
    "moved homothets: moves that are not convex": (
        4,
        _class("(x - a)^2 + (y - b)^2 <= c", PLANE, moves="(x' = x or x' = x + 9) and y' = y"),
    ),
    "corners: moves with a gap in the goal": (3, _class("a*x^2 + b*x + c >= 0", moves="x <= x' <= x + 1")),
    "endless moves: a ray that ends": (
        3,
        _class("a*x + b*y >= c", PLANE, moves="0 <= x' - x <= 9 and y' = y"),
    ),
    "listed inputs: a constant case does not flip": (
        2,
        _class("b > 0 or (x >= a <-> y = 1)", "x, y where y in {0, 1}"),
    ),
    "supports: a product that need not vanish": (
        2,
        _class("a*x + b*y > 0", PLANE, "a, b, c where a*b*c = 0"),
    ),
    "one score: a function that turns": (2, _class("max(x + a, -(x + a)/2) >= y", PLANE)),
    "one score: a function of its size": (2, _class("abs(x + a)^3 + abs(x + a) >= y", PLANE)),
    "one score: a jump the other way": (2, _class("(if x + a > 0 then x + a - 2 else x + a) >= y", PLANE)),
    "one score: a score that can be undefined": (2, _class("max(x*log(a), x*log(a)/2) >= 0")),
    "one score: a level that moves": (
        2,
        _class("y*max(x + a, (x + a)/2) >= 1", "x, y where y in {-1, 1}", moves="x' = x and y' in {-1, 1}"),
    ),
    "slopes: a pole": (3, _class("softplus(x) - a^2/(x - b) >= c")),
    "slopes: a domain in two parts": (2, _class("a^2*x^3 - 1/x + tanh(x) >= b", "x where x != 0")),
    "logarithms: factors of either sign": (2, _class("y*log(x*a) + log(x*b) >= 0", PLANE)),
    "orthants: a term that faces both ways": (2, _class("if y > 0 then a <= x <= a + 1 else x >= a", PLANE)),
    "orthants: a switch on one side only": (2, _class("if y > 0 then x >= a and b > 0 else x <= a", PLANE)),
    "orthants: a constant labeling": (2, _class("b > 0 or (if y > 0 then x >= a else x <= a)", PLANE)),
    "equal widths: a fixed width on two points": (2, _class("a <= x <= a + 1")),
    "boxes that meet: moves with a gap": (3, _class("a <= x <= b", moves="x' = x or x' = x + 3")),
    "corners: lists that are tied together": (
        3,
        _class(
            "a*x + b*y >= c",
            "x, y where x >= 0 and y >= 0",
            moves="(x' = x or x' = 0) and (y' = y or y' = 0) and x' + y' >= (x + y)/2",
        ),
    ),
    "differences: a divisor of either sign": (4, _class("a >= y*(d*exp(b*x) + c)", PLANE)),
    "pieces: a ReLU beside an absolute value": (4, _class("a*relu(x - b) + c*abs(x) + d >= 0")),
    "linear: a negative combination, but a case is true": (
        2,
        _class("c > 0 or (a - 1)*x - a - b^2 >= 0"),
    ),
    "images: a flat with an offset": (2, _class("exists t: x = 1 + a*t + b and y = c*t", PLANE)),
    "images: the outside of a disk": (
        4,
        _class("exists s, t: s^2 + t^2 >= 1 and x = a + c*s and y = b + d*t", PLANE),
    ),
}
