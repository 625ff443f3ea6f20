"""One entry in the search contest: TASK TRAIN_CSV TEST_CSV SECONDS. The target is `label`."""

import json
import os
import sys
import time

import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error


def enter(fit):
    """`fit(train, has_classes, seconds, cores)` gives a function that predicts rows.

    It answers with probabilities by sorted class, or with numbers.
    """
    has_classes = sys.argv[1] == "classification"
    train, test = pd.read_csv(sys.argv[2]), pd.read_csv(sys.argv[3])
    started = time.perf_counter()
    predict = fit(train, has_classes, float(sys.argv[4]), len(os.sched_getaffinity(0)))
    seconds = time.perf_counter() - started
    metric = log_loss if has_classes else root_mean_squared_error
    loss = metric(test["label"], predict(test.drop(columns="label")))
    print(json.dumps({"loss": loss, "seconds": seconds}))
