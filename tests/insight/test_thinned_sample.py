"""Rows that leave a drawn sample are missing trials, however they leave it."""

import numpy as np
import pytest

from evalledger.compute.sampling import draw_behind, in_drawn_order

GRADES = {"score_range": (1, 5)}


@pytest.fixture
def truth(add):
    """The judge is no help, so its scores cannot show which rows were left out."""
    judge, trusted = np.random.RandomState(0).randint(1, 6, (2, 1000)).tolist()
    add("judge", judge, **GRADES)
    return {str(item): score for item, score in enumerate(trusted)}


@pytest.fixture
def sample(ledger, truth):
    drawn = ledger.export("items", sample=100).records
    return [{"item": row["item"], "score": truth[row["item"]]} for row in drawn]


@pytest.mark.parametrize("row_for_every_item", [False, True])
def test_leaving_out_low_scores_passes_no_gate(ledger, truth, sample, row_for_every_item):
    rows = [row for row in sample if row["score"] > 2]
    if row_for_every_item:
        kept = {row["item"]: row["score"] for row in rows}
        rows = [{"item": item, "score": kept.get(item)} for item in truth]
    ledger.append("results", rows, run="trusted", **GRADES)
    found = ledger.score("judge", correct_with="trusted")
    low, high = found.corrected.ci
    assert low < np.mean(list(truth.values())) < high
    assert f"lacks {found.corrected.missing} item(s)" in found.warnings[0]
    check = {"run": "judge", "correct_with": "trusted", "minimum": 1}
    ledger.append("prereg", {"id": "g", "scores": [check]})
    assert not ledger.gate("g").passed

    ledger.append("results", sample, run="trusted", supersede=True)
    mended = ledger.score("judge", correct_with="trusted")
    assert (mended.corrected.sampled, mended.corrected.missing, mended.warnings) == (100, 0, [])
    assert ledger.gate("g").passed


def test_a_retracted_score_is_missing_and_an_excluded_item_is_not(ledger, truth, sample):
    first = in_drawn_order(truth, 0)[0]
    ledger.append("results", [r for r in sample if r["item"] != first], run="trusted", **GRADES)
    added = ledger.append("results", sample, run="trusted")
    ledger.retract(added.commit, reason="too low")
    assert ledger.score("judge", correct_with="trusted").corrected.missing == 1
    ledger.append("items", [{"item": first, "excluded": "broken"}])
    assert ledger.score("judge", correct_with="trusted").corrected.missing == 0


@pytest.mark.parametrize("size", [1, 5, 30, 200, 299])
def test_a_sample_drawn_some_other_way_has_no_gaps(size):
    ids, state = [str(n) for n in range(300)], np.random.RandomState(size)
    for _ in range(30):
        sampled = state.permutation(300) < size
        drawn = draw_behind(ids, sampled, 0)
        assert drawn is None or np.array_equal(drawn, sampled)
