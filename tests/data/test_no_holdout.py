"""With train_size=1.0 every row trains, and nothing pretends that there is a holdout."""

import pytest

from automl import InputError
from automl.cli import main


@pytest.fixture(scope="module")
def experiment(make_table, start):
    experiment = start(make_table(120), train_size=1.0)
    experiment.compare_models(["lr", "nb"], verbose=False)
    return experiment


def test_every_row_trains_and_the_report_reproduces(experiment, make_table, tmp_path):
    model = experiment.best_model()
    assert sorted(experiment.get_predictions(model).index) == list(range(120))
    assert experiment.get_config("X_test").empty
    experiment.plot_model(model, "confusion_matrix")
    assert experiment.pull().to_numpy().sum() == 120
    experiment.evaluate_model(model)
    report = experiment.save_report(tmp_path / "run", experiment.finalize_model(model))
    assert "No rows were kept back" in (report / "report.md").read_text(encoding="utf-8")
    make_table(120).to_csv(tmp_path / "data.csv", index=False)
    assert main(["reproduce", str(report), "--data", str(tmp_path / "data.csv")]) == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda e, m: e.predict_model(m),
        lambda e, m: e.plot_model(m, rows="holdout"),
        lambda e, m: e.interpret_model(m),
        lambda e, m: e.create_model("nb", cross_validation=False),
        lambda e, m: e.compare_models(["nb"], holdout=True),
        lambda e, m: e.get_config("X_test_transformed"),
    ],
)
def test_what_needs_a_holdout_says_that_there_is_none(experiment, call):
    with pytest.raises(InputError, match="there is no holdout"):
        call(experiment, experiment.best_model())
