"""What a model said about some rows, beside the truth: the one input of every metric."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from automl.arrays import Array
from automl.data.target import Target
from automl.metrics.counts import Counts, tally

ScoreKind = Literal["probability", "decision", "label", "value"]


def usual_threshold(kind: ScoreKind) -> float:
    """Where two classes' scores meet. Without a threshold, a tie there goes to the first class."""
    return 0.0 if kind == "decision" else 0.5


@dataclass(frozen=True, eq=False)
class Prediction:
    """An encoded answer for each row, and a score for each row and class.

    A predicted number is its own answer, and its own single score.
    """

    answers: Array
    scores: Array
    kind: ScoreKind

    @staticmethod
    def of(scores: Array, kind: ScoreKind) -> "Prediction":
        """The answers that these scores give by themselves."""
        return Prediction(scores[:, 0] if kind == "value" else scores.argmax(1), scores, kind)

    def take(self, rows: Array) -> "Prediction":
        return Prediction(self.answers[rows], self.scores[rows], self.kind)

    def at(self, threshold: float | None, positive: int | None) -> "Prediction":
        """Call a row positive when its score is at least the threshold."""
        if threshold is None or positive is None:
            return self
        called = self.scores[:, positive] >= threshold
        return replace(self, answers=np.where(called, positive, 1 - positive))

    @staticmethod
    def join(parts: "list[Prediction] | tuple[Prediction, ...]") -> "Prediction":
        answers = np.concatenate([part.answers for part in parts])
        return Prediction(answers, np.concatenate([part.scores for part in parts]), parts[0].kind)


@dataclass(frozen=True, eq=False)
class Outcome:
    """`weights` is None, one per row, or of shape (rows, draws) to score many draws at once."""

    y: Array
    prediction: Prediction
    target: Target
    average: str = "macro"
    weights: Array | None = None

    @cached_property
    def mass(self) -> Array:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @cached_property
    def counts(self) -> Counts:
        size, called = len(self.target.classes), self.prediction.answers
        right = called == self.y
        by_truth = tally(self.y + size * right, self.mass, 2 * size)
        hits = by_truth[..., size:]
        predicted = tally(called, self.mass, size)
        return Counts(
            hits, by_truth[..., :size] + hits, predicted, self.target.positive, self.average
        )
