# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 2. The confusion matrix, and why one metric is not enough
#
# A clinic tries a quick test on 120 people, of whom 15 are really ill. Being ill is what the test
# looks for, so we call it **positive**. Each person lands in one of four cells:
#
# |                     | called positive          | called negative           |
# | ------------------- | ------------------------ | ------------------------- |
# | **really positive** | 5 true positives (TP)    | 10 false negatives (FN)   |
# | **really negative** | 5 false positives (FP)   | 100 true negatives (TN)   |
#
# The second word is what the test said, and the first is whether it was right. So a **false
# positive** is a healthy person called ill, a false alarm; a **false negative** is an ill person
# called healthy, a miss.

# %%
import zlib

import pandas as pd

from automl import create_model, explain_metrics, get_data, plot_model, score_counts, setup

# %% [markdown]
# ## Three questions about one test
#
# - **Accuracy** (正解率): of everyone, how many were called right?
# - **Recall** (再現率): of the ill, how many were found?
# - **Precision** (適合率): of those called ill, how many really are?
#
# Work them out on paper, then run the cell.

# %%
quick_test = score_counts(tp=5, fp=5, fn=10, tn=100)

# %% [markdown]
# Accuracy is 0.875, which sounds good. But recall is 0.333: the test misses two ill people in
# three. And precision is 0.5: half of its alarms are false.
#
# ## Two tests that do nothing
#
# One tells everybody that they are healthy, and the other tells everybody that they are ill.

# %%
tests = {
    "quick test": quick_test,
    "nobody is ill": score_counts(tp=0, fp=0, fn=15, tn=105, verbose=False),
    "everybody is ill": score_counts(tp=15, fp=105, fn=0, tn=0, verbose=False),
}
pd.DataFrame(tests).round(3)

# %% [markdown]
# "Nobody is ill" finds no positive at all and has **the same accuracy**, 0.875, because 105 of the
# 120 people are healthy. "Everybody is ill" has a perfect recall. One number alone is easy to fool.
#
# The other metrics each join several views:
#
# - **F1** is the harmonic mean of precision and recall, which stays near the smaller of the two.
#   For "everybody is ill", the plain mean of 0.125 and 1 would be 0.56, but F1 is 0.22.
# - **Macro F1** is the plain mean of the positive class's F1 and the negative class's, so the few
#   ill people count as much as the many healthy ones.
# - **Kappa** and **MCC** are 0 for answers that have nothing to do with the truth, as in both
#   tests that do nothing. They are 1 for a perfect test, and negative for one that is worse than
#   chance. A kappa from 0.6 is usually taken as good agreement; the quick test has 0.333.
#
# ## A real model
#
# `create_model` cross-validates one model, here naive Bayes on the tumours of tutorial 1.
# `explain_metrics` then counts its answers and puts them into each formula.

# %%
setup(get_data("breast_cancer"), target="diagnosis", session_id=123, verbose=False)
model = create_model("nb", verbose=False)
explain_metrics(model)

# %% [markdown]
# The model misses 18 malignant tumours and raises 9 false alarms, so its recall is lower than its
# precision.
#
# The last metric, **AUC**, cannot be had from the four counts. A model gives each row a score, and
# calls it positive if the score reaches a **threshold**. The ROC curve tries every threshold, and
# draws the share of positive rows found against the share of negative rows falsely called
# positive. AUC is the area under it: 0.5 for guessing, which is the diagonal, and 1 at best.

# %%
plot_model(model, plot="auc", rows="out-of-fold")

# %% [markdown]
# ## Which metric should you use?
#
# Choose it before you compare models, by what a mistake costs, and pass it as
# `compare_models(sort=...)`.
#
# | If | rank by |
# | --- | --- |
# | the classes are of similar size, and mistakes cost the same | Accuracy |
# | a miss is the costly mistake | Recall, with an eye on precision |
# | a false alarm is the costly mistake | Precision, with an eye on recall |
# | one class is rare, and both matter | Macro F1 or MCC |
# | you want a ranking of the rows | AUC |
#
# ## Exercises
#
# Try each on paper first, and then with `score_counts`.
#
# 1. A test has TP 5, FP 10, FN 10 and TN 100. What is its accuracy?
# 2. What accuracy does "nobody is ill" get on those same people?
# 3. Of 1,000 mails, 200 are spam, the positive class. A filter blocks 180 mails, and 30 of those
#    are not spam. What is its recall?
# 4. What is the kappa of TP 10, FP 40, FN 40 and TN 10?
# 5. TP 37,257, FP 3,513, FN 510 and TN 1,027 give an F1 of 0.949. What is their Macro F1, and why
#    is it so much lower?
#
# Put your answers in place of `None`, with at least two decimals for a score, and run both cells.

# %%
answer_1 = None
answer_2 = None
answer_3 = None
answer_4 = None
answer_5 = None

# %%
# The right answers are kept as checksums, so that this cell does not give them away.
checksums = [1274446250, 3302276911, 4137749752, 2457895470, 1323626034]
answers = [answer_1, answer_2, answer_3, answer_4, answer_5]
for number, (answer, checksum) in enumerate(zip(answers, checksums, strict=True), start=1):
    if answer is None:
        print(f"{number}: not answered yet")
    else:
        text = answer.lower() if isinstance(answer, str) else f"{answer:.2f}"
        right = zlib.crc32(f"{number} {text}".encode()) == checksum
        print(f"{number}: {'right' if right else 'not right, try again'}")
