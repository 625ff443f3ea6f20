"""Our own entry in the search contest."""

from contest import enter

from automl import ClassificationExperiment


def fit(train, seconds, cores):
    # The search never reads its holdout, so a few training rows stand in for one.
    experiment = ClassificationExperiment().setup(
        train, "label", test_data=train[:20], n_jobs=cores, verbose=False
    )
    return experiment.auto_model("Log Loss", seconds / 60, verbose=False).predict_proba


enter(fit)
