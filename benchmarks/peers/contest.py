"""One entry in the search contest: TRAIN_CSV TEST_CSV SECONDS. The target is `label`."""

import json
import os
import sys
import time

import pandas as pd
from sklearn.metrics import log_loss


def enter(fit):
    """`fit(train, seconds, cores)` gives a function from rows to probabilities by sorted class."""
    train, test = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
    started = time.perf_counter()
    predict = fit(train, float(sys.argv[3]), len(os.sched_getaffinity(0)))
    seconds = time.perf_counter() - started
    loss = log_loss(test["label"], predict(test.drop(columns="label")))
    print(json.dumps({"loss": loss, "seconds": seconds}))
