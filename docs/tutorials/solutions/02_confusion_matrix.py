# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to tutorial 2

# %%
from automl import score_counts

# %% [markdown]
# **1.** (5 + 100) / 125 = 0.84.

# %%
answer_1 = score_counts(tp=5, fp=10, fn=10, tn=100, verbose=False)["Accuracy"]
assert round(answer_1, 2) == 0.84

# %% [markdown]
# **2.** 15 people are ill and 110 are healthy, so it gets 110 / 125 = 0.88. By accuracy, doing
# nothing beats a test that finds a third of the ill.

# %%
answer_2 = score_counts(tp=0, fp=0, fn=15, tn=110, verbose=False)["Accuracy"]
assert round(answer_2, 2) == 0.88

# %% [markdown]
# **3.** FP is 30, so TP is 180 - 30 = 150, FN is 200 - 150 = 50, and TN is the other 770. Recall
# is 150 / 200 = 0.75.

# %%
answer_3 = score_counts(tp=150, fp=30, fn=50, tn=770, verbose=False)["Recall"]
assert round(answer_3, 2) == 0.75

# %% [markdown]
# **4.** Accuracy is 0.2 and chance is 0.5, so kappa is (0.2 - 0.5) / (1 - 0.5) = -0.6. This test
# is worse than tossing a coin.

# %%
answer_4 = score_counts(tp=10, fp=40, fn=40, tn=10, verbose=False)["Kappa"]
assert round(answer_4, 2) == -0.6

# %% [markdown]
# **5.** Here the positive class is the large one, and F1 looks only at that. The small negative
# class has an F1 of 0.338, and the mean of the two is 0.643.

# %%
scores = score_counts(tp=37_257, fp=3_513, fn=510, tn=1_027)
answer_5 = scores["Macro F1"]
assert round(scores["Negative F1"], 3) == 0.338
assert round(answer_5, 3) == 0.643
