from dataclasses import replace

import pytest

import definable

# The title is markup in both HTML and LaTeX, and the names are in three scripts.
AWKWARD = r"""# <script>alert(1)</script> <img src=x> \input{nothing} \end{document} 50% & $x^2_a$ naïve 收入
input θ, monthly_income, 收入 where θ > 0
param α_1, доход, W[2, 2]
hypothesis: (if θ > 1 then exp(α_1*θ)/(1 + θ^2) else sqrt(monthly_income^2 + доход^2)) + θ^(1/3)
    >= sum(relu(W @ [θ, 收入])) or not (monthly_income/3 <= доход and abs(θ - 1/θ) < 2)
neighborhood: θ' = θ and 收入' = 收入 and abs(monthly_income' - monthly_income) <= 1/3
"""


@pytest.fixture(scope="session")
def awkward():
    return definable.explain(definable.parse(AWKWARD), time=0)


@pytest.fixture(scope="session")
def gamed_intervals():
    explanation = definable.explain(definable.load("interval").under("abs(x' - x) <= 1/2"), time=120)
    return replace(explanation, picture_time=120)
