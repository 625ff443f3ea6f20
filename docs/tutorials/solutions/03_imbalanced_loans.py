# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to tutorial 3

# %%
from automl import create_model, get_data, optimize_threshold, pull, setup

setup(get_data("loans"), target="status", session_id=123, verbose=False)
model = create_model("lr", verbose=False)

# %% [markdown]
# **1.** To find four defaults in five, the lender must flag every loan with a risk of about 7%
# or more.

# %%
thorough = optimize_threshold(model, min_recall=0.8)
table = pull()
answer_1 = thorough.threshold
assert round(answer_1, 2) == 0.07

# %% [markdown]
# **2.** Fewer than one flagged loan in five then really defaults.

# %%
answer_2 = table.loc["After", "Prec."]
assert round(answer_2, 2) == 0.18

# %% [markdown]
# **3.** Higher. When a miss costs less, fewer false alarms are worth raising to avoid it.

# %%
cautious = optimize_threshold(model, costs={"fp": 1, "fn": 10}, verbose=False)
milder = optimize_threshold(model, costs={"fp": 1, "fn": 3}, verbose=False)
answer_3 = "higher" if milder.threshold > cautious.threshold else "lower"
assert answer_3 == "higher"

# %% [markdown]
# **4.** AUC. It depends only on the order of the scores, which a threshold leaves alone.

# %%
(answer_4,) = [name for name in ("Accuracy", "AUC", "MCC") if table[name].nunique() == 1]
assert answer_4 == "AUC"
