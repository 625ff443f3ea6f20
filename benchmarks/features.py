"""The time of each feature on a small and a large table, and the overheads that have limits."""

import sys
import tempfile
from pathlib import Path
from statistics import median

from common import AUTOML, DATA, TARGETS, generated, run, show, start, timed

from automl.results.aim import Aim
from automl.results.scoring import Scorer
from automl.results.verdict import judge


def overheads(name):
    """As shares of compare_models with warm workers, which is the strictest measure."""
    start(name).create_model("lightgbm", fold=2, verbose=False)
    experiment = start(name)
    whole, _ = timed(lambda: experiment.compare_models(verbose=False))
    checks, _ = timed(experiment.check_data)
    study = experiment.study
    row = {"table": name, "compare s": whole, "checks": checks / whole}
    for metric in (study.metrics["Accuracy"], study.metrics["AUC"]):
        experiment.compare_models(sort=metric.name, verbose=False)
        rows, scorer = study.history.board.rows, Scorer(study.task)
        for each in rows:
            scorer.means(each, metric)
        seconds, _ = timed(lambda: judge(scorer, rows, Aim(metric)))  # noqa: B023
        row[f"verdict by {metric.name}"] = seconds / whole
    return row


def command_line(folder):
    def seconds(*words, repeats=1):
        return median(run(words)[0] for _ in range(repeats))

    bank = [*AUTOML, "compare", DATA / "bank.csv", "--target", TARGETS["bank"]]
    plain, reported = seconds(*bank), seconds(*bank, "--out", folder / "run")
    importing = seconds(sys.executable, "-c", "import sklearn.ensemble", repeats=5)
    return {
        "compare bank.csv, s": plain,
        "with --out, s": reported,
        "share that --out adds": reported / plain - 1,
        "the same again, s": seconds(*bank, "--out", folder / "run"),
        "predict bank.csv, s": seconds(*AUTOML, "predict", folder / "run", DATA / "bank.csv"),
        "check bank.csv, s": seconds(*AUTOML, "check", *bank[-3:]),
        "models, s": seconds(*AUTOML, "models"),
        "--help as a share of importing sklearn.ensemble": seconds(*AUTOML, "--help", repeats=5)
        / importing,
    }


def calls(rows, folder):
    table = generated(rows, 20, seed=rows)
    seconds, e = timed(lambda: start(table, "y"))
    times, quiet = {"setup": seconds}, {"verbose": False}
    times["compare_models(race=True)"], _ = timed(lambda: e.compare_models(race=True, **quiet))
    model, linear = (e.create_model(id, **quiet) for id in ("lightgbm", "lr"))
    work = {
        "get_leaderboard": e.get_leaderboard,
        "optimize_threshold": lambda: e.optimize_threshold(model, **quiet),
        "calibrate_model": lambda: e.calibrate_model(model, **quiet),
        "blend_models": lambda: e.blend_models([model, linear], **quiet),
        "stack_models": lambda: e.stack_models([model, linear], **quiet),
        "tune_model": lambda: e.tune_model(model, **quiet),
        "plot_model": lambda: e.plot_model(model, save=folder / "auc.png", **quiet),
        "plot_model('feature')": lambda: e.plot_model(model, "feature", **quiet),
        "evaluate_model": lambda: e.evaluate_model(model, **quiet),
        "explain_metrics": lambda: e.explain_metrics(model, **quiet),
        "predict_model": lambda: e.predict_model(model, table, **quiet),
        "interpret_model": lambda: e.interpret_model(model, **quiet),
        "check_drift": lambda: e.check_drift(model, table, **quiet),
        "check_fairness": lambda: e.check_fairness(model, [table.columns[0]], **quiet),
        "score_models": lambda: e.score_models([model, linear], e.get_config("test"), **quiet),
        "export_model": lambda: e.export_model(model, folder / "model.onnx", **quiet),
        "finalize_model": lambda: e.finalize_model(model, **quiet),
        "save_model": lambda: e.save_model(model, folder / "model", **quiet),
        "load_model": lambda: e.load_model(folder / "model", **quiet),
        "save_report": lambda: e.save_report(folder / f"report{rows}", **quiet),
    }
    return times | {name: timed(call)[0] for name, call in work.items()}


def engines(name):
    experiment, ids, row = start(name, fold=2), ["rf", "et", "knn"], {"table": name}
    boards = []
    for engine in ("sklearn", "sklearnex"):
        experiment.compare_models(ids, engine=dict.fromkeys(ids, engine), verbose=False)
        boards.append(experiment.pull())
    gap = (boards[1]["AUC"] - boards[0]["AUC"]).abs().max()
    return row | dict(boards[0]["TT (Sec)"] / boards[1]["TT (Sec)"]) | {"largest AUC change": gap}


if __name__ == "__main__":
    show([overheads(name) for name in ("diabetes", "satellite")], 3)
    with tempfile.TemporaryDirectory() as folder:
        show([{"command": k, "result": v} for k, v in command_line(Path(folder)).items()])
        small, large = (calls(rows, Path(folder)) for rows in (1_000, 20_000))
    show([{"call": name, "1,000 rows": small[name], "20,000 rows": large[name]} for name in small])
    show([engines(name) for name in ("satellite", "credit")], 3)
