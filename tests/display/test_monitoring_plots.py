"""The plots of segments, drift and rival models."""

import pytest


@pytest.mark.parametrize("call", ["check_fairness", "check_drift", "score_models"])
def test_each_table_can_be_drawn(start, make_table, tmp_path, call):
    exp, rows = start(make_table()), make_table(seed=1)
    model = exp.create_model("lr", verbose=False)
    given, label = {
        "check_fairness": ((model, "colour", rows), "colour = red"),
        "check_drift": ((model, rows.assign(b="broken")), "unreadable"),
        "score_models": (({"old": model, "new": model}, rows), "Gap to the leader"),
    }[call]
    table = getattr(exp, call)(*given, plot=tmp_path / "a.svg", verbose=False)
    assert label in (tmp_path / "a.svg").read_text("utf-8")
    assert exp.pull().equals(table)
