"""The numbered statements of the theory pages. A reason cites one, and `teach.theory` reads its text.

Results store these rows, so a number is never given to another statement.
"""

from __future__ import annotations

from typing import NamedTuple

KNOWN, ELEMENTARY, OWN = "known", "elementary", "this project's own"

PAGES = {
    "S": "structure.md",
    "G": "arguments.md",
    "R": "routes.md",
    "D": "reductions.md",
    "P": "samples.md",
    "M": "moves.md",
    "T": "trees.md",
    "A": "all-sizes.md",
    "L": "shattering.md",
    "E": "elimination.md",
}


class Numbered(NamedTuple):
    number: str
    title: str
    origin: str


BY_NUMBER: dict[str, Numbered] = {}


def _row(number: str, title: str, origin: str = OWN) -> Numbered:
    BY_NUMBER[number] = Numbered(number, title, origin)
    return BY_NUMBER[number]


EQUIVALENT = _row("S1", "Equivalent formulas", ELEMENTARY)
WIDER = _row("S2", "Wider classes", ELEMENTARY)
NORMAL_FORM = _row("S3", "Normal form", ELEMENTARY)
MONOTONE = _row("S4", "Monotone functions")
LOGARITHMS = _row("S5", "Logarithms of both sides", ELEMENTARY)
QUOTIENTS = _row("S6", "Quotients", ELEMENTARY)
CASES = _row("S7", "Cases", ELEMENTARY)
FIXED_LABELS = _row("S8", "Points with a fixed label", ELEMENTARY)
FIXED_BESIDE_CONSTANT = _row("S9", "Fixed labels beside a constant labeling", ELEMENTARY)
DUDLEY = _row("S10", "Dudley's bound", KNOWN)
COVER = _row("S11", "Cover's count", KNOWN)
ONE_SIGN = _row("S12", "One sign fixed")
OTHER_SIGNS = _row("S13", "Other fixed signs")
LINEAR_CUTS = _row("S14", "Several linear cuts", ELEMENTARY)
LINEAR_EQUATIONS = _row("S15", "Linear equations")
SLAB = _row("S16", "A slab is one cut")
ALTERNATIONS = _row("S17", "Alternations", ELEMENTARY)
ZEROS = _row("S18", "Zeros and changes", KNOWN)
PIECES = _row("S19", "Monotone pieces")
COMBINED_CHANGES = _row("S20", "Changes of a combination")
CHAINS = _row("S21", "Chains in a conjunction")
UNION_OF_CHAINS = _row("S22", "A union of chains")
TWO_VALUES = _row("S23", "Inputs with two values")
EQUAL_WIDTHS = _row("S24", "Equal widths")
POLYTOPES = _row("S25", "Polytopes in few features")
SAVED_FEATURE = _row("S26", "Saving a feature")
PLANE_CONES = _row("S27", "Cones in the plane")
HULLS = _row("S28", "Convex hulls")
TANGENTS = _row("S29", "Tangent halfspaces")
FEW_POINTS = _row("S30", "Few points", ELEMENTARY)
SUM_OF_CASES = _row("S31", "Sum over cases", ELEMENTARY)
TWO_SIDES = _row("S32", "Two sides of a fixed test", ELEMENTARY)
GLUED_CUTS = _row("S33", "One cut from two")
PRODUCT = _row("S34", "Product over parts", ELEMENTARY)
FINITE = _row("S35", "Finite classes", ELEMENTARY)
FINITELY_MANY_MOVES = _row("S36", "Finitely many moves")
NESTED_MOVES = _row("S37", "Nested sets under moves")
SHIFT = _row("S38", "Linear tests under moves")
MOVES_ON_A_LINE = _row("S39", "Moves on a line")
SHELLS = _row("S40", "Slabs, balls and shells")
ENDS = _row("S41", "Ends of an interval")
QUADRANTS = _row("S42", "Quadrants under convex moves")
OPEN_HALFSPACES = _row("S43", "Open halfspaces through 0")
DECISION = _row("S44", "Decision", KNOWN)
NAMED_COEFFICIENTS = _row("S45", "Coefficients as parameters", ELEMENTARY)
WHOLE_PARTS = _row("S46", "The whole part of a sum", ELEMENTARY)
INNER_BLOCKS = _row("S47", "Blocks within blocks")

NEW_CONSTANTS = _row("R1", "New parameters and constants", ELEMENTARY)
REGIONS = _row("R2", "Regions", KNOWN)
SIGN_PATTERNS = _row("R3", "Counting sign patterns", KNOWN)
STAGES = _row("R4", "Counting in stages", KNOWN)
COUNTED_ELIMINATION = _row("R5", "Counted elimination")
COLLINS = _row("R6", "Any quantifiers over the reals", KNOWN)
KHOVANSKII = _row("R7", "Khovanskii's bound", KNOWN)
PFAFFIAN_CUTS = _row("R8", "Pfaffian cuts")
PFAFFIAN_BLOCK = _row("R9", "A Pfaffian block")
PFAFFIAN_CHAINS = _row("R10", "The Pfaffian chain of a term", ELEMENTARY)

SAUER = _row("P1", "Growth and dimension", KNOWN)
GHOST_SAMPLE = _row("P2", "The ghost sample")
REALIZABLE = _row("P3", "Realizable samples")
AGNOSTIC = _row("P4", "Agnostic samples")
TRAINED = _row("P5", "The error of a trained model")
REAL_VALUES = _row("P6", "Real values")
NECESSARY = _row("P7", "Necessary sizes")

INTERPOLATION = _row("G1", "Listed inputs")
EXCHANGED_LABELS = _row("G2", "Exchanged labels")
SIGNED_COMBINATION = _row("G3", "A combination of fixed sign")
PARAMETER_WHERE = _row("G4", "The allowed parameters")
EXPONENTIAL_SUMS = _row("G5", "Sums of exponentials and sigmoids")
ONE_SCORE = _row("G6", "One score")
WALKS = _row("G7", "Possible outcomes")
DIFFERENCES = _row("G8", "Differences")
CONVEX_COPIES = _row("G9", "Convex sets in the plane")
SWEEP = _row("G10", "One halfplane against several points")
ZERO_SETS = _row("G11", "Zero sets")
ENDLESS_MOVES = _row("G12", "Moves without end")
CORNERS = _row("G13", "Corners")
BOX_MEETS_BOX = _row("G14", "A box that meets a box", ELEMENTARY)
ORTHANTS = _row("G15", "Orthants of parameters")
SLOPES = _row("G16", "Slopes", ELEMENTARY)
IMAGES = _row("G17", "Flats and ellipsoids as images")
SYMMETRY = _row("G18", "Interchangeable variables", ELEMENTARY)
ALL_POINTS = _row("G19", "All the points", ELEMENTARY)
CONDITIONS = _row("G20", "Polynomials between conditions")
POOLED_CUTS = _row("G21", "Pooled cuts", ELEMENTARY)
FOCI = _row("G22", "Two foci")
ZERO_OUTSIDE = _row("G23", "A zero outside the domain", ELEMENTARY)

DISCRETE_MOVES = _row("M1", "Discrete moves")
BEST_MOVES = _row("M2", "Best moves")
EDGES = _row("M3", "Edges")
TOUCHING = _row("M4", "Touching")
BOXED_BALL = _row("M5", "A Euclidean ball with intervals")
DIVERGENCE_BALL = _row("M6", "A Kullback–Leibler ball")
UNCROSSED = _row("M7", "Uncrossed moves")
TRUST_REGION = _row("M8", "Trust region")
GAINS = _row("M9", "Gains")
SPENDING = _row("M10", "Orders of spending")
CHOICES = _row("M11", "Counting choices")
SLICES = _row("M12", "Discrete columns and unions")
NO_CROSSING = _row("M13", "Moves that do not cross")
AVOIDED_VALUES = _row("M14", "Values that moves avoid", ELEMENTARY)

ONE_TREE = _row("T1", "One tree")
VOTES = _row("T2", "Votes")
TREE_IN_A_BOX = _row("T3", "One tree in a box")
ORDERS = _row("T4", "Orders")
BUDGETS = _row("T5", "Budgets")
READING_TREES = _row("T7", "Reading trees")
GAPS = _row("T6", "Missing values")

LISTED_PARAMETERS = _row("D1", "Listed parameters")
SCALES = _row("D2", "Scales")
EQUATIONS = _row("D3", "Equations")
MOVE_COORDINATES = _row("D4", "Coordinates of the move")
INPUT_COORDINATES = _row("D5", "Coordinates of the inputs")
HIDDEN_SCALES = _row("D6", "Hidden scales")
NEAREST_POINT = _row("D7", "Branches on k points")
TIGHT_SETS = _row("D8", "Tight sets")
JOINED_EXPONENTIALS = _row("D9", "Joined exponentials", ELEMENTARY)

SOLVED_GROWTH = _row("A1", "Solving for the dimension")
FIXED_MOVES = _row("A2", "Fixed moves")
SCALED_MOVES = _row("A3", "Scaled moves")
POLYHEDRAL_MOVES = _row("A4", "Polyhedral moves")
SEPARATE_MOVES = _row("A5", "Separate moves")
JOINED_GROWTH = _row("A6", "Products, cases and choices")
BALL_UNDER_A_BALL = _row("A7", "A ball under a ball")
RAYS = _row("A8", "A ray of a score")
SHARED_WEIGHTS = _row("A9", "Regions that share their weights")
CHANGES_FOR_ALL_SIZES = _row("A10", "Changes along a line")
CURVED_MOVES = _row("A11", "Curved moves")
STAGES_FOR_ALL_SIZES = _row("A12", "Stages for all sizes", ELEMENTARY)
SHARED_STEPS = _row("A13", "Shared steps")
SLABS = _row("A14", "A slab under convex moves")
COMPARED_VARIABLES = _row("A15", "Variables that are only compared")

RANK = _row("L1", "Independent features")
TRANSLATES = _row("L2", "Translated moves")
LOCAL = _row("L3", "Local shattering")
OWNERS = _row("L4", "Parameters with one owner")
EXACT_BOUNDARY = _row("L5", "Points on the boundary", ELEMENTARY)

ELIMINATION = _row("E1", "Steps of an elimination", ELEMENTARY)
