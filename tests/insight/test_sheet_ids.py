from pathlib import Path

import pytest

from evalledger import InputError


def test_an_id_that_a_spreadsheet_changed_makes_no_new_item(ledger):
    for run in "ab":
        rows = [{"item": "007", "answer": "A", "prediction": "B"}]
        ledger.append("results", rows, run=run, scorer="choice")
    sheet = Path(ledger.suspects(out="review.csv").out)
    blank = sheet.read_text()
    sheet.write_text(blank.replace("007,,", "7,B,"))
    with pytest.raises(InputError, match="lacks: 7"):
        ledger.append("items", sheet, supersede=True)
    sheet.write_text(blank.replace("007,,", "007,B,"))
    assert ledger.append("items", sheet, supersede=True).superseded == 1
