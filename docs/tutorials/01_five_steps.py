# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 1. Five steps from a table to a saved model
#
# A **classifier** learns from rows whose class is known, and then names the class of new rows.
# There are many kinds, and none is best on every table, so we try several and compare them:
#
# 1. **Set up**: name the column to predict, and put some rows aside.
# 2. **Compare** the models.
# 3. **Analyze** the best one.
# 4. **Predict** rows that it has not seen.
# 5. **Save** it.

# %%
import zlib

from automl import (
    ClassificationExperiment,
    compare_models,
    finalize_model,
    get_data,
    load_model,
    plot_model,
    predict_model,
    save_model,
    setup,
)

# %% [markdown]
# Each row of our table holds 30 measurements of the cells in a breast tumour. The last column,
# `diagnosis`, is the **target**: the class that we want to predict.

# %%
tumours = get_data("breast_cancer")
tumours.iloc[::100, -4:].head()

# %% [markdown]
# ## Step 1: set up
#
# A model can learn its rows by heart, so a score on those rows proves nothing. `setup` therefore
# splits the table: 70% are **training rows**, and 30% are the **holdout**, kept for one last test.
# The split is random, and the same `session_id` gives the same split every time.

# %%
experiment = setup(tumours, target="diagnosis", session_id=123)

# %% [markdown]
# There are 398 training rows and 171 holdout rows. Note the **positive class**, `malignant`: it is
# the class that we are looking for, and recall, precision and F1 are about it.
#
# ## Step 2: compare
#
# `compare_models` cuts the training rows into 10 parts, called **folds**. Each model learns from
# nine folds and is scored on the tenth, ten times over, so that every fold is scored once. This is
# **cross-validation**. We name six quick models; without `include`, 15 are tried.

# %%
quick = ["lr", "lda", "knn", "nb", "dt", "dummy"]
best = compare_models(include=quick)

# %% [markdown]
# This table is the **leaderboard**, best model first.
#
# - Every score is a mean over the 10 folds of the training rows. The holdout plays no part.
# - `Accuracy` is the share of rows called right. Tutorial 2 explains the other scores; for all of
#   them, higher is better.
# - `TT (Sec)` is the time to fit and predict one fold, not all ten.
# - `Tied` marks the leader, and each model that these folds cannot tell apart from it.
# - The dummy ignores the measurements and always answers `benign`. Its accuracy, 0.63, is the
#   score to beat.
#
# Logistic regression leads with about 0.98. `best` is that model, fitted on all the training rows.
#
# ## Step 3: analyze
#
# A **confusion matrix** shows which mistakes a model makes. Its rows are the true classes and its
# columns are the model's answers, so the right answers lie on the diagonal.
# `rows="out-of-fold"` draws the cross-validation's answers, and leaves the holdout for step 4.

# %%
plot_model(best, plot="confusion_matrix", rows="out-of-fold")

# %% [markdown]
# ## Step 4: predict
#
# Given no data, `predict_model` predicts the holdout and prints the scores.

# %%
predictions = predict_model(best)
predictions[["diagnosis", "prediction_label", "prediction_score"]].head()

# %% [markdown]
# `prediction_label` is the answer, and `prediction_score` is the probability that the model gives
# it. Accuracy is 0.96, under the leaderboard's and even a little under its interval. That interval
# is for the score on very many new rows. On only 171, each mistake costs 0.006, so the holdout adds
# luck of its own.
#
# Look at the holdout once, after you have chosen. If you go back and choose by its scores, it is
# no longer a fair test.
#
# ## Step 5: save
#
# The test is over, so `finalize_model` lets the model learn from the holdout too. The saved file
# holds the preprocessing as well, so the loaded model takes rows just as they are in the table.

# %%
save_model(finalize_model(best), "tumours")
loaded = load_model("tumours")

# Three rows without their diagnosis stand in for new patients.
patients = tumours.drop(columns="diagnosis").tail(3)
predict_model(loaded, data=patients).filter(like="prediction")

# %% [markdown]
# ## The same steps in the object style
#
# The functions above act on the experiment of the latest `setup`. To keep several experiments
# side by side, make an object for each: its methods have the same names. Here the table has three
# classes, the species of an iris.

# %%
flowers = ClassificationExperiment()
flowers.setup(get_data("iris"), target="species", session_id=123, verbose=False)
best_for_flowers = flowers.compare_models(include=quick)

# %%
flowers.plot_model(best_for_flowers, plot="confusion_matrix", rows="out-of-fold")

# %%
flower_predictions = flowers.predict_model(best_for_flowers)
saved = flowers.save_model(flowers.finalize_model(best_for_flowers), "flowers")

# %% [markdown]
# With more than two classes there is no positive class: recall, precision and F1 are worked out
# for each class and then averaged.
#
# ## Exercises
#
# Use `get_data("wine")`, with the target `cultivar` and `session_id=123`, in either style.
#
# 1. How many rows are in the holdout?
# 2. Compare the `quick` models. What is the id of the leader, such as `"nb"`?
# 3. What accuracy does the dummy get? Can you tell why from the table that `setup` prints?
# 4. How many holdout rows does the leader get wrong?
#
# Put your answers in place of `None`, with at least two decimals for a score, and run both cells.

# %%
answer_1 = None
answer_2 = None
answer_3 = None
answer_4 = None

# %%
# The right answers are kept as checksums, so that this cell does not give them away.
checksums = [1225802011, 3340271340, 2917575604, 1815296365]
answers = [answer_1, answer_2, answer_3, answer_4]
for number, (answer, checksum) in enumerate(zip(answers, checksums, strict=True), start=1):
    if answer is None:
        print(f"{number}: not answered yet")
    else:
        text = answer.lower() if isinstance(answer, str) else f"{answer:.2f}"
        right = zlib.crc32(f"{number} {text}".encode()) == checksum
        print(f"{number}: {'right' if right else 'not right, try again'}")
