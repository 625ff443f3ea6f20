# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to tutorial 1

# %%
from automl import ClassificationExperiment, get_data

# %% [markdown]
# **1.** The holdout is 30% of the 178 rows, rounded up.

# %%
wine = ClassificationExperiment().setup(get_data("wine"), target="cultivar", session_id=123)
answer_1 = len(wine.get_config("test"))
assert answer_1 == 54

# %% [markdown]
# **2.** `pull` returns the last table as a DataFrame. The leaderboard's index holds the ids.

# %%
best = wine.compare_models(include=["lr", "lda", "knn", "nb", "dt", "dummy"])
leaderboard = wine.pull()
answer_2 = leaderboard.index[0]
assert answer_2 == "lda"

# %% [markdown]
# **3.** The dummy always answers the largest class, which holds 40% of the training rows.

# %%
answer_3 = leaderboard.loc["dummy", "Accuracy"]
assert round(answer_3, 2) == 0.40

# %% [markdown]
# **4.** Count the rows whose predicted label is not the true one.

# %%
predictions = wine.predict_model(best)
answer_4 = (predictions["prediction_label"] != predictions["cultivar"]).sum()
assert answer_4 == 1
