"""Work through the metrics with the user's own numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from automl.experiment.base import Base, fitted_model
from automl.experiment.signatures import checked

if TYPE_CHECKING:
    import pandas as pd

    from automl.display.explanations import Explanation


class Teaching(Base):
    @checked
    def score_counts(
        self, tp: int, fp: int, fn: int, tn: int, *, verbose: bool = True
    ) -> pd.Series:
        """Every metric of a confusion matrix, with the working shown. It needs no setup.

        `tp` and `fn` count the positive rows that were found and missed; `fp` and `tn` count the
        negative rows that were called positive and called negative.
        """
        from automl.display.explanations import explain_counts

        explanation = explain_counts((tp, fp, fn, tn), brief=True)
        return self._explained(explanation, verbose).scores

    @checked
    def explain_metrics(self, model_or_counts: Any, *, verbose: bool = True) -> Explanation:
        """Show each formula with your numbers in it, when it matters and how to read it.

        Takes a model, whose out-of-fold predictions are counted; or, with no setup, the result
        of `score_counts`, a dict with tp, fp, fn and tn, or a tuple in that order. The result's
        `str()` is the text, and its `scores` are the numbers.
        """
        from automl.display.explanations import explain_counts, explain_model

        if not hasattr(model_or_counts, "fit"):
            return self._explained(explain_counts(model_or_counts), verbose)
        evaluation = self._evaluation(fitted_model(model_or_counts), verbose)
        return self._explained(explain_model(self.study.task, evaluation), verbose)

    def _explained(self, explanation: Explanation, verbose: bool) -> Explanation:
        explanation.show(self._console(verbose))
        self._table = explanation.scores.to_frame().T
        return explanation
