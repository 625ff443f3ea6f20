"""Set an experiment up, look at its data, and list or extend its models and metrics."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self

from automl.errors import InputError, require, unknown
from automl.execution.pool import POOL
from automl.experiment.base import Base
from automl.experiment.hints import DataFrame
from automl.experiment.signatures import checked_calls
from automl.settings import Setup
from automl.settings.options import FLAG, one_of
from automl.settings.pycaret import CONFIG_INSTEAD, MODEL_TYPES
from automl.wording import spelled


@contextlib.contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """Importing makes many objects and no garbage, so the collector would only slow it."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@checked_calls
class Preparing(Base):
    def setup(
        self,
        data: Any = None,
        target: Any = None,
        *,
        task: Literal["classification", "regression"] | None = None,
        session_id: int = 123,
        train_size: float = 0.7,
        test_data: Any = None,
        fold: int = 10,
        fold_strategy: Any = "stratifiedkfold",
        fold_shuffle: bool = False,
        fold_groups: Any = None,
        time_column: str | Literal[False] | None = None,
        pos_label: Any = None,
        average: Literal["macro", "weighted", "micro"] = "macro",
        sample_weight: str | None = None,
        na_is_class: bool = False,
        costs: Any = None,
        encoding: str | None = None,
        sep: str | None = None,
        sheet: str | int | None = None,
        header: int | Sequence[int] | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        ignore_features: Sequence[str] | None = None,
        keep_features: Sequence[str] | None = None,
        numeric_features: Sequence[str] | None = None,
        categorical_features: Sequence[str] | None = None,
        ordinal_features: Mapping[str, Sequence[Any]] | None = None,
        date_features: Sequence[str] | None = None,
        text_features: Sequence[str] | None = None,
        normalize: bool | Literal["auto"] = "auto",
        normalize_method: Literal["zscore", "minmax", "maxabs", "robust"] = "zscore",
        numeric_imputation: Literal["mean", "median", "mode"] | float = "mean",
        categorical_imputation: str = "mode",
        mark_missing: bool = True,
        max_encoding_ohe: int = 25,
        transformation: bool = False,
        transformation_method: Literal["yeo-johnson", "quantile"] = "yeo-johnson",
        pca: bool = False,
        pca_components: int | float | None = None,
        remove_multicollinearity: bool = False,
        multicollinearity_threshold: float = 0.9,
        feature_selection: bool = False,
        feature_selection_method: Literal["classic", "univariate"] = "classic",
        n_features_to_select: int | float = 0.2,
        fix_imbalance: bool = False,
        fix_imbalance_method: Any = "weights",
        transform_target: bool = False,
        transform_target_method: Literal["yeo-johnson", "quantile"] = "yeo-johnson",
        custom_pipeline: Any = None,
        custom_pipeline_position: Literal[-1, 0] = -1,
        preprocess: bool = True,
        n_jobs: int | None = -1,
        parallel: Any = None,
        checkpoint: str | PathLike[str] | None = None,
        log_experiment: bool = False,
        experiment_name: str | None = None,
        experiment_custom_tags: Mapping[str, Any] | None = None,
        log_data: bool = False,
        html: bool = True,
        verbose: bool = True,
    ) -> Self:
        """Read the table, split it, and forget any earlier results.

        Some rows are kept back as the holdout. The others are cut into folds, and each model is
        scored on every fold after learning from the rest. Most tables need only `data` and
        `target`.

        Parameters
        ----------
        data : table, path or str
            A table, a file, or the name of a `get_data` table.
        target : str, int or array-like, optional
            The column to predict.

            Give its name, its position or the values themselves. Unset, it is the last column.
        task : {"classification", "regression"}, optional
            Whether to predict a class (classification) or a number (regression). Unset, the
            target's values decide.
        session_id : int
            The random seed of the split and of every model.
        train_size : float
            The share of the rows to train on. The rest are the holdout; with 1.0 there is none.
        test_data : table or path, optional
            Labelled rows to use as the holdout. All the other rows are then for training.
        fold : int
            The number of folds.
        fold_strategy : str or splitter
            How to draw the folds: stratifiedkfold keeps the shares of the classes, kfold does
            not, groupkfold keeps groups whole, and timeseries scores only later rows.

            A scikit-learn splitter works too.
        fold_shuffle : bool
            Shuffle the training rows again before drawing the folds.
        fold_groups : str, array-like or False, optional
            The column, such as a customer id, whose rows must stay on one side of every split.
            Unset, such a column is looked for; False turns that off.
        time_column : str or False, optional
            The column that puts the rows in time order, so that only later rows are scored.
            Unset, such a column is looked for; False turns that off.
        pos_label : optional
            Of two classes, the one that you want to find. Recall and precision are about it.
        average : {"macro", "weighted", "micro"}
            How to average scores over three classes or more: macro counts each class equally,
            weighted counts it by its size, and micro pools the rows.
        sample_weight : str, optional
            The column that says how much each row counts, in fits and in scores.
        na_is_class : bool
            Read NA in the target as a class, not as an empty cell.
        costs : dict or DataFrame, optional
            What each outcome costs, such as fp=15,fn=200,tp=15. It adds the metric Cost, the mean
            per row, and searches then aim at it, each model at its own cheapest threshold.

            Write `{"fp": 15, "fn": 200, "tp": 15}`. For any number of classes, give a DataFrame or
            a dict of dicts, by actual and then predicted class.
        encoding : str, optional
            The file's text encoding, such as utf-8 or cp932.
        sep : str, optional
            The character between the cells of a line in the file.
        sheet : str or int, optional
            The sheet to read from a workbook.
        header : int, list of int or False, optional
            The row or rows that hold the column names, counted from 0. False if there are none.
        decimal : {".", ","}, optional
            The decimal mark of numbers that are written as text: a point or a comma.
        day_first : bool, optional
            Read 01/02/2024 as 1 February.
        ignore_features : list of str, optional
            Columns to leave out.
        keep_features : list of str, optional
            Columns to use even if they look like ids, or a selection would drop them.
        numeric_features : list of str, optional
            Columns to read as numbers.
        categorical_features : list of str, optional
            Columns to read as categories.
        ordinal_features : dict, optional
            Ordered columns, each with its values from low to high, as in `{"size": ["S", "M"]}`.
        date_features : list of str, optional
            Columns to read as dates.
        text_features : list of str, optional
            Columns to read as free text.
        normalize : "auto" or bool
            Put numbers on one scale: auto for the models that need it, True for all, False for
            none.
        normalize_method : {"zscore", "minmax", "maxabs", "robust"}
            What to scale by: mean and spread (zscore), range (minmax), largest size (maxabs), or
            median and quartiles (robust).
        numeric_imputation : {"mean", "median", "mode"} or float
            What fills an empty cell among numbers: the mean, median or mode, or a number.
        categorical_imputation : str
            What fills an empty cell among categories: the commonest value (mode), or your text.
        mark_missing : bool
            Let the models see which cells were empty before they were filled.
        max_encoding_ohe : int
            A category column with up to this many values gets a 0/1 column for each. With more,
            each value is replaced by its average target. -1 means no limit.
        transformation : bool
            Make each column of numbers more bell-shaped.
        transformation_method : {"yeo-johnson", "quantile"}
            Reshape the numbers by raising them to a power (yeo-johnson) or by rank (quantile).
        pca : bool
            Replace the columns by their principal components, which are uncorrelated mixtures.
        pca_components : int or float, optional
            How many components to keep or, below 1, what share of the variance.
        remove_multicollinearity : bool
            Drop one column of each strongly correlated pair.
        multicollinearity_threshold : float
            The correlation at which one column of a pair is dropped.
        feature_selection : bool
            Keep only the most useful columns.
        feature_selection_method : {"classic", "univariate"}
            Rank the columns by what LightGBM gains from them (classic), or one at a time by an
            F test (univariate).
        n_features_to_select : int or float
            How many columns to keep or, below 1, what share of them.
        fix_imbalance : bool
            Give a rare class as much weight in training as a common one.
        fix_imbalance_method : {"weights", "smote"} or sampler
            Balance the classes by weighting the rows (weights) or by making up new ones (smote).

            An imbalanced-learn sampler works too.
        transform_target : bool
            In regression, learn a more bell-shaped form of the target. Scores and predictions
            stay in its own units.
        transform_target_method : {"yeo-johnson", "quantile"}
            Reshape the target by raising it to a power (yeo-johnson) or by rank (quantile).
        custom_pipeline : transformer, list or dict, optional
            Your own scikit-learn transformers. They get a DataFrame, and are fitted in each fold.
        custom_pipeline_position : {-1, 0}
            When your own transformers run: -1 after the built-in steps, or 0 before them, on the
            columns as read.
        preprocess : bool
            Fill empty cells, encode categories and scale numbers.
        n_jobs : int
            The number of worker processes, or -1 for one per core.
        parallel : str or Dask client, optional
            The address of a Dask scheduler to run the fits on.

            A Dask client works too.
        checkpoint : path, optional
            A folder that keeps each finished fit, so that a stopped run can go on.
        log_experiment : bool
            Log the settings, scores, report and chosen models to MLflow. It needs the mlflow extra.
        experiment_name : str, optional
            The MLflow experiment to log to. Unset, it is "automl".
        experiment_custom_tags : dict, optional
            Tags for every MLflow run.
        log_data : bool
            Also log the table's rows to MLflow, and models that hold rows.
        html : bool
            Show styled tables in a notebook.
        verbose : bool
            Print what was decided about the table.

        Returns
        -------
        Experiment
            The experiment, which has every function of this package as a method.

        Examples
        --------
        >>> experiment = setup(get_data("iris"), target="species", fold=5)
        """
        settings = Setup.among(locals() | {"task": task or self._TASK})
        if self._TASK not in (None, settings.task):
            raise InputError(
                f"This is a {self._TASK} experiment. For {task}, use automl.{task}.setup."
            )
        if log_experiment:
            require("mlflow", "mlflow", spelled("log_experiment", True))
        if parallel is None:
            POOL.warm(n_jobs)

        with _garbage_collection_paused():
            from automl.data.building import build_task

            built = build_task(settings)  # First, so a slip is refused before the slow imports.
            from automl.display.summaries import setup_notes, setup_table
            from automl.display.tables import Sheet
            from automl.results.study import Study

        self._study = Study(built, self._registry)
        self._tracker = None
        self._tables.append(setup_table(self._study))
        if verbose:
            self._console(True).table(Sheet(self.pull()), result=False)
            self._console(True).notes(setup_notes(self._study))
        return self

    def pull(self, pop: bool = False) -> DataFrame:
        """The table that the last call produced.

        Parameters
        ----------
        pop : bool
            Also forget it, so that the next `pull` gives the one before. The last 20 are kept.

        Returns
        -------
        pandas.DataFrame
            The table, unrounded.

        Examples
        --------
        >>> model = create_model("lr")
        >>> pull().loc["Mean"]
        """
        FLAG.check("pop", pop)
        if not self._tables:
            raise InputError("There is no table to pull. Call setup or compare_models first.")
        return (self._tables.pop() if pop else self._tables[-1]).copy()

    def check_data(self) -> DataFrame:
        """Findings about the table, such as a column that gives the target away.

        Returns
        -------
        pandas.DataFrame
            A row per finding, with its `code`, `severity`, `column` and `message`.

        Examples
        --------
        >>> check_data()
        """
        from automl.display.frames import Findings

        self._tables.append(self.study.task.findings)
        return Findings(self.pull())

    def get_config(self, variable: str | None = None) -> Any:
        """A part of the experiment, such as its training rows.

        Parameters
        ----------
        variable : str, optional
            The part's name, such as "X_train", "y_test", "columns" (what was decided for each)
            or "folds" (which scikit-learn takes as `cv`).

        Returns
        -------
        object
            The part or, with no name given, the list of names.

        Examples
        --------
        >>> X, y = get_config("X_train"), get_config("y_train")
        """
        from automl.inspection.config import PARTS

        if variable is None:
            return list(PARTS)
        if variable in CONFIG_INSTEAD:
            raise InputError(
                f"PyCaret's {variable!r} is not offered here. {CONFIG_INSTEAD[variable]}"
            )
        if variable not in PARTS:
            raise unknown("get_config name", variable, PARTS)
        return PARTS[variable](self.study)

    def models(self, type: Literal["linear", "tree", "ensemble"] | None = None) -> DataFrame:
        """The models that can be compared.

        Parameters
        ----------
        type : {"linear", "tree", "ensemble"}, optional
            List only the built-in models of this family.

        Returns
        -------
        pandas.DataFrame
            A row per model, indexed by the id that other calls take.

        Examples
        --------
        >>> linear_ids = models(type="linear").index.tolist()
        """
        from automl.display.summaries import models_table

        table = models_table(self._registry.for_kind(self._task_kind))
        if type is None:
            return table
        one_of(*MODEL_TYPES).check("type", type)
        return table[table.index.isin(MODEL_TYPES[type].split())]

    def register_model(
        self,
        id: str,
        name: str,
        factory: Callable[[], Any],
        *,
        inputs: Literal["scaled", "plain", "codes", "frame"] = "plain",
        space: Mapping[str, Any] | None = None,
        turbo: bool = True,
    ) -> None:
        """Add your own model to those that are compared.

        Parameters
        ----------
        id : str
            A short lower-case name, by which other calls refer to it.
        name : str
            The name that tables show.
        factory : callable
            A scikit-learn estimator's class, or a function that returns an estimator.
        inputs : {"plain", "scaled", "codes", "frame"}
            What it gets: numbers, with a 0/1 column per category ("plain"); the same, "scaled";
            categories as whole-number "codes", for trees; or a "frame" with column names.
        space : dict, optional
            For `tune_model`, the values to try for each parameter.
        turbo : bool
            False leaves it out of `compare_models` unless it is asked for.

        Examples
        --------
        >>> from sklearn.naive_bayes import BernoulliNB
        >>> register_model("bnb", "Bernoulli Naive Bayes", BernoulliNB, inputs="scaled")
        """
        self._registry.for_kind(self._task_kind).register(
            id, name, factory, inputs, space or {}, turbo
        )

    def get_metrics(self) -> DataFrame:
        """The metrics that `sort`, `metrics` and `optimize` accept.

        Returns
        -------
        pandas.DataFrame
            A row per metric, indexed by id.

        Examples
        --------
        >>> get_metrics()["Name"]
        """
        from automl.display.summaries import metrics_table
        from automl.metrics.registry import Metrics

        return metrics_table(
            Metrics(self._task_kind) if self._study is None else self._study.metrics
        )

    def add_metric(
        self,
        /,
        id: str,
        name: str,
        score_func: Callable[..., float],
        target: Literal["pred", "pred_proba", "threshold"] = "pred",
        greater_is_better: bool = True,
        **kwargs: Any,
    ) -> None:
        """Add your own metric to every table. Models already evaluated are scored with no refit.

        Parameters
        ----------
        id : str
            A short name, by which other calls refer to it.
        name : str
            The column's heading.
        score_func : callable
            Called as `score_func(y_true, y_pred, **kwargs)`, with the original labels.
        target : {"pred", "pred_proba", "threshold"}
            What `y_pred` holds: predictions, probabilities, or scores of any kind.
        greater_is_better : bool
            False for an error or a cost.
        **kwargs
            Passed on to `score_func`.

        Examples
        --------
        >>> from sklearn.metrics import fbeta_score
        >>> add_metric("f2", "F2", fbeta_score, beta=2)
        """
        from automl.metrics.custom import custom_metric

        self.study.metrics.add(
            custom_metric(
                id, name, score_func, target, greater_is_better, kwargs, self.study.task.target
            )
        )

    def remove_metric(self, name_or_id: str) -> None:
        """Take a metric out of this experiment.

        Parameters
        ----------
        name_or_id : str
            The metric, as `get_metrics` lists it.

        Examples
        --------
        >>> remove_metric("Kappa")
        """
        self.study.metrics.remove(name_or_id)
