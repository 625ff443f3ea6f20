"""What each metric for classes means, in words for a beginner."""

from functools import partial

from automl.display.glossary import Term

_COUNTS = "Of 200 rows, TP = 30, FP = 10, FN = 20 and TN = 140."
_SCORES = "Two positive rows score 0.9 and 0.4; three negative rows score 0.6, 0.5 and 0.1."

CELLS = {
    "TP": "true positive: a positive row called positive",
    "FP": "false positive: a negative row called positive (a false alarm)",
    "FN": "false negative: a positive row called negative (a miss)",
    "TN": "true negative: a negative row called negative",
}
_GRADES = {
    "auc": ((0.9, "excellent"), (0.8, "good"), (0.7, "fair"), (0.6, "poor"), (0, "fail")),
    "kappa": ((0.6, "good agreement"), (0, "short of good agreement"), (-1, "worse than chance")),
}


def grade(score: float, metric_id: str = "auc") -> str:
    """By the figure as it is shown, so that 0.900 is never called merely good. May be empty."""
    return next(
        (word for least, word in _GRADES.get(metric_id, ()) if round(score, 3) >= least), ""
    )


_of_counts = partial(Term, given=_COUNTS, key=[f"{cell}, {words}" for cell, words in CELLS.items()])

TERMS = {
    "acc": _of_counts(
        title="Accuracy",
        japanese="正解率",
        formula="(TP + TN) / (TP + FP + FN + TN)",
        meaning="The share of all rows that the model calls right.",
        matters="When the classes are of similar size and every mistake costs about the same.",
        reading="From 0 to 1. Compare it with the share of the largest class, which a model "
        "scores by always giving that answer.",
        example="(30 + 140) / 200 = 0.850",
        also=("正答率",),
    ),
    "auc": Term(
        title="AUC",
        japanese="ROC曲線下面積",
        formula="(pairs in the right order + tied pairs / 2) / all pairs",
        meaning="The area under the ROC curve: the chance that a positive row gets a higher score "
        "than a negative row, when one of each is drawn at random.",
        matters="When rows are to be ranked, or the threshold is not chosen yet. No threshold "
        "changes it.",
        reading="0.5 is guessing and 1 is perfect. As a rule of thumb, from 0.9 is excellent, "
        "from 0.8 good, from 0.7 fair, from 0.6 poor, and less is a fail.",
        example="(4 + 0 / 2) / (2 * 3) = 0.667",
        given=_SCORES,
        also=("曲線下面積",),
    ),
    "recall": _of_counts(
        title="Recall",
        japanese="再現率",
        formula="TP / (TP + FN)",
        meaning="The share of the positive rows that the model finds.",
        matters="When a miss is costly, as in screening for a disease.",
        reading="From 0 to 1. Calling every row positive scores 1, so read it with precision.",
        example="30 / (30 + 20) = 0.600",
        also=("感度", "真陽性率"),
    ),
    "precision": _of_counts(
        title="Precision",
        japanese="適合率",
        formula="TP / (TP + FP)",
        meaning="The share of the rows called positive that really are positive.",
        matters="When a false alarm is costly, as when real mail lands in the spam folder.",
        reading="From 0 to 1. Calling only the surest row positive can score 1, so read it "
        "with recall.",
        example="30 / (30 + 10) = 0.750",
        also=("陽性的中率",),
    ),
    "f1": _of_counts(
        title="F1",
        japanese="F1値",
        formula="2 * precision * recall / (precision + recall)",
        meaning="The harmonic mean of precision and recall, which is high only when both are.",
        matters="When the positive class is the one of interest, and misses and false alarms "
        "both count.",
        reading="From 0 to 1, never above the plain mean of the two. It ignores TN, so it "
        "changes when the other class is taken as positive.",
        example="2 * 0.750 * 0.600 / (0.750 + 0.600) = 0.667",
        also=("F値", "F1スコア"),
    ),
    "kappa": _of_counts(
        title="Kappa",
        japanese="カッパ係数",
        formula="(accuracy - chance) / (1 - chance)",
        meaning="Cohen's kappa: how far accuracy has come from the level of chance towards "
        "a perfect score.",
        matters="When one class is so common that blind guesses are often right. Chance is the "
        "accuracy of giving the same answers to rows picked at random.",
        reading="From -1 to 1. 0 is chance, and a negative kappa is worse than chance. "
        "From 0.6 is usually taken as good agreement.",
        example="(0.850 - 0.650) / (1 - 0.650) = 0.571",
        given=f"{_COUNTS} So 50 are positive and 40 are called positive, and chance is "
        "(50 * 40 + 150 * 160) / 200^2 = 0.650.",
        also=("κ係数",),
    ),
    "mcc": _of_counts(
        title="MCC",
        japanese="マシューズ相関係数",
        formula="(TP * TN - FP * FN) / sqrt((TP+FP) * (TP+FN) * (TN+FP) * (TN+FN))",
        meaning="The Matthews correlation coefficient: how closely the model's answers follow "
        "the true classes.",
        matters="When you want one number that uses all four counts and treats the classes "
        "alike, however unequal their sizes.",
        reading="From -1 to 1. 1 is always right, 0 is no better than guessing, and with two "
        "classes -1 is always wrong.",
        example="(30 * 140 - 10 * 20) / sqrt(40 * 50 * 150 * 160) = 0.577",
    ),
    "macro_f1": _of_counts(
        title="Macro F1",
        japanese="マクロF1",
        formula="sum of each class's F1 / number of classes",
        meaning="The plain mean of every class's F1, so a rare class counts as much as a "
        "common one.",
        matters="When the classes are of unequal size and each of them is of interest.",
        reading="From 0 to 1. With two classes, always giving the same answer scores under 0.5.",
        example="(0.667 + 0.903) / 2 = 0.785",
        given=f"{_COUNTS} F1 is 0.667 for the positive class and 0.903 for the other.",
        also=("マクロ平均F1",),
    ),
    "balanced_accuracy": _of_counts(
        title="Balanced Accuracy",
        japanese="均衡正解率",
        formula="sum of each class's recall / number of classes",
        meaning="The plain mean of every class's recall: the accuracy that the model would "
        "have if the classes were of equal size.",
        matters="When a large class would otherwise hide the mistakes made on a small one.",
        reading="From 0 to 1. Always giving the same answer scores 1 / number of classes.",
        example="(30 / 50 + 140 / 150) / 2 = 0.767",
        also=("バランス正解率",),
    ),
    "specificity": _of_counts(
        title="Specificity",
        japanese="特異度",
        formula="TN / (TN + FP)",
        meaning="The share of the negative rows that the model calls negative.",
        matters="When negative rows must be left alone, as when a false alarm sends a healthy "
        "person for treatment.",
        reading="From 0 to 1. Calling every row negative scores 1, so read it with recall.",
        example="140 / (140 + 10) = 0.933",
        also=("真陰性率",),
    ),
    "pr_auc": Term(
        title="PR AUC",
        japanese="PR曲線下面積",
        formula="mean of the precision with the threshold at each positive row's score",
        meaning="The average precision met while going down the ranked rows to find every "
        "positive one.",
        matters="When positive rows are rare and the top of the ranking is what gets used.",
        reading="From 0 to 1. Guessing scores about the share of positive rows, not 0.5.",
        example="(1 / 1 + 2 / 4) / 2 = 0.750",
        given=_SCORES,
        also=("平均適合率",),
    ),
    "log_loss": Term(
        title="Log Loss",
        japanese="対数損失",
        formula="mean of -ln(probability given to the true class)",
        meaning="A penalty on the probabilities that grows steeply when the model is sure "
        "and wrong.",
        matters="When the probabilities themselves are used, and a confident mistake is costly.",
        reading="Lower is better, and 0 is perfect. With two classes, always saying 0.5 "
        "scores 0.693.",
        example="-(ln(0.9) + ln(0.4) + ln(0.4) + ln(0.5) + ln(0.9)) / 5 = 0.547",
        given=f"{_SCORES} A negative row's true class gets 1 minus its score.",
        also=("交差エントロピー",),
    ),
    "cost": _of_counts(
        title="Cost",
        japanese="コスト",
        formula="sum of (each count * its cost) / rows",
        meaning="What the model's answers cost per row, on average, by the costs that you gave.",
        matters="When you know what a miss and a false alarm each cost.",
        reading="Lower is better. Compare it with the cost of giving every row the same answer.",
        example="(10 * 1 + 20 * 5) / 200 = 0.550",
        given=f"{_COUNTS} A false alarm costs 1, and a miss costs 5.",
    ),
    "brier": Term(
        title="Brier",
        japanese="ブライアスコア",
        formula="mean of (probability - truth)^2, with truth 1 if positive and 0 if not",
        meaning="The mean squared distance between the probabilities and what really happened.",
        matters="When a probability of 0.7 should come true about 7 times in 10.",
        reading="Lower is better, and 0 is perfect. With two classes, always saying 0.5 "
        "scores 0.25.",
        example="(0.1^2 + 0.6^2 + 0.6^2 + 0.5^2 + 0.1^2) / 5 = 0.198",
        given=_SCORES,
    ),
}
