"""Show that a model saved under one set of library versions predicts the same under another.

Run `save FOLDER` in each environment, then `check FOLDER...` in each with all of the folders.
"""

import argparse
import importlib.util
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

import automl

TOLERANCE = 1e-5
QUIET = {"verbose": False}
SMALL = {
    "catboost": {"iterations": 10},
    "tr": {"max_subpopulation": 50},
    "mlp": {"hidden_layer_sizes": (8,), "max_iter": 30},
    **{id: {"n_estimators": 8} for id in ("rf", "et", "ada", "gbc", "gbr", "xgboost", "lightgbm")},
}
RESHAPED = {
    "power": {"transformation": True, "pca": True, "normalize_method": "robust"},
    "quantile": {"transformation": True, "transformation_method": "quantile"},
    "chosen": {"feature_selection": True, "n_features_to_select": 3, "normalize_method": "minmax"},
}


def table(classes, seed):
    """With no classes, the target is a number."""
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, 150))
    colour = random.choice(["red", "green", "blue"], len(a))
    y = a - b + (colour == "red") + noise
    y = pd.qcut(y, classes, labels=list("xyz")[:classes]).astype(str) if classes else np.exp(y / 3)
    a[::11] = np.nan
    return pd.DataFrame({"a": a, "b": np.exp(b), "colour": colour, "y": y})


def experiment(classes, **options):
    kind = automl.ClassificationExperiment if classes else automl.RegressionExperiment
    return kind().setup(table(classes, seed=0), "y", fold=2, n_jobs=1, **QUIET, **options)


def models(classes):
    """Each registry model and engine, each way to combine them, and each preprocessing step."""
    exp = experiment(classes)
    made = {id: exp.create_model(id, **SMALL.get(id, {}), **QUIET) for id in exp.models().index}
    yield from made.items()
    engines = {"gbc" if classes else "gbr": "lightgbm"}
    if importlib.util.find_spec("sklearnex"):
        engines |= dict.fromkeys(("rf", "et", "knn"), "sklearnex")
    for id, engine in engines.items():
        yield f"{id}-{engine}", exp.create_model(id, engine=engine, **SMALL.get(id, {}), **QUIET)
    members = [made[id] for id in ("lr", "rf", "ridge")]
    yield "blend", exp.blend_models(members, weights=[1, 1, 1], **QUIET)
    yield "stack", exp.stack_models([made[id] for id in ("dt", "xgboost")], **QUIET)
    yield "bagged", exp.ensemble_model(made["dt"], n_estimators=3, **QUIET)
    yield "boosted", exp.ensemble_model(made["lr"], "Boosting", n_estimators=3, **QUIET)
    for name, options in RESHAPED.items():
        yield name, experiment(classes, **options).create_model("lr", **QUIET)
    if classes:
        yield "isotonic", exp.calibrate_model(made["et"], "isotonic", **QUIET)
    for method in () if classes else ("yeo-johnson", "quantile"):
        exp = experiment(classes, transform_target=True, transform_target_method=method)
        yield f"target-{method}", exp.create_model("dt", **QUIET)


def scores(model, rows):
    methods = ("predict_proba", "decision_function", "predict")
    return next(getattr(model, name) for name in methods if hasattr(model, name))(rows)


def save(folder):
    for classes in (0, 2, 3):
        rows = table(classes, seed=1)
        for name, model in models(classes):
            automl.save_model(model, folder / f"{classes}-{name}", **QUIET)
            np.save(folder / f"{classes}-{name}.npy", scores(model, rows))
        rows.to_parquet(folder / f"{classes}.parquet")


def fault(path):
    """What is wrong with a saved model here, if anything. A refit may be refused, with a reason."""
    rows = pd.read_parquet(path.with_name(f"{path.name[0]}.parquet"))
    try:
        model = automl.load_model(path, **QUIET)
    except automl.InputError as error:
        return str(error)
    gap = np.abs(scores(model, rows) - np.load(path.with_suffix(".npy"))).max()
    if not gap <= TOLERANCE:
        return f"its scores differ by {gap:.2g}"
    try:
        clone(model).fit(rows, rows["y"])
    except automl.InputError as error:
        print(f"note: {path}: {error}")
    return None


def check(folders):
    paths = [path for folder in folders for path in sorted(folder.glob("*.automl"))]
    faults = [f"{path}: {found}" for path in paths if (found := fault(path))]
    print(*faults, f"{len(paths) - len(faults)} of {len(paths)} predict the same.", sep="\n")
    return bool(faults) or not paths


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["save", "check"])
    parser.add_argument("folders", nargs="+", type=Path)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".*converge")
    sys.exit(check(arguments.folders) if arguments.action == "check" else save(*arguments.folders))
