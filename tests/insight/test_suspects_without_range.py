import math

import numpy as np
import pytest


@pytest.mark.parametrize("sign", [1, -1])
def test_the_item_on_which_every_run_does_worst_comes_first(ledger, add, sign):
    direction = {"lower_is_better": "score"} if sign > 0 else {}
    limits = tuple(sorted((0, sign * math.inf)))
    for run in range(3):
        losses = np.random.RandomState(run).uniform(1, 2 + run, 40)
        losses[7], losses[20 + run] = 9, 1000
        scores = [None, *(sign * losses[1:]).tolist()]
        add(f"r{run}", scores, score_range=limits, **direction)
    first, second, *_ = ledger.suspects().items
    assert first.item == "7"
    assert first.suspicion > second.suspicion
