# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 4. A report that a colleague can reproduce
#
# Before you hand over a result, ask three questions. Is the score real? Is the winner really
# ahead? Can someone else get the same numbers?

# %%
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np

from automl import check_data, compare_models, get_data, predict_model, save_report, setup, verdict

# %% [markdown]
# We take the loans of tutorial 3 and add a column such as real exports often have: whether the
# lender sent a debt collector's letter. Nearly every loan that defaulted got one. The table goes
# into a file, so that a colleague can start from the same data.

# %%
loans = get_data("loans")
had_letter = (loans["status"] == "default") ^ (loans.index % 100 == 0)
loans["collection_letter"] = np.where(had_letter, "sent", "not sent")
loans.to_csv("loans_export.csv", index=False)

# %% [markdown]
# ## Is the score real? Leakage

# %%
quick = ["lr", "lda", "knn", "nb", "dt", "dummy"]
setup("loans_export.csv", target="status", session_id=123)
too_good = compare_models(include=quick, sort="AUC")

# %% [markdown]
# AUC has jumped from 0.78 to nearly 1, and the model is useless. The letter is sent *after* a loan
# goes bad; on the day that the lender must decide, nobody has one. A column that brings the answer
# in from the future is a **leak**. Neither cross-validation nor the holdout exposes it, because
# their rows hold the leak too.
#
# `setup` warned about this column, and `check_data` lists all that it found.

# %%
check_data()

# %% [markdown]
# The check catches only a column that nearly decides the class alone. For each of the others, you
# must ask: would I know this at the time of the prediction? Leave out those that fail.

# %%
setup(
    "loans_export.csv",
    target="status",
    session_id=123,
    ignore_features=["collection_letter"],
    verbose=False,
)
best = compare_models(include=quick, sort="AUC")

# %% [markdown]
# ## Is the winner really ahead? Ties
#
# `lr` leads `lda` by about 0.002, and other rows could easily turn that round. `Tied` says so: the
# folds cannot tell the two apart. That does not prove them equal, only that this table is too
# small to show a difference. Among tied models, take the one that is quickest or simplest.
#
# The best of several scores also tends to be a lucky one. The verdict corrects for that, and gives
# an interval. Report the interval and the ties, not just the winner's four digits.

# %%
result = verdict()
low, high = result.interval
print(f"Tied: {result.tied}")
print(f"AUC to expect: {result.expected_score:.2f}, from {low:.2f} to {high:.2f}")

# %% [markdown]
# The choice is made, so now is the time for the one look at the holdout.

# %%
predictions = predict_model(best)

# %% [markdown]
# ## Can someone else get the same numbers?
#
# `save_report` writes a folder. `report.html` is the page to read, `config.toml` holds the
# settings, and `run.json` records the data's checksum and the libraries' versions.

# %%
save_report("loans_report")
sorted(path.name for path in Path("loans_report").glob("[!.]*"))

# %% [markdown]
# Send the folder and the data file. In a terminal, your colleague runs
#
#     automl reproduce loans_report --data loans_export.csv
#
# which does the work again and compares the results. The next cell runs the same command in a
# new process. A status of 0 means that the numbers were reproduced.

# %%
command = ["automl", "reproduce", "loans_report", "--data", "loans_export.csv"]
finished = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
print(finished.stderr + finished.stdout)
print(f"Status: {finished.returncode}")

# %% [markdown]
# ## Exercises
#
# 1. A hospital wants to predict, on the day that patients arrive, who will need surgery. Which
#    column is a leak: `"age"`, `"blood pressure on arrival"` or `"days in hospital"`?
# 2. Add a weaker leak to `get_data("loans")`: a column that is 1 for the defaulted loans with an
#    even row number, and 0 for all other loans. Does `check_data` report a `target-leak`? Answer
#    `"yes"` or `"no"`.
# 3. What cross-validated recall does `lr` get with that column, at `session_id=123`?
# 4. Compare the `quick` models on `get_data("breast_cancer")` by accuracy, at `session_id=123`. Is
#    `lda` tied with the leader, `"yes"` or `"no"`?
#
# Put your answers in place of `None`, with at least two decimals for a score, and run both cells.

# %%
answer_1 = None
answer_2 = None
answer_3 = None
answer_4 = None

# %%
# The right answers are kept as checksums, so that this cell does not give them away.
checksums = [3647634989, 1700303670, 3287984739, 3088558814]
answers = [answer_1, answer_2, answer_3, answer_4]
for number, (answer, checksum) in enumerate(zip(answers, checksums, strict=True), start=1):
    if answer is None:
        print(f"{number}: not answered yet")
    else:
        text = answer.lower() if isinstance(answer, str) else f"{answer:.2f}"
        right = zlib.crc32(f"{number} {text}".encode()) == checksum
        print(f"{number}: {'right' if right else 'not right, try again'}")
