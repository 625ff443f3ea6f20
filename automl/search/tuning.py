"""Search a model's parameters with Optuna, racing each batch of settings against the best."""

import contextlib
import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from automl.data.split import Fold
from automl.errors import InputError, RunError, counted
from automl.execution.scheduler import Watcher
from automl.execution.session import Session
from automl.metrics.registry import Metric
from automl.modeling.parameters import full_names
from automl.modeling.recipe import Single
from automl.modeling.spec import Range
from automl.results.evaluation import Entry, Evaluation
from automl.results.final import fit_model
from automl.results.history import SearchResult
from automl.results.study import Study
from automl.search.probing import probed_aim
from automl.search.racing import Race
from automl.settings.options import MAPPING, as_list
from automl.settings.search import Tune

# In a notebook without widgets, Optuna's import warns about a progress bar that we never show.
with warnings.catch_warnings(action="ignore"):
    import optuna
    from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
    from optuna.exceptions import ExperimentalWarning
    from optuna.study import StudyDirection
    from optuna.trial import TrialState

# Fixed, not the worker count, so that a seed gives the same trials on any machine.
_BATCH = 5
_USUAL_TRIALS, _USUAL_CROSS_VALIDATIONS = 40, 10
_RISK, _MARGIN = 0.2, 0.0005
_SET_BY_EARLY_STOPPING = ("n_estimators", "learning_rate")


@dataclass(frozen=True, eq=False)
class Tuned:
    """`best` is None if no setting finished, else it has `settings`. `failures` gives reasons."""

    best: Evaluation | None
    tuner: optuna.Study
    failures: list[str]
    settings: dict[str, Any]

    def notes(self, returned: Evaluation, metric: Metric) -> list[str]:
        failed = counted(len(self.failures), "setting")
        notes = [f"{failed} failed. The first: {why}" for why in self.failures[:1]]
        tried = f"Tried {counted(len(self.tuner.trials), 'setting')} for {metric.name}."
        if returned is not self.best:
            return [
                *notes,
                f"{tried} None beat the model given, which is returned with its scores.",
            ]
        shown = ", ".join(
            f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value!r}"
            for name, value in self.settings.items()
        )
        return [
            *notes,
            f"{tried} The best has {shown}.",
            "It was picked on these same folds, so its scores run high.",
        ]


def tune_one(
    study: Study, model: Any, folds: tuple[Fold, ...], request: Tune, watcher: Watcher
) -> tuple[SearchResult, optuna.Study]:
    """All of `tune_model`."""
    entry, space = search_space(study, study.entry(model), request.custom_grid)
    named = None if request.optimize is None else study.metrics[request.optimize]
    if named:
        study.require_measurable(entry, named)
    trials = request.n_iter or (None if request.budget_time is None else math.inf)
    with study.runner.session(watcher, request.budget_time) as session:
        given = study.evaluate(entry, folds, session)
        if named:
            aim = study.task.kind.tuning_aim(study.task, named)
        else:
            aim = probed_aim(study, session, folds, [given])
        base, metric = aim.row(study.task, given), aim.metric
        found = tune(
            study, session, base, metric, space, trials, must_beat_base=request.choose_better
        )
        contenders = list(filter(None, [base if request.choose_better else None, found.best]))
        if not contenders:
            raise RunError(f"No setting finished. {' '.join(found.failures[:3])}")
        best = max(contenders, key=lambda each: study.scorer.merit(each, metric))
        tuned = fit_model(study, best, session)
    notes = [*filter(None, [aim.reason]), *found.notes(best, metric)]
    if (sort := study.sort.name) != metric.name and study.history.search.request:
        notes.append(f"The leaderboard ranks by {sort}; optimize={sort!r} tunes for that.")
    listed = [] if study.history.row_of(model) else [given]
    result = SearchResult(
        tuple(listed if best is base else [*listed, best]),
        (tuned,),
        best,
        made_from=() if best is base else (base,),
        metric=metric,
        notes=tuple(notes),
        dropped_candidates=True,
    )
    return result, found.tuner


def search_space(
    study: Study, entry: Entry, grid: Mapping[str, Any] | None
) -> tuple[Entry, dict[str, Any]]:
    """What to tune, and each parameter's distribution or values, checked before any fit."""
    recipe = entry.recipe
    if not isinstance(recipe, Single):
        raise InputError(f"{recipe.name} has no parameters of its own. Tune its members first.")
    if grid is None:
        spec = study.registry.spec_of(recipe)
        fixed = [*_SET_BY_EARLY_STOPPING] if recipe.stops_early else []
        if study.options.fix_imbalance or recipe.estimator.get_params().get("class_weight"):
            fixed.append("class_weight")  # The user has said what the classes weigh.
        grid = {k: v for k, v in (spec.space if spec else {}).items() if k not in fixed}
    MAPPING.check("custom_grid", grid)
    space = {name: _dimension(values) for name, values in grid.items()}
    if not space or [] in space.values():
        raise InputError(
            f"There is nothing to try for {recipe.name}. "
            "Pass custom_grid, as in {'max_depth': [2, 4, 8]}."
        )
    recipe = study.registry.for_parameters(recipe, space, study.size, study.options.session_id)
    full_names(recipe.estimator, space)
    return replace(entry, recipe=recipe), space


def _dimension(values: Any) -> BaseDistribution | list[Any]:
    if isinstance(values, Range):
        whole = isinstance(values.low, int) and isinstance(values.high, int)
        if whole:
            return IntDistribution(int(values.low), int(values.high), log=values.log)
        return FloatDistribution(values.low, values.high, log=values.log)
    if isinstance(values, BaseDistribution):
        return values
    if hasattr(values, "rvs"):
        raise InputError("custom_grid takes lists or optuna.distributions, not SciPy's.")
    return [getattr(value, "item", lambda v=value: v)() for value in as_list(values)]


def tune(
    study: Study,
    session: Session,
    base: Evaluation,
    metric: Metric,
    space: dict[str, Any],
    trials: float | None,
    *,
    must_beat_base: bool,
) -> Tuned:
    """Try up to `trials` settings, or as many as the session's deadline allows.

    With None, the work is counted in fits, as settings that tie cost far more than those dropped.
    """
    recipe, scorer = base.recipe, study.scorer
    assert isinstance(recipe, Single)
    renamed = replace(recipe, id=f"{recipe.id}_tuned", name=f"{recipe.name} (tuned)")
    finished: dict[Evaluation, dict[str, Any]] = {}
    failures: list[str] = []

    def best_of(rows: Iterable[Evaluation]) -> Evaluation | None:
        return max(rows, key=lambda row: scorer.merit(row, metric), default=None)

    with _quiet_optuna():
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=_BATCH, seed=study.options.session_id, constant_liar=True
        )
        direction = StudyDirection.MAXIMIZE if metric.greater_is_better else StudyDirection.MINIMIZE
        tuner = optuna.create_study(direction=direction, sampler=sampler, study_name=renamed.id)
        asked = _ask(tuner, space, trials or _USUAL_TRIALS)
        fits_left = math.inf if trials else _USUAL_CROSS_VALIDATIONS * len(base.folds)
        while (
            session.seconds_left() > 0
            and (fits_left > 0 or tuner.get_trials(False, [TrialState.WAITING]))
            and (batch := list(itertools.islice(asked, _BATCH)))
        ):
            entries = [replace(base.entry, recipe=renamed.with_params(p)) for _, p in batch]
            rival = best_of([base, *finished] if must_beat_base else finished)
            race = Race(study, session, base.folds, metric, risk=_RISK, margin=_MARGIN)
            race.run([*([rival.entry] if rival else []), *entries], session)
            for (trial, params), entry in zip(batch, entries, strict=True):
                row = race.out.get(entry) or study.evaluation(entry, base.folds, session)
                score, fits_left = scorer.mean(row, metric), fits_left - len(row.predictions)
                if math.isnan(score):
                    tuner.tell(trial, state=TrialState.FAIL)
                    if row.state in ("ok", "failed"):
                        failures.append(f"{params}: {scorer.reason(row, metric) or row.status}")
                elif row.ok:
                    tuner.tell(trial, score)
                    finished[row] = params
                else:
                    trial.report(score, len(row.folds))
                    tuner.tell(trial, state=TrialState.PRUNED)
    best = best_of(finished)
    return Tuned(best, tuner, failures, finished[best] if best else {})


def _by_key(values: list[Any]) -> dict[Any, Any]:
    """Optuna stores only plain values, and takes 1 for 1.0. Such values go by their text."""
    plain = {v if isinstance(v, str | int | float | None) else repr(v): v for v in values}
    return max(plain, {repr(v): v for v in values}, key=len)


def _ask(
    tuner: optuna.Study, space: dict[str, Any], trials: float
) -> Iterator[tuple[optuna.Trial, dict[str, Any]]]:
    """Trials with their parameters. A grid that fits in the count is tried whole, once."""
    choices = {name: _by_key(values) for name, values in space.items() if isinstance(values, list)}
    if len(choices) == len(space) and (size := math.prod(map(len, choices.values()))) <= min(
        trials, 1000
    ):
        trials = size
        for combination in itertools.product(*choices.values()):
            tuner.enqueue_trial(dict(zip(choices, combination, strict=True)))
    categorical = optuna.distributions.CategoricalDistribution
    distributions = space | {name: categorical(list(values)) for name, values in choices.items()}
    while len(tuner.get_trials(deepcopy=False, states=_ASKED)) < trials:
        trial = tuner.ask(distributions)
        yield trial, {k: choices[k][v] if k in choices else v for k, v in trial.params.items()}


_ASKED = tuple(state for state in TrialState if state != TrialState.WAITING)


@contextlib.contextmanager
def _quiet_optuna() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        # Older releases call constant_liar experimental.
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            yield
    finally:
        optuna.logging.set_verbosity(level)
