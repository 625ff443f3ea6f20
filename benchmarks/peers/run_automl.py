"""Our own entry in the search contest."""

from contest import enter

from automl import ClassificationExperiment, RegressionExperiment


def fit(train, has_classes, seconds, cores):
    experiment = ClassificationExperiment() if has_classes else RegressionExperiment()
    # The search never reads its holdout, so a few training rows stand in for one.
    experiment.setup(train, "label", test_data=train[:20], n_jobs=cores, verbose=False)
    model = experiment.auto_model(
        "Log Loss" if has_classes else "RMSE", seconds / 60, verbose=False
    )
    return model.predict_proba if has_classes else model.predict


enter(fit)
