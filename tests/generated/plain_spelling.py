"""A drawn class without `loss:`, `value:` or the functions for classifiers, for the oracle.

Each function is defined anew from the manual, and in another way than the language does it. A `def` cannot
ask for a length, so the grammar puts the size of the argument after the name, as in `argmax_3`.
"""

import re
from dataclasses import replace

import definable
from definable.syntax import build
from definable.syntax.walk import substitute

_SIZED = re.compile(r"\b(sign|softmax|argmax|argmin|transpose)_[1-3d]+\b")
_OF_VECTORS = """
def softmax_N(v) = [1/sum(exp(v[j] - v[i]) for j in 1..N) for i in 1..N]
def argmax_N(v) = min((if v[i] = max(v) then i else N + 1) for i in 1..N)/has_value(sum(v))
def argmin_N(v) = argmax_N(-v)
def transpose_Nd(v) = [[v[i, j] for i in 1..N] for j in 1..d]
"""
_DEFINITIONS = """
def has_value(u) = if u >= 0 or u < 0 then 1 else 0
def sign_1(u) = if u = 0 then 0 else u/abs(u)
def sign_d(v) = [sign_1(v[i]) for i in 1..d]
""" + "".join(_OF_VECTORS.replace("N", size) for size in "3d")


def as_users_write(text):
    return _SIZED.sub(r"\1", text)


def plain_definition(text, moves):
    """The text has `const d` on its first line, and each statement on a line of its own."""
    first, rest = text.split("\n", 1)
    rest = re.sub(r"(?m)^loss:", "hypothesis:", rest)
    rest, is_value = re.subn(r"(?m)^value: (.*)", r"param level\nhypothesis: level < (\1)", rest)
    family = definable.parse(first + _DEFINITIONS + rest)
    definition = (family if moves is None else family.under(moves)).definition
    return _with_level_as_input(definition) if is_value else definition


def _with_level_as_input(definition):
    """As a parameter, the level was out of the reach of the moves."""
    *parameters, level = definition.parameter_declarations
    inputs = (*definition.input_declarations, level)
    wider = replace(definition, input_declarations=inputs, parameter_declarations=tuple(parameters))
    stays = build.eq(wider.moved[-1], wider.inputs[-1])
    return replace(
        wider,
        hypothesis=substitute(definition.hypothesis, {definition.parameters[-1]: wider.inputs[-1]}),
        neighborhood=definition.neighborhood and build.and_(definition.neighborhood, stays),
    )
