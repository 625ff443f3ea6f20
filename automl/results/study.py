"""Everything that one experiment has learned, and the steps that every search shares."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from automl.data.split import Fold
from automl.data.task import Task
from automl.errors import Failure, InputError, attempt
from automl.execution.runner import Runner
from automl.execution.scheduler import INTERRUPTED
from automl.execution.session import Session
from automl.metrics.outcome import Prediction
from automl.metrics.registry import Metric, Metrics
from automl.metrics.threshold import Goal
from automl.modeling.combiners import FittedCombiner
from automl.modeling.encoding import encoded_width
from automl.modeling.estimators import weight_argument
from automl.modeling.model import Model, Origin
from automl.modeling.preprocessing import check_options, options_in_effect, resamples
from automl.modeling.recipe import Combined, Recipe, Single
from automl.modeling.registry import Registry
from automl.modeling.spec import Size
from automl.reading.limits import MAX_CELLS, MAX_ENCODED_WIDTH
from automl.results.aim import usual_aim
from automl.results.cross_fitting import combined_predictions, fit_combiner
from automl.results.evaluation import Entry, Evaluation
from automl.results.history import History
from automl.results.scoring import Scorer
from automl.settings.options import SPLITTER, whole
from automl.wording import spelled

_MOST_ENCODED_CELLS = 5 * MAX_CELLS


class Study:
    def __init__(self, task: Task, registry: Registry) -> None:
        self.task, self.registry = task, registry.for_kind(task.kind)
        self.options = task.settings.preprocessing()
        check_options(self.options)
        if task.weights is not None and resamples(self.options):
            raise InputError(
                f"A sampler makes rows with no {spelled('sample_weight')}. "
                f"Use {spelled('fix_imbalance_method', 'weights')}."
            )
        self.size = _size(task)
        self.metrics = Metrics.of(task.target, task.settings.costs)
        self.scorer = Scorer(task)
        self.runner = Runner(task, self.size, self.fit_bytes)
        self.history = History()

    def fit_bytes(self, recipe: Single, size: Size) -> float:
        spec = self.registry.spec_of(recipe)
        return spec.memory(size) if spec else 2 * size.matrix_bytes

    def folds(
        self, fold: Any, *, cross_validation: bool = True
    ) -> tuple[tuple[Fold, ...], list[str]]:
        """The setup's folds, those of a call's own `fold`, or the holdout; and notes on them."""
        if not cross_validation:
            if fold is not None:
                raise InputError(
                    f"{spelled('fold')} has no effect with {spelled('cross_validation', False)}. "
                    "Leave one out."
                )
            self.require_holdout("score on the folds")
            return (self.task.split,), []
        if fold is None:
            return self.task.folds, []
        (whole(2) | SPLITTER).check("fold", fold)
        return self.task.splitter.folds(self.task.split.train, fold)

    def entry(self, model: Any) -> Entry:
        """What to evaluate for an id, an estimator, or a model that was fitted on these rows."""
        if isinstance(model, Model):
            self._require_own_task(model)
            self._require_own_rows(model)
        return self.entry_to_refit(model)

    def entry_to_refit(self, model: Any, engine: str | None = None, **params: Any) -> Entry:
        """As `entry`, for a call that says it fits anew, and so may take a model from elsewhere."""
        if not isinstance(model, Model):
            seed = self.options.session_id
            recipe = self.registry.recipe(model, self.size, seed, engine, params)
            as_typed = recipe.family is None and not self.options.preprocess
            return Entry(replace(recipe, inputs="frame") if as_typed else recipe)
        if engine is not None:
            raise InputError("engine applies to model ids, not to a fitted model.")
        self._require_own_task(model)
        known = self.history.row_of(model)
        same = known and known.recipe.identity.key == model.recipe.identity.key
        entry = Entry(model.recipe, model.threshold)
        if known and same and known.threshold == model.threshold:
            entry = known.entry
        if not params:
            return entry
        if isinstance(entry.recipe, Combined):
            raise InputError(f"{model.name} has no parameters of its own; change its members.")
        return replace(entry, recipe=entry.recipe.with_params(params))

    def folds_to_create(
        self, fold: Any, *, cross_validation: bool
    ) -> tuple[tuple[Fold, ...], list[str]]:
        """As `folds`, but only the first few if the last search's leaders ran no more."""
        folds, notes = self.folds(fold, cross_validation=cross_validation)
        search = self.history.search
        used = search.board.rows[0].folds if search.models and search.board else folds
        if fold is None and len(used) < len(folds) and used == folds[: len(used)]:
            note = f"The last race used only the first {len(used)} folds, so this model does too."
            return used, [note]
        return folds, notes

    def folds_of(self, model: Any) -> tuple[Fold, ...]:
        """The folds that a model was cross-validated on here, else the setup's."""
        known = self.history.row_of(model)
        return known.folds if known and not known.on_holdout else self.task.folds

    def _require_own_rows(self, model: Model) -> None:
        """Scores from new fits must not pass for those of a model that learned from other rows."""
        origin = vars(model).get("origin_")
        if origin is None or origin.is_split_of(self.task):
            return
        here = Evaluation(Entry(model.recipe, model.threshold), "", "", self.task.folds)
        finalized_here = self.history.row_of(model) or origin.evaluation == here.key
        if origin.split is not None or not (finalized_here and origin.has_values_of(self.task)):
            raise fitted_elsewhere(model)

    def _require_own_task(self, model: Model) -> None:
        """Folds run here describe a model only if it reads and prepares the table as we do."""
        design = model.design
        same_table = (design.schema, design.target) == (self.task.schema, self.task.target)
        same_options = design.options is self.options or (
            options_in_effect(design.options, self.task.features)
            == options_in_effect(self.options, self.task.features)
        )
        # A model that has no fingerprints is too old to name its weight column.
        weighted = (
            design.weight_column is not None or not vars(model).get("origin_", Origin()).columns
        )
        if not (same_table and same_options) or (self.task.weights is not None and not weighted):
            raise InputError(
                f"{model.name} comes from an experiment with other columns, weights or "
                "preprocessing. Call this on that experiment, or evaluate its estimator here "
                "with create_model(model.estimator)."
            )

    @property
    def sort(self) -> Metric:
        """The metric that the last search ranked by, if it is still known."""
        board = self.history.search.board
        if board and board.sort in list(self.metrics):
            return board.sort
        return usual_aim(self.task, self.metrics).metric

    def shown_metrics(self) -> list[Metric]:
        return self.metrics.columns(self.sort)

    def require_measurable(self, entry: Entry, metric: Metric) -> None:
        if reason := metric.lacks(entry.recipe.kind):
            raise InputError(f"{entry.recipe.name} cannot be scored: {reason}.")

    def require_holdout(self, otherwise: str) -> None:
        if not len(self.task.split.valid):
            raise InputError(
                f"With {spelled('train_size', 1.0)} there is no holdout. Lower it, or {otherwise}."
            )

    def require_classes(self, what: str) -> None:
        if not self.task.target.classes:
            raise InputError(
                f"{what} is about classes, and this is a regression: {self.task.target.name!r} is "
                "a number."
            )

    def require_two_classes(self, what: str) -> None:
        self.require_classes(what)
        target = self.task.target
        if target.positive is None:
            raise InputError(
                f"{what} needs two classes, and {target.name!r} has {len(target.classes)}: a row "
                "gets the class with the highest score, so there is no threshold. To favour rare "
                f"classes, set up with {spelled('fix_imbalance', True)}."
            )

    def obstacle(self, entry: Entry) -> Failure | None:
        """Why an entry cannot run on this task at all, if it cannot."""
        for single in entry.recipe.singles if self.task.weights is not None else ():
            if not weight_argument(single.estimator):
                who = "it" if single is entry.recipe else single.id
                return Failure(f"{who} cannot take sample weights", "skipped")
        if entry.threshold is not None and entry.recipe.kind == "label":
            return Failure("a threshold needs scores, and it gives only labels", "skipped")
        return None

    def evaluation(self, entry: Entry, folds: tuple[Fold, ...], session: Session) -> Evaluation:
        """Derive a row from the records that there are. Nothing is fitted on the table."""
        recipe = entry.recipe
        blank = Evaluation(entry, recipe.id, recipe.name, folds)
        records = [
            [self.runner.record(single, fold) for single in recipe.singles] for fold in folds
        ]
        if not all(map(all, records)):
            return blank.failed(session.scheduler.failure(recipe) or INTERRUPTED)

        def derive() -> Evaluation:
            found = replace(
                blank,
                predictions=self.predictions(recipe, folds),
                seconds=tuple(sum(r.seconds for r in fold if r) for fold in records),
                warnings=tuple(
                    dict.fromkeys(w for fold in records for r in fold if r for w in r.warnings)
                ),
            )
            return self.task.kind.with_threshold(self.task, found)

        derived, _ = attempt(derive)
        return blank.failed(derived) if isinstance(derived, Failure) else derived

    def evaluate(self, entry: Entry, folds: tuple[Fold, ...], session: Session) -> Evaluation:
        """Cross-validate one entry, raising if it gives no scores."""
        if obstacle := self.obstacle(entry):
            raise InputError(f"{entry.recipe.name} cannot run here: {obstacle.reason}.")
        self.run([entry], folds, session)
        evaluation = self.evaluation(entry, folds, session)
        if evaluation.stopped:
            raise evaluation.stopped.as_error(evaluation.name)
        return evaluation

    def on_training_rows(
        self, entry: Entry, folds: tuple[Fold, ...], session: Session
    ) -> Evaluation:
        """Score each fold's model on the rows that it learned from."""
        if isinstance(entry.recipe, Combined) or isinstance(entry.threshold, Goal):
            raise InputError(
                "return_train_score needs one estimator, at a fixed threshold or none."
            )
        return self.evaluate(entry, tuple(Fold(fold.train, fold.train) for fold in folds), session)

    def run(self, entries: Sequence[Entry], folds: tuple[Fold, ...], session: Session) -> None:
        recipes = [entry.recipe for entry in entries]
        self.runner.run(session, recipes, folds)
        if folds[0].is_holdout:  # A combiner still learns from the training rows' folds.
            self.runner.run(
                session, [r for r in recipes if isinstance(r, Combined)], self.task.folds
            )

    def predictions(self, recipe: Recipe, folds: tuple[Fold, ...]) -> tuple[Prediction, ...]:
        if isinstance(recipe, Single):
            records = (self.runner.record(recipe, fold) for fold in folds)
            return tuple(record.prediction for record in records if record and record.prediction)
        members = [self.predictions(member, folds) for member in recipe.members]
        if not folds[0].is_holdout:
            return combined_predictions(self.task, recipe, folds, members)
        return (self.combiner(recipe, self.task.folds).combine([each[0] for each in members]),)

    def combiner(self, recipe: Combined, folds: tuple[Fold, ...]) -> FittedCombiner:
        """The combiner of the final model, which learns from every fold."""
        members = [Prediction.join(self.predictions(member, folds)) for member in recipe.members]
        return fit_combiner(self.task, recipe, folds, members)


def fitted_elsewhere(model: Model) -> InputError:
    return InputError(
        f"{model.name} was fitted on other rows than this experiment's training rows. This call "
        "would fit it again, and the scores would not be those of the model given. To score it as "
        "it is, use predict_model(model, data=...), or score_models(models, data) to rank several. "
        "To fit it again here, use create_model(model)."
    )


def _size(task: Task) -> Size:
    outputs = task.target.width
    width = encoded_width(task.features, task.schema, task.settings, outputs)
    if width > MAX_ENCODED_WIDTH or width * len(task.y) > _MOST_ENCODED_CELLS:
        raise InputError(
            f"Encoding would give {width:,} columns for {len(task.y):,} rows; the limits are "
            f"{MAX_ENCODED_WIDTH:,} columns and {_MOST_ENCODED_CELLS:,} cells. Lower "
            f"{spelled('max_encoding_ohe')}, or leave text and many-valued columns out with "
            f"{spelled('ignore_features')}."
        )
    return Size(len(task.split.train), width, outputs)
