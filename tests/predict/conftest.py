import numpy as np
import pytest

from definable.predict.trees import compiled, descent, kernel, locate

KERNELS = [
    value
    for module in (descent, kernel, locate)
    for value in vars(module).values()
    if isinstance(value, compiled.Kernel)
]


@pytest.fixture(params=["plain", "compiled"])
def mode(request, monkeypatch):
    is_plain = request.param == "plain"
    monkeypatch.setattr(compiled, "INTERPRETED_STEPS", np.inf if is_plain else -1)
    for each in KERNELS if is_plain else ():
        monkeypatch.setattr(each, "_compiled", None)
    return is_plain
