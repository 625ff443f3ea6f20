"""Which model should I use on this table, and how sure can I be?

The functions here act on the latest experiment, be it classification or regression. Importing
this package loads no numerical library; each is loaded by the call that needs it.
"""

from typing import TYPE_CHECKING

from automl import functional
from automl.experiment import Experiment as Experiment

__version__ = "0.3.0"

if not TYPE_CHECKING:
    functional.fill_module(__name__, Experiment)
else:
    # What editors and type checkers see: each function is a method of the current experiment.
    from automl.errors import AutoMLError as AutoMLError
    from automl.errors import InputError as InputError
    from automl.errors import MissingExtraError as MissingExtraError
    from automl.errors import RunError as RunError
    from automl.experiment import ClassificationExperiment as ClassificationExperiment
    from automl.experiment import RegressionExperiment as RegressionExperiment
    from automl.functional import get_current_experiment as get_current_experiment
    from automl.functional import set_current_experiment as set_current_experiment
    from automl.modeling.model import Model as Model
    from automl.reading.datasets import get_data as get_data

    _current = Experiment()
    add_metric = _current.add_metric
    auto_model = _current.auto_model
    best_model = _current.best_model
    best_threshold = _current.best_threshold
    blend_models = _current.blend_models
    calibrate_model = _current.calibrate_model
    check_data = _current.check_data
    check_drift = _current.check_drift
    check_fairness = _current.check_fairness
    compare_models = _current.compare_models
    create_api = _current.create_api
    create_model = _current.create_model
    ensemble_model = _current.ensemble_model
    evaluate_model = _current.evaluate_model
    explain_metrics = _current.explain_metrics
    export_model = _current.export_model
    finalize_model = _current.finalize_model
    format_leaderboard = _current.format_leaderboard
    get_config = _current.get_config
    get_leaderboard = _current.get_leaderboard
    get_logs = _current.get_logs
    get_metrics = _current.get_metrics
    get_predictions = _current.get_predictions
    interpret_model = _current.interpret_model
    load_model = _current.load_model
    models = _current.models
    optimize_threshold = _current.optimize_threshold
    plot_model = _current.plot_model
    predict_model = _current.predict_model
    pull = _current.pull
    read_manifest = _current.read_manifest
    register_model = _current.register_model
    remove_metric = _current.remove_metric
    save_model = _current.save_model
    save_report = _current.save_report
    score_counts = _current.score_counts
    score_models = _current.score_models
    setup = _current.setup
    stack_models = _current.stack_models
    tune_model = _current.tune_model
    verdict = _current.verdict
