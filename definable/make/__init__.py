"""Classes and neighborhoods built from Python. They are the same formulas that files give."""
