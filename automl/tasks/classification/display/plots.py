"""The plots about classes, by name."""

from automl.display.plots.catalog import Plot
from automl.display.plots.chart import Chart
from automl.inspection.scored_model import Subject
from automl.tasks.classification.display import boundary, classes, curves, thresholds

ABOUT = "classes"
PLOTS = {
    "auc": Plot("AUC", many=curves.roc),
    "pr": Plot("Precision Recall", many=curves.precision_recall),
    "confusion_matrix": Plot("Confusion Matrix", classes.confusion, options=("percent",)),
    "class_report": Plot("Class Report", classes.class_report),
    "error": Plot("Prediction Error", classes.errors),
    "threshold": Plot(
        "Threshold", many=thresholds.threshold, rows=("out-of-fold", "holdout"), takes_metric=True
    ),
    "distribution": Plot("Score Distribution", thresholds.distribution),
    "calibration": Plot("Calibration Curve", many=curves.calibration),
    "lift": Plot("Lift Chart", many=curves.lift),
    "gain": Plot("Gain Chart", many=curves.gain),
    "ks": Plot("KS Statistic Plot", many=curves.ks),
    "boundary": Plot("Decision Boundary", boundary.boundary),
}


def overview(subject: Subject) -> list[Chart]:
    charts = [classes.class_report(subject), classes.confusion(subject)]
    if curves.can_draw(subject):
        charts += [curves.roc([subject]), curves.precision_recall([subject])]
        charts.append(thresholds.distribution(subject))
    return charts
