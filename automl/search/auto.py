"""The whole search in one call: race, tune, blend, then calibrate or choose a threshold."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from automl.data.split import Fold
from automl.errors import RunError
from automl.execution.pool import RESTART_SECONDS
from automl.execution.scheduler import Watcher
from automl.execution.session import Session
from automl.metrics.threshold import Goal
from automl.modeling.combiners import Blend, Combiner
from automl.modeling.recipe import BASELINE, Combined, Single
from automl.results.aim import Aim
from automl.results.cross_fitting import fit_combiner
from automl.results.evaluation import Entry, Evaluation, unique_id
from automl.results.final import fit_model
from automl.results.history import SearchResult, Step
from automl.results.leaderboard import leaderboard, ranked
from automl.results.study import Study
from automl.results.uncertainty import margins_ahead
from automl.search import ensembles
from automl.search.candidates import too_large
from automl.search.ensembles import AVERAGED
from automl.search.presets import presets
from automl.search.probing import probed_aim
from automl.search.racing import Race, race_within_budget
from automl.settings import Auto
from automl.wording import spelled

_TUNED_FAMILIES, _MOST_TRIALS = 3, 100
# Past this many cells per second of one worker's budget, trying more models beats more folds.
_CELLS_PER_SECOND, _FEWER_FOLDS = 1_000, 5
_FEW_ROWS, _RARE_LUCK = 1_000, 0.002
# A last fit has more rows than a fold's, and its time grows with them.
_MORE_ROWS = 1.25
# To restart a worker that the deadline stopped, and to pack and send back the fitted trees.
_HANDOVER_SECONDS = 1.0
# A fit of milliseconds must not be cut short by a moment's stall.
_LEAST_ALLOWANCE = 0.25


def search(study: Study, request: Auto, watcher: Watcher) -> SearchResult:
    """If it is interrupted or no model finishes, the result still holds every row."""
    chosen, models, error = None, [], None
    with study.runner.session(watcher, request.budget_time, last_fits=0) as session:
        work = _Search(study, request, session)
        try:
            chosen = work.run()
            last_fits = session.within(replace(session.budget, allowances=work.allowances()))
            models = [fit_model(study, chosen, last_fits, final=request.finalize)]
        except (KeyboardInterrupt, RunError) as stop:
            error = stop
    board = leaderboard(
        study.scorer,
        work.rows,
        work.aim,
        study.metrics.columns(work.metric),
        notes=[study.runner.store.trouble],
        partial=True,
        option="optimize",
        kept=chosen,
    )
    return SearchResult(
        tuple(work.rows),
        tuple(models),
        chosen,
        request=request,
        board=board,
        steps=tuple(work.steps),
        dropped_candidates=True,
        error=error,
    )


def _affordable_folds(study: Study, request: Auto) -> tuple[Fold, ...]:
    task, size = study.task, study.size
    cells = size.rows * len(task.schema.used) * (1 if size.outputs == 2 else size.outputs)
    tight = cells > _CELLS_PER_SECOND * 60 * request.budget_time * study.runner.workers
    fewer = (
        tight and len(task.folds) > _FEWER_FOLDS and isinstance(task.settings.fold_strategy, str)
    )
    return study.folds(_FEWER_FOLDS if fewer else None)[0]


class _Search:
    best: Evaluation

    def __init__(self, study: Study, request: Auto, session: Session) -> None:
        self.study, self.session, self.folds = study, session, _affordable_folds(study, request)
        # The last fit of every member takes about one more fold, and deriving the rest a little.
        self.refit_rows = 1 / study.task.settings.train_size if request.finalize else 1
        refit_share = self.refit_rows / max(len(self.folds) - 1, 1)
        whole = session.budget.seconds
        self.seconds = (0.97 * whole - min(RESTART_SECONDS, whole / 5)) / (1 + refit_share)
        if request.optimize is None:
            self.aim = probed_aim(study, session, self.folds)
        else:
            self.aim = Aim(study.metrics[request.optimize])
        self.metric = self.aim.metric
        # Searching a threshold for the user's own function is too slow to fit in a budget.
        takes_threshold = self.metric.of_counts is not None and not Goal(self.metric).one_sided
        self.goal = (
            Goal(self.metric)
            if takes_threshold and study.task.target.positive is not None
            else None
        )
        # Accuracy is near its best at 0.5, so there a threshold is only tried at the end.
        self.rule = None if self.metric.id == "acc" else self.goal
        self.rows: list[Evaluation] = []
        self.finished: list[Evaluation] = []
        self.steps: list[Step] = []

    def run(self) -> Evaluation:
        self._step("race", self._race)
        self._step("tune", self._tune)
        self._step("blend", self._blend)
        if self.metric.reads == "probability":
            self._step("calibrate", self._calibrate)
        elif self.goal is not None:
            self._step("threshold", self._choose_threshold)
        return self.best

    def allowances(self) -> dict[str, float]:
        """By luck, early stopping can run several times as long as it did on the folds."""
        runner, growth = self.study.runner, self.refit_rows * _MORE_ROWS
        usual = {
            single.identity.key: growth
            * fmean(r.seconds for fold in self.folds if (r := runner.record(single, fold)))
            for single in self.best.recipe.singles
        }
        spare = self.session.seconds_left() - sum(usual.values()) / runner.workers
        boosters = sum(single.stops_early for single in self.best.recipe.singles)
        share = (spare - _HANDOVER_SECONDS) / max(boosters, 1)
        return {
            key: max(own + share, own / _MORE_ROWS, _LEAST_ALLOWANCE) for key, own in usual.items()
        }

    def _step(self, step: str, work: Callable[[], None]) -> None:
        self.session.scheduler.watcher.begin(step)
        work()
        score = self.study.scorer.mean(self.best, self.metric)
        gain = self.metric.sign * (score - self.steps[-1].score) + 0.0 if self.steps else math.nan
        seconds = self.session.budget.seconds_used() - sum(each.seconds for each in self.steps)
        self.steps.append(Step(step, self.best.name, score, gain, seconds))

    def _until(self, share: float) -> Session:
        """The session for work that must end by this share of the search's time."""
        return self.session.within(self.session.budget.first(share * self.seconds))

    def _keep(self, row: Evaluation) -> Evaluation:
        known = next((each for each in self.rows if each.key == row.key and each.ok), None)
        if known is None:
            known = replace(row, id=unique_id(row.id, self.rows))
            self.rows.append(known)
        self.finished = [each for each in self._ranked(self.rows) if each.ok]
        return known

    def _ranked(self, rows: Sequence[Evaluation]) -> list[Evaluation]:
        return ranked(self.study.scorer, rows, self.metric)

    def _challenge(self, row: Evaluation) -> None:
        self.best = self._ranked([self.best, self._keep(row)])[0]

    def _derived(self, entry: Entry) -> Evaluation:
        return self.study.evaluation(replace(entry, threshold=self.rule), self.folds, self.session)

    def _race(self) -> None:
        study = self.study
        entries = [
            replace(entry, threshold=self.rule)
            for entry in presets(study)
            if not (
                self.metric.lacks(entry.recipe.kind)
                or study.obstacle(entry)
                or too_large(study, entry)
            )
        ]
        race = Race(study, self._until(1.0), self.folds, self.metric)
        try:
            race_within_budget(race, entries, 0.4, then=self._by_use_in_a_blend)
            # A beaten model adds more to the blend than tuning does, so those finish too.
            beaten = self._ranked(list(race.out.values()))
            study.run([row.entry for row in beaten], self.folds, self._until(1.0))
        finally:
            for entry in entries:
                row = study.evaluation(entry, self.folds, self.session)
                self._keep(row if row.ok else race.out.get(entry, row))
        if not self.finished:
            raise RunError(
                "No model finished its folds within the budget. "
                f"Raise {spelled('budget_time')}, or lower {spelled('fold')}."
            )
        self.best = self.finished[0]

    def _by_use_in_a_blend(self, entries: Sequence[Entry]) -> list[Entry]:
        """The models that a blend of the first fold leans on, by their weight per second."""
        study, first = self.study, self.folds[:1]
        rows = [study.evaluation(Entry(entry.recipe), first, self.session) for entry in entries]
        tried = {
            e: r for e, r in zip(entries, rows, strict=True) if r.ok and r.recipe.kind in AVERAGED
        }
        if not tried:
            return []
        members = [row.predictions[0] for row in tried.values()]
        rule = Combined("", "", (), Combiner("blend"))
        blend = fit_combiner(study.task, rule, first, members)
        assert isinstance(blend, Blend)
        weights = blend.weights
        worth = {
            e: w / row.seconds[0] for (e, row), w in zip(tried.items(), weights, strict=True) if w
        }
        return sorted(worth, key=lambda entry: -worth[entry])

    def _tune(self) -> None:
        from automl.search.tuning import search_space, tune

        leaders: dict[str | None, Evaluation] = {}
        for row in self.finished:
            spec = (
                self.study.registry.spec_of(row.recipe) if isinstance(row.recipe, Single) else None
            )
            if spec and spec.space and len(leaders) < _TUNED_FAMILIES:
                leaders.setdefault(spec.id, row)
        for position, row in enumerate(leaders.values()):
            used = self.session.budget.seconds_used() / self.seconds
            session = self._until(used + (1 - used) / (len(leaders) - position))
            # With no time for a few whole cross-validations, the next leader gets this share.
            if session.seconds_left() < 2 * sum(row.seconds) / self.study.runner.workers:
                continue
            _, space = search_space(self.study, row.entry, None)
            found = tune(
                self.study, session, row, self.metric, space, _MOST_TRIALS, must_beat_base=True
            )
            if found.best is not None:
                self._challenge(found.best)

    def _blend(self) -> None:
        members = [row.entry for row in self.finished if row.recipe.id != BASELINE]
        if len(members) < 2:
            return
        method = "mixture" if self.study.task.target.classes else "hedged blend"
        entry = ensembles.blend(self.study, members, method=method)
        blend = self._keep(self._derived(entry))
        self._challenge(blend)
        # The best single model's score is the luckiest of hundreds, and the blend's is
        # cross-fitted. On few rows, probabilities that trust such luck are far too sure.
        few_rows = len(blend.rows) < _FEW_ROWS
        if few_rows and self.metric.reads in AVERAGED and blend in self.finished:
            ahead = margins_ahead(self.study.scorer, [self.best], blend, self.metric, _RARE_LUCK)
            self.best = blend if ahead[0] <= 1 else self.best

    def _calibrate(self) -> None:
        self._challenge(self._derived(ensembles.calibrate(self.best.entry, "temperature")))

    def _choose_threshold(self) -> None:
        entry = replace(self.best.entry, threshold=self.goal)
        row = self.study.evaluation(entry, self.folds, self.session)
        self._challenge(replace(row, id=f"{row.id}_threshold"))
