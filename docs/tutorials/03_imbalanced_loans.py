# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 3. Imbalanced loans: Macro F1 and the threshold
#
# A lender wants to know which loans will not be repaid. Few loans default, so the classes are
# **imbalanced**, and the class that matters is the rare one. The table is made up.

# %%
import zlib

from automl import (
    compare_models,
    create_model,
    get_data,
    optimize_threshold,
    plot_model,
    predict_model,
    setup,
)

loans = get_data("loans")
loans.head()

# %%
experiment = setup(loans, target="status", session_id=123)

# %% [markdown]
# Only 9.5% of the loans default. As the rarer class, `default` is taken as the positive one;
# `pos_label` would let you choose.
#
# ## Accuracy says nothing here

# %%
quick = ["lr", "lda", "knn", "nb", "dt", "dummy"]
by_accuracy = compare_models(include=quick)

# %% [markdown]
# The leader's accuracy is 0.905, and so is the dummy's, which answers `repaid` every time. The
# leader's recall is 0.06: it finds about one default in 16.
#
# ## Rank by Macro F1
#
# Macro F1 is the mean of both classes' F1, so a model cannot do well by ignoring the rare class.
# Ranking again takes no time, because the predictions of each fold were kept.

# %%
by_macro_f1 = compare_models(include=quick, sort="Macro F1")

# %% [markdown]
# The dummy is now last. But look at `AUC`: `lr` and `lda` have about 0.78, well above the new
# leader. They are the best at putting risky loans before safe ones, and yet they flag hardly any.
#
# ## The threshold
#
# These models give each loan a probability of default, and answer `default` only from 0.5 up.
# When defaults are rare, few loans get that far, although a loan at 0.3 is three times as risky as
# the average. A lower **threshold** finds more defaults and raises more false alarms.

# %%
model = create_model("lr", verbose=False)
plot_model(model, plot="threshold")

# %% [markdown]
# `optimize_threshold` tries every threshold on the cross-validation's predictions, and returns a
# new model that uses the best one.

# %%
tuned = optimize_threshold(model, optimize="Macro F1")

# %% [markdown]
# The threshold falls from 0.5 to 0.21. Recall rises from 0.06 to 0.41, and Macro F1 from 0.53 to
# 0.65. The price is lower precision and accuracy. AUC does not move, as the probabilities are the
# same: only the line drawn through them has changed.
#
# A threshold would look too good on the rows that chose it, so each fold is scored at a threshold
# chosen on the other folds.
#
# ## Compare the models, each at its own best threshold

# %%
best = compare_models(include=quick, sort="Macro F1", tune_threshold=True)

# %% [markdown]
# Now `lda` and `lr` lead, too close to call. The last ranking had judged them at a threshold that
# did not suit them.
#
# ## When you know what a mistake costs
#
# Suppose that a missed default costs ten times as much as turning down a good loan. Then ask for
# the lowest cost instead of the highest score.

# %%
cautious = optimize_threshold(model, costs={"fp": 1, "fn": 10})

# %% [markdown]
# `Cost` is the mean cost per loan. Dearer misses push the threshold lower still. You can also ask
# for a floor, with `min_recall` or `min_precision`.
#
# ## The last test
#
# We settle on `best`. Neither the model nor its threshold has seen the holdout.

# %%
predictions = predict_model(best)

# %% [markdown]
# Macro F1 on the holdout is near what the last leaderboard said to expect. A holdout is a sample
# too, so it can fall a little outside that interval.
#
# ## Exercises
#
# Start from `model`, the logistic regression. A tuned model's threshold is its `.threshold`.
#
# 1. The lender wants to find at least 80% of the defaults. Which threshold does
#    `optimize_threshold` choose with `min_recall=0.8`?
# 2. What precision does that leave?
# 3. If a miss costs 3 and a false alarm 1, is the best threshold `"higher"` or `"lower"` than that
#    of `cautious`? Guess, then try.
# 4. Which of `"Accuracy"`, `"AUC"` and `"MCC"` is the same at every threshold?
#
# Put your answers in place of `None`, with at least two decimals for a score, and run both cells.

# %%
answer_1 = None
answer_2 = None
answer_3 = None
answer_4 = None

# %%
# The right answers are kept as checksums, so that this cell does not give them away.
checksums = [438721048, 353764454, 2548887728, 4250360355]
answers = [answer_1, answer_2, answer_3, answer_4]
for number, (answer, checksum) in enumerate(zip(answers, checksums, strict=True), start=1):
    if answer is None:
        print(f"{number}: not answered yet")
    else:
        text = answer.lower() if isinstance(answer, str) else f"{answer:.2f}"
        right = zlib.crc32(f"{number} {text}".encode()) == checksum
        print(f"{number}: {'right' if right else 'not right, try again'}")
