"""Use a model: predict with it, save it and hand it over."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from automl.errors import require
from automl.experiment.analyzing import Analyzing
from automl.experiment.base import fitted_model
from automl.experiment.hints import DataFrame, Model
from automl.experiment.signatures import checked_calls
from automl.settings.options import fields_among


@checked_calls
class Using(Analyzing):
    def predict_model(
        self,
        estimator: Model,
        data: Any = None,
        probability_threshold: float | None = None,
        *,
        encoded_labels: bool = False,
        raw_score: bool = False,
        coverage: float | None = None,
        round: int = 4,
        encoding: str | None = None,
        sep: str | None = None,
        sheet: str | int | None = None,
        header: int | list[int] | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        verbose: bool = True,
    ) -> DataFrame:
        """Predict a table or file, or the holdout. It needs no setup when `data` is given.

        Parameters
        ----------
        estimator : Model
            A model that a call returned.
        data : table or path, optional
            The rows. Unset, the holdout is predicted.
        probability_threshold : float, optional
            Call a row positive from this probability up, in place of the model's own threshold.
        encoded_labels : bool
            Give each class as its number, from 0 in the model's order, not as its label.
        raw_score : bool
            Leave out prediction_score, and give only the score of each class.
        coverage : float, optional
            In regression, add prediction_lower and prediction_upper: an interval that holds the
            true value in about this share of rows, such as 0.9.
        round : int
            The number of decimals in the scores.
        encoding, sep, sheet, header, decimal, day_first : optional
            How `data` is written, as in `setup`. They are needed only where that is in doubt.
        verbose : bool
            Print the notes and, if the target is present, the scores.

        Returns
        -------
        pandas.DataFrame
            The rows with `prediction_label`. A classifier adds `prediction_score`, which is that
            label's probability, and a score per class.

        Examples
        --------
        >>> predicted = predict_model(best, get_config("X_test"))
        """
        from automl.modeling.prediction import PredictOptions
        from automl.results.holdout import predict_holdout, predict_rows

        options = PredictOptions(**fields_among(PredictOptions, locals()))
        model = fitted_model(estimator)
        table, (scores, notes) = (
            predict_holdout(self.study, model, options)
            if data is None
            else predict_rows(self._study, model, data, options, check_seen=verbose)
        )
        if scores is not None:
            self._show(scores, verbose, round)
        self._console(verbose).notes(notes)
        return table

    def finalize_model(self, estimator: Model, *, verbose: bool = True) -> Model:
        """Refit on every row, the holdout included. The holdout can then no longer score it.

        Parameters
        ----------
        estimator : Model
            A model that a call returned.
        verbose : bool
            Show progress.

        Returns
        -------
        Model
            A new model, to save and use on new rows.

        Examples
        --------
        >>> final = finalize_model(best)
        """
        from automl.results.final import fit_model

        evaluation = self._evaluation(fitted_model(estimator), verbose)
        with self._session(verbose) as session:
            model = fit_model(self.study, evaluation, session, final=True)
        self._track(lambda tracker: tracker.log_final(model))
        return model

    def save_model(
        self, model: Model, model_name: str | PathLike[str], *, verbose: bool = True
    ) -> tuple[Model, str]:
        """Write a model, with its preprocessing, to one file.

        Parameters
        ----------
        model : Model
            A model that a call returned.
        model_name : str or path
            The file, to which `.automl` is added. An earlier one is replaced.
        verbose : bool
            Print where it went.

        Returns
        -------
        (Model, str)
            The model and the file's path.

        Examples
        --------
        >>> model, path = save_model(best, "best")
        """
        from automl.modeling.file import archive, storing

        console, path = self._console(verbose), archive.path_for(model_name)
        own = storing.save(fitted_model(model), path)
        trust = [f"It uses your own code, so load it with trusted={own!r}."] if own else []
        console.notes([f"Saved {model.name} to {path}.", *trust])
        return model, str(path)

    def load_model(
        self, model_name: str | PathLike[str], *, trusted: Sequence[Any] = (), verbose: bool = True
    ) -> Model:
        """Read a saved model. It needs no setup, and runs no code from the file.

        Parameters
        ----------
        model_name : str or path
            A `.automl` file, or a folder that `save_report` wrote.
        trusted : list
            Your own classes and functions that the model uses, or their full names.
        verbose : bool
            Print what was loaded.

        Returns
        -------
        Model
            The model, ready to predict.

        Examples
        --------
        >>> model, path = save_model(best, "best")
        >>> loaded = load_model("best")
        """
        from automl.modeling.file import archive, storing

        console, path = self._console(verbose), archive.find(model_name)
        model = storing.load(path, trusted)
        console.notes([f"Loaded {model.name} from {path}."])
        return model

    def read_manifest(self, model_name: str | PathLike[str]) -> dict[str, Any]:
        """What a saved model says about itself. This works even where the model does not load.

        Parameters
        ----------
        model_name : str or path
            A `.automl` file, or a folder that `save_report` wrote.

        Returns
        -------
        dict
            Its columns, classes, threshold, scores and library versions.

        Examples
        --------
        >>> model, path = save_model(best, "best")
        >>> manifest = read_manifest(path)
        """
        from automl.modeling.file import archive

        return archive.read_manifest(archive.find(model_name))

    def export_model(
        self, model: Model, model_name: str | PathLike[str], *, verbose: bool = True
    ) -> Path:
        """Write a model, with its preprocessing, as an ONNX graph that runs without this package.

        Parameters
        ----------
        model : Model
            A model that a call returned.
        model_name : str or path
            The file, to which `.onnx` is added. An earlier one is replaced.
        verbose : bool
            Print where it went.

        Returns
        -------
        pathlib.Path
            The file. It is written only if it predicts as the model does.

        Examples
        --------
        >>> path = export_model(best, "best.onnx")
        """
        from automl.modeling.file.exporting import export

        console, path = self._console(verbose), export(fitted_model(model), model_name)
        console.notes([f"Exported {model.name} to {path}."])
        return path

    def save_report(
        self, folder: str | PathLike[str], model: Model | None = None, *, verbose: bool = True
    ) -> Path:
        """Write the report, the leaderboard, the model and all that it takes to rerun them.

        Parameters
        ----------
        folder : str or path
            Where to write. An earlier run in it moves into `earlier/`.
        model : Model, optional
            The model to report on. Unset, it is the leader.
        verbose : bool
            Print what was written.

        Returns
        -------
        pathlib.Path
            The folder. Open its `report.html`.

        Examples
        --------
        >>> folder = save_report("runs/first")
        """
        from automl.runs.folder import checked_path
        from automl.runs.writing import reported, write_run

        study, console, path = self.study, self._console(verbose), checked_path(folder)
        with self._session(verbose) as session:
            model, row = reported(study, None if model is None else fitted_model(model), session)
        console.notes(write_run(study, path, model, row))
        self._track(lambda tracker: tracker.log_report(path))
        return path

    def get_logs(self, experiment_name: str | None = None, save: bool = False) -> DataFrame:
        """The runs that `setup(log_experiment=True)` logged. It needs the `mlflow` extra.

        Parameters
        ----------
        experiment_name : str, optional
            The MLflow experiment. Unset, it is the one that `setup` named.
        save : bool
            Also write the table to `<experiment_name>_logs.csv`.

        Returns
        -------
        pandas.DataFrame
            One row per run, newest first, with MLflow's `metrics.`, `params.` and `tags.` columns.

        Examples
        --------
        >>> experiment = setup("iris", target="species", log_experiment=True)
        >>> model = create_model("lr")
        >>> get_logs()["metrics.Accuracy"]
        """
        require("mlflow", "mlflow", "get_logs")
        from automl.integrations.tracking import logged_runs

        own = self._study.task.settings.experiment_name if self._study else None
        return logged_runs(experiment_name or own, save)

    def create_api(
        self,
        estimator: Model,
        api_name: str | PathLike[str] | None = None,
        host: str = "127.0.0.1",
        port: int = 8000,
        *,
        coverage: float | None = None,
        verbose: bool = True,
    ) -> Any:
        """Make a web API that predicts with a model. It needs the `serve` extra, and no setup.

        Parameters
        ----------
        estimator : Model
            A model that a call returned.
        api_name : str or path, optional
            Also write the model to `<api_name>.automl`, and a script `<api_name>.py` to serve it.
        host : str
            The address to listen on. 0.0.0.0 lets other machines in, and they need no password.
        port : int
            The port to listen on.
        coverage : float, optional
            In regression, add an interval that holds this share of true values, such as 0.9.
        verbose : bool
            Print how to start the script.

        Returns
        -------
        fastapi.FastAPI
            The ASGI app, with `POST /predict`, `GET /model`, `GET /health` and a page at `/docs`.

        Examples
        --------
        >>> app = create_api(best, "best_api")
        """
        require("fastapi_offline", "serve", "Serving a model")
        from automl.integrations.server import build_app, write_script

        console, app = self._console(verbose), build_app(fitted_model(estimator), coverage)
        if api_name is not None:
            script = write_script(estimator, api_name, host, port, coverage)
            console.notes([f"Wrote the model and a script. To serve it, run: python {script}"])
        return app
