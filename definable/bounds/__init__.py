"""Upper bounds on the growth function and the VC dimension, and the sample sizes that follow."""
