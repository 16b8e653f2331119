def test_planning_from_a_pilot_need_not_cost_a_look(ledger, cli):
    rows = [{"item": n, "pool": "public" if n % 4 else "hidden"} for n in range(80)]
    ledger.append("items", rows)
    ledger.append("results", [{"item": n, "score": int(n % 3 > 0)} for n in range(80)], run="old")
    ledger.split(
        {"split": {"name": "s", "method": "given", "dataset": "default", "column": "pool"}}
    )
    asked = "power --baseline old --difference 0.1 --json"
    assert cli(f"{asked} --without-held-out").json["groups"] == 60
    assert ledger.audit("s").looks == 0
    assert cli(asked).json["looks"] == 1
