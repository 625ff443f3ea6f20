# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solutions to tutorial 4

# %%
from automl import check_data, compare_models, create_model, get_data, pull, setup, verdict

# %% [markdown]
# **1.** The length of the stay is known only when the patient leaves, and surgery makes it longer.

# %%
answer_1 = "days in hospital"

# %% [markdown]
# **2.** No. The column gives away only half of the defaults, so it passes for an honest column that
# happens to be useful. Only knowing where a column comes from can tell the two apart.

# %%
loans = get_data("loans")
loans["hint"] = ((loans["status"] == "default") & (loans.index % 2 == 0)).astype(int)
setup(loans, target="status", session_id=123, verbose=False)
answer_2 = "yes" if "target-leak" in set(check_data()["code"]) else "no"
assert answer_2 == "no"

# %% [markdown]
# **3.** Recall is far above the honest 0.06, and yet believable. That makes a weak leak more
# dangerous than a strong one.

# %%
create_model("lr")
answer_3 = pull().loc["Mean", "Recall"]
assert round(answer_3, 2) == 0.51

# %% [markdown]
# **4.** Yes. It is 0.025 behind, which is one row in a fold of 40, and the folds disagree too much
# for that to settle it.

# %%
setup(get_data("breast_cancer"), target="diagnosis", session_id=123, verbose=False)
compare_models(include=["lr", "lda", "knn", "nb", "dt", "dummy"])
answer_4 = "yes" if "lda" in verdict().tied else "no"
assert answer_4 == "yes"
