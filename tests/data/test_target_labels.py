"""Labels, the positive class, and targets that cannot be learned."""

import json

import numpy as np
import pandas as pd
import pytest

from automl.data.target import Target
from automl.errors import InputError
from automl.tasks.classification.labels import Classes, read_labels


def read(labels, **options):
    return read_labels(pd.Series(labels), "y", **options)


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        (1, 0, 1),
        (1.0, -1.0, 1),
        (True, False, True),
        ("YES", "no", "YES"),
        ("Positive", "Negative", "Positive"),
        ("陽性", "陰性", "陽性"),
        ("はい", "いいえ", "はい"),
        ("あり", "なし", "あり"),
        ("repaid", "default", "default"),
        (2, 1, 1),
    ],
)
def test_the_positive_class(common, rare, positive):
    target, y, _ = read([common] * 3 + [rare] * 2)
    assert repr(target.classes[target.positive]) == repr(positive)
    assert target.labels[y].tolist() == [common] * 3 + [rare] * 2
    assert Target.from_json(json.loads(json.dumps(target.to_json()))) == target
    assert target.encode(pd.Series([str(common), "", str(rare)])).tolist() == [y[0], -1, y[-1]]


def test_a_tie_and_a_named_positive_class():
    assert read(["b", "a"] * 2)[0].positive == 1
    assert read([0, 1] * 2, pos_label="0")[0].positive == 0
    assert read([10, 2, 1] * 2)[0] == Classes("y", (1, 2, 10), None)


def test_spellings_of_one_label_are_merged():
    target, y, notes = read(["Yes", "yes ", "Yes", "No", "No"])
    assert (target.classes, y.tolist()) == (("No", "Yes"), [1, 1, 1, 0, 0])
    assert "one class" in notes[0]


def test_na_is_missing_unless_it_is_a_class():
    labels = ["None", "NA", "EU"] * 2 + [None]
    target, y, notes = read(labels)
    assert (target.classes, int((y < 0).sum())) == (("EU", "None"), 3)
    assert "3 rows" in notes[0]
    assert "na_is_class" in notes[1]
    target = read(labels, na_is_class=True)[0]
    assert target.encode(pd.Series(["NA", None])).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a", "a"], {}, "only one class, 'a'"),
        (["a", "a", "b", "b", "c"], {}, "one row of class 'c'"),
        ([None, None], {}, "missing in every row"),
        (np.linspace(0, 1, 50), {}, "continuous"),
        (np.arange(50) * 1_000, {}, "continuous"),
        ([f"{i},5" for i in range(50)], {}, "continuous"),
        ([f"c{i}" for i in range(1_001)] * 2, {}, "limit is 1,000"),
        (["a", "b"] * 2, {"pos_label": "c"}, "Unknown pos_label"),
        (["a", "b", "c"] * 2, {"pos_label": "c"}, "two classes"),
    ],
)
def test_refusals(labels, options, message):
    with pytest.raises(InputError, match=message):
        read(labels, **options)


def test_many_classes_and_fractional_grades_are_classes():
    assert len(read(list(range(100)) * 2)[0].classes) == 100
    assert read([0.5, 1.0, 1.5] * 2)[0].classes == (0.5, 1.0, 1.5)


def test_an_unknown_label_is_named():
    with pytest.raises(InputError, match="'c' in row 1"):
        read(["a", "b"] * 2)[0].encode(pd.Series(["a", "c"]))


@pytest.mark.parametrize(
    "labels", [["AA", "Aa", "aa"], ["3.1", "3.10", "3.2"], ["AABB", "AaBb", "aabb"], ["A", "a"]]
)
def test_codes_that_differ_in_case_or_a_last_zero_are_classes(labels):
    target, y, notes = read(labels * 2)
    assert (target.labels[y].tolist(), notes) == (labels * 2, [])
    assert target.encode(pd.Series(labels)).tolist() == y[: len(labels)].tolist()


def test_a_spelling_that_fits_several_classes_is_refused():
    with pytest.raises(InputError, match="'aA'"):
        read(["AA", "Aa", "aa"] * 2)[0].encode(pd.Series(["aA"]))


@pytest.mark.parametrize("labels", [["Y", "y", "N", "n"], ["1", "1.0", "0", "0.0"]])
def test_short_spellings_of_yes_and_no_are_merged(labels):
    assert read(labels)[1].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    "pair",
    [
        "fraud/not fraud",
        "Fraud/Non-Fraud",
        "churn/no_churn",
        "Spam/NotSpam",
        "survived/did not survive",
        "churn_yes/churn_no",
        "ja/nein",
        "Oui/Non",
        "sí/no",
        "да/нет",
        "合格/不合格",
        "不正/不正なし",
        "解約あり/解約なし",
    ],
)
def test_the_affirming_label_is_positive_whatever_the_counts(pair):
    yes, no = pair.split("/")
    for labels in ([yes] * 5 + [no] * 2, [yes] * 2 + [no] * 5):
        target = read(labels)[0]
        assert target.classes[target.positive] == yes


@pytest.mark.parametrize(("last", "classes"), [("3.10", ["3.1", "3.10"]), ("3.20", [3.1, 3.2])])
def test_a_files_labels_are_numbers_unless_that_merges_two(start, tmp_path, last, classes):
    rows = [f"{row * 7 % 31},{last if row % 2 else '3.1'}" for row in range(60)]
    (tmp_path / "versions.csv").write_text("\n".join(["x,y", *rows]))
    assert sorted(set(start(tmp_path / "versions.csv").get_config("y_train"))) == classes
