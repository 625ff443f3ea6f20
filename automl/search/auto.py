"""The whole search in one call: race, tune, blend, then calibrate or choose a threshold."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from automl.data.split import Fold
from automl.errors import RunError
from automl.execution.pool import RESTART_SECONDS
from automl.execution.session import Limits, Session, Watcher
from automl.metrics.threshold import Goal
from automl.modeling.combiners import greedy_weights
from automl.modeling.model import Model
from automl.modeling.recipe import Single
from automl.results.evaluation import Entry, Evaluation
from automl.results.final import fit_model
from automl.results.leaderboard import leaderboard, ranked
from automl.results.study import Study
from automl.search import ensembles
from automl.search.compare import too_large
from automl.search.presets import presets
from automl.search.racing import Race, race_within_budget
from automl.settings import Auto

_TUNED_FAMILIES, _MOST_MEMBERS, _MOST_TRIALS = 3, 15, 100
# Past this many cells per second of one worker's budget, trying more models beats more folds.
_CELLS_PER_SECOND, _FEWER_FOLDS = 4_000, 5
_FEW_ROWS = 1_000
# A last fit has more rows than a fold's, and its time grows with them.
_MORE_ROWS = 1.25
# To restart a worker that the deadline stopped, and to pack and send back the fitted trees.
_HANDOVER_SECONDS = 1.0
# A fit of milliseconds must not be cut short by a moment's stall.
_LEAST_ALLOWANCE = 0.25


def search(study: Study, request: Auto, watcher: Watcher) -> Model:
    with study.runner.session(Limits(), watcher) as session:
        work = _Search(study, request, session, watcher)
        try:
            best = study.history.chosen = work.run()
        finally:
            study.history.board = leaderboard(
                study, work.rows, work.metric, partial=True, kept=study.history.chosen
            )
        work.allow_last_fits()
        return fit_model(study, best, session, final=request.finalize)


def _affordable_folds(study: Study, request: Auto) -> tuple[Fold, ...]:
    task, size = study.task, study.size
    cells = size.rows * len(task.schema.used) * (1 if size.classes == 2 else size.classes)
    tight = cells > _CELLS_PER_SECOND * 60 * request.budget_time * study.runner.workers
    fewer = (
        tight and len(task.folds) > _FEWER_FOLDS and isinstance(task.settings.fold_strategy, str)
    )
    return study.folds(_FEWER_FOLDS if fewer else None)[0]


class _Search:
    best: Evaluation

    def __init__(self, study: Study, request: Auto, session: Session, watcher: Watcher) -> None:
        self.watcher = watcher
        self.study, self.session, self.folds = study, session, _affordable_folds(study, request)
        self.metric = study.metrics[request.optimize]
        self.started = time.monotonic()
        # The last fit of every member takes about one more fold, and deriving the rest a little.
        refit_rows = 1 / study.task.settings.train_size if request.finalize else 1
        refit_share = refit_rows / max(len(self.folds) - 1, 1)
        budget = 60 * request.budget_time
        self.end, self.refit_rows = self.started + budget, refit_rows
        self.seconds = (0.97 * budget - min(RESTART_SECONDS, budget / 5)) / (1 + refit_share)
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
        history = study.history
        history.request, history.sort, history.steps = request, self.metric.name, []
        history.searched, history.chosen = True, None

    def run(self) -> Evaluation:
        self._step("race", self._race)
        self._step("tune", self._tune)
        self._step("blend", self._blend)
        if self.metric.reads == "probability":
            self._step("calibrate", self._calibrate)
        elif self.goal is not None:
            self._step("threshold", self._choose_threshold)
        return self.best

    def allow_last_fits(self) -> None:
        """By luck, early stopping can run several times as long as it did on the folds."""
        runner, growth = self.study.runner, self.refit_rows * _MORE_ROWS
        usual = {
            single.identity.key: growth
            * fmean(r.seconds for fold in self.folds if (r := runner.record(single, fold)))
            for single in self.best.recipe.singles
        }
        spare = self.end - time.monotonic() - sum(usual.values()) / runner.workers
        boosters = sum(single.stops_early for single in self.best.recipe.singles)
        share = (spare - _HANDOVER_SECONDS) / max(boosters, 1)
        self.session.allowances = {
            key: max(own + share, own / _MORE_ROWS, _LEAST_ALLOWANCE) for key, own in usual.items()
        }

    def _step(self, step: str, work: Callable[[], None]) -> None:
        self.watcher.begin(step)
        work()
        best, steps = self.best, self.study.history.steps
        score = self.study.scorer.mean(best, self.metric)
        gain = self.metric.sign * (score - steps[-1]["score"]) + 0.0 if steps else math.nan
        seconds = time.monotonic() - self.started - sum(each["seconds"] for each in steps)
        steps.append(
            {"step": step, "model": best.name, "score": score, "gain": gain, "seconds": seconds}
        )

    def _until(self, share: float) -> None:
        self.session.extend(self.started + share * self.seconds)

    def _keep(self, row: Evaluation) -> Evaluation:
        row = self.study.history.add(row)
        self.rows = list(dict.fromkeys([*self.rows, row]))
        self.finished = [each for each in ranked(self.study, self.rows, self.metric) if each.ok]
        return row

    def _challenge(self, row: Evaluation) -> None:
        self.best = ranked(self.study, [self.best, self._keep(row)], self.metric)[0]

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
        race = Race(study, self.session, self.folds, self.metric)
        self._until(1.0)
        try:
            race_within_budget(race, entries, 0.4, then=self._by_use_in_a_blend)
            # Other beaten models may yet help the blend, so the better ones finish if they can.
            self._until(0.5)
            beaten = ranked(study, list(race.out.values()), self.metric)[:_MOST_MEMBERS]
            study.run([row.entry for row in beaten], self.folds, self.session)
        finally:
            for entry in entries:
                row = study.evaluation(entry, self.folds, self.session)
                self._keep(row if row.ok else race.out.get(entry, row))
        if not self.finished:
            raise RunError(
                "No model finished its folds within the budget. Raise budget_time, or use fewer "
                "folds in setup."
            )
        self.best = self.finished[0]

    def _by_use_in_a_blend(self, entries: Sequence[Entry]) -> list[Entry]:
        """The models that a blend of the first fold leans on, by their weight per second."""
        study, first = self.study, self.folds[:1]
        rows = [study.evaluation(Entry(entry.recipe), first, self.session) for entry in entries]
        tried = {
            e: r
            for e, r in zip(entries, rows, strict=True)
            if r.ok and r.recipe.kind == "probability"
        }
        if not tried:
            return []
        members = [row.predictions[0] for row in tried.values()]
        weights = greedy_weights(
            members, study.task.y[first[0].valid], study.task.weights_of(first[0].valid)
        )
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
            used = (time.monotonic() - self.started) / self.seconds
            self._until(used + (1 - used) / (len(leaders) - position))
            # With no time for a few whole cross-validations, the next leader gets this share.
            if self.session.seconds_left() < 2 * sum(row.seconds) / self.study.runner.workers:
                continue
            _, space = search_space(self.study, row.entry, None)
            found = tune(
                self.study, self.session, row, self.metric, space, _MOST_TRIALS, must_beat_base=True
            )
            if found.best is not None:
                self._challenge(found.best)

    def _blend(self) -> None:
        members = [row.entry for row in self.finished if row.recipe.id != "dummy"]
        if len(members) < 2:
            return
        entry = ensembles.blend(self.study, members, method="hedged blend")
        blend = self._keep(self._derived(entry))
        self._challenge(blend)
        # The best single model's score is the luckiest of hundreds, and the blend's is
        # cross-fitted. On few rows, probabilities that trust such luck are far too sure.
        few_rows = len(blend.rows) < _FEW_ROWS
        if few_rows and self.metric.reads == "probability" and blend in self.finished:
            self.best = blend

    def _calibrate(self) -> None:
        self._challenge(self._derived(ensembles.calibrate(self.best.entry, "temperature")))

    def _choose_threshold(self) -> None:
        entry = replace(self.best.entry, threshold=self.goal)
        row = self.study.evaluation(entry, self.folds, self.session)
        self._challenge(replace(row, id=f"{row.id}_threshold"))
