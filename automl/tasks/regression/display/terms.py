"""What each metric for numbers means, in words for a beginner."""

from functools import partial

from automl.display.glossary import Term

_term = partial(
    Term,
    given="The actual values are 10, 20 and 30, and the model predicts 12, 19 and 24. So the "
    "errors are -2, 1 and 6.",
)
_IN_UNITS = "Lower is better, and 0 is perfect. It is in the target's own units"

TERMS = {
    "mae": _term(
        title="MAE",
        japanese="平均絶対誤差",
        formula="sum of |actual - predicted| / rows",
        meaning="The mean absolute error: how far off a prediction is, on average.",
        matters="When an error twice as large is twice as bad.",
        reading=f"{_IN_UNITS}.",
        example="(2 + 1 + 6) / 3 = 3.000",
    ),
    "mse": _term(
        title="MSE",
        japanese="平均二乗誤差",
        formula="sum of (actual - predicted)^2 / rows",
        meaning="The mean squared error, in which a few large errors outweigh many small ones.",
        matters="When an error twice as large is four times as bad.",
        reading=f"{_IN_UNITS}, squared, so RMSE is easier to read.",
        example="(2^2 + 1^2 + 6^2) / 3 = 13.667",
    ),
    "rmse": _term(
        title="RMSE",
        japanese="二乗平均平方根誤差",
        formula="sqrt(sum of (actual - predicted)^2 / rows)",
        meaning="The root mean squared error: a typical error, with large ones counting extra.",
        matters="When large errors are much worse than small ones.",
        reading=f"{_IN_UNITS}. Far above MAE, it points to a few large errors.",
        example="sqrt((2^2 + 1^2 + 6^2) / 3) = 3.697",
        also=("平均平方二乗誤差",),
    ),
    "r2": _term(
        title="R2",
        japanese="決定係数",
        formula="1 - sum of (actual - predicted)^2 / sum of (actual - mean)^2",
        meaning="R squared: the share of the target's variation that the model accounts for.",
        matters="When you want a score that does not depend on the target's units.",
        reading="1 is perfect, 0 is no better than always guessing the mean, and below 0 is worse.",
        example="1 - (2^2 + 1^2 + 6^2) / (10^2 + 0^2 + 10^2) = 0.795",
    ),
    "rmsle": _term(
        title="RMSLE",
        japanese="対数平均二乗誤差",
        formula="sqrt(sum of ln((1 + actual) / (1 + predicted))^2 / rows)",
        meaning="The root mean squared logarithmic error, which measures errors as ratios.",
        matters="When the target has both small and huge values, as prices and counts do.",
        reading="Lower is better: 0.1 is about 10% off. It is undefined with a negative value.",
        example="sqrt((ln(11 / 13)^2 + ln(21 / 20)^2 + ln(31 / 25)^2) / 3) = 0.160",
    ),
    "mape": _term(
        title="MAPE",
        japanese="平均絶対パーセント誤差",
        formula="sum of |(actual - predicted) / actual| / rows",
        meaning="The mean absolute percentage error: each error as a share of the actual value.",
        matters="When being 10% off is equally bad for small and large values.",
        reading="Lower is better: 0.15 is 15% off. It is undefined if an actual value is 0, and "
        "huge if one is near 0.",
        example="(2 / 10 + 1 / 20 + 6 / 30) / 3 = 0.150",
    ),
}
