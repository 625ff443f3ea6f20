"""The default split fits the table: repeated entities, copies and time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold


def noise(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd")).assign(
        y=rng.integers(2, size=rows)
    )


def patients(name="patient_id", count=200, visits=6):
    ids = np.tile(np.arange(count), visits)
    table = noise(count).iloc[ids].reset_index(drop=True)
    table[list("abcd")] += 0.05 * noise(len(ids), 1)[list("abcd")]
    return table.assign(**{name: ids})


def log(rows=1200):
    table = noise(rows)
    table[list("abcd")] = table[list("abcd")].cumsum()
    labels = table["y"].to_numpy()[np.arange(rows) // 30]
    return table.assign(y=labels, date=pd.date_range("2020-01-01", periods=rows))


def splits(experiment):
    train = experiment.get_config("train")
    yield train, experiment.get_config("test")
    for fit, valid in experiment.get_config("folds"):
        yield train.iloc[fit], train.iloc[valid]


def keeps_together(experiment, column):
    return not any(set(fit[column]) & set(valid[column]) for fit, valid in splits(experiment))


def looks_ahead(experiment):
    return all(fit["date"].max() < valid["date"].min() for fit, valid in splits(experiment))


def told(experiment):
    return experiment.study.task.validation


@pytest.mark.parametrize(
    ("name", "spelling", "new_rows"),
    [
        ("patient_id", int, "new patients"),
        ("CustomerNo", "C-{}".format, "new customers"),
        ("subject", float, "new subjects"),
        ("患者番号", int, "new values of '患者番号'"),
        ("who", "P{:04}".format, "new values of 'who'"),
    ],
)
def test_a_repeated_entity_is_kept_together_and_is_no_feature(start, name, spelling, new_rows):
    table = patients(name)
    experiment = start(table.assign(**{name: table[name].map(spelling)}))
    assert keeps_together(experiment, name)
    assert list(experiment.get_config("X_train_transformed")) == list("abcd")
    assert told(experiment).new_rows == new_rows
    assert "fold_groups=False" in told(experiment).notes[0]


@pytest.mark.parametrize(
    "table", [patients(), log(), pd.concat([noise(400)] * 3)], ids=["patients", "log", "copies"]
)
def test_noise_scores_as_noise_unless_that_is_turned_off(start, table):
    scores = []
    for options in ({}, {"fold_groups": False, "time_column": False}):
        experiment = start(table, **options)
        experiment.compare_models(["dt"], verbose=False)
        scores.append(experiment.pull().loc["dt", "Accuracy"])
    assert scores[0] < 0.62 < 0.75 < scores[1]


def test_copies_under_new_ids_are_kept_together_and_the_checks_say_so(start):
    experiment = start(pd.concat([noise(300)] * 2).assign(id=np.arange(600)))
    assert keeps_together(experiment, "a")
    assert set(experiment.study.task.findings["code"]) == {"dependent-rows", "column-set-aside"}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("options", [{}, {"ignore_features": ["date"]}])
def test_a_sorted_log_is_scored_on_later_rows(start, step, options):
    experiment = start(log()[::step], **options)
    assert looks_ahead(experiment)
    assert told(experiment).new_rows == "later rows"
    assert np.bincount(experiment.study.task.units).min() >= 30
    for fit, valid in list(splits(experiment))[1:]:
        assert (valid["date"].min() - fit["date"].max()).days > 30


def test_an_unsorted_log_states_its_assumption(start):
    validation = told(start(log().sample(frac=1, random_state=0)))
    assert validation.new_rows == "new rows"
    assert "time_column='date'" in validation.notes[0]


@pytest.mark.parametrize(
    "options", [{}, {"fold_groups": "patient_id"}, {"time_column": "date"}], ids=str
)
def test_neither_entities_nor_time_leak_in_a_panel(start, options):
    table = patients(count=100, visits=20)
    day = np.arange(2000) // 100
    table["y"] = (table["y"] + np.sin(day) + 0.3 * noise(2000, 2)["a"] > 0.5).astype(int)
    experiment = start(table.assign(date=pd.to_datetime(day, unit="D")), **options)
    assert keeps_together(experiment, "patient_id")
    assert looks_ahead(experiment)
    assert told(experiment).new_rows == "later rows of new patients"
    assert pd.Series(experiment.study.task.units).groupby(table["patient_id"]).nunique().max() == 1


def unrelated_tables():
    table, rng = noise(1200), np.random.default_rng(5)
    dates = pd.date_range("2020-01-01", periods=1200)
    yield table.assign(patient_id=np.arange(1200) // 6, date=dates)
    yield table.sort_values("y").assign(date=dates)
    yield patients("shop_id", 12, 100)
    yield patients("郵便番号")
    yield pd.concat([table, table[:8]])
    yield table.round().assign(y=table["a"].round() > 0)
    answers = pd.DataFrame(table[["a"]].to_numpy() + 0.6 * rng.normal(size=(1200, 16)) > 0)
    yield answers.assign(y=table["a"] > 0)


@pytest.mark.parametrize("table", list(unrelated_tables()))
def test_other_tables_keep_the_plain_split(start, table):
    plain = start(table, fold_groups=False, time_column=False)
    experiment = start(table)
    assert experiment.get_config("X_train").equals(plain.get_config("X_train"))
    assert told(experiment).notes == ()


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (patients(), {"fold_strategy": KFold(3)}),
        (patients()[["patient_id", "y"]], {}),
        (log(), {"fold_shuffle": True}),
    ],
)
def test_a_split_that_cannot_be_made_is_an_assumption_and_no_error(start, table, options):
    validation = told(start(table, **options))
    assert validation.new_rows == "new rows"
    assert "assume" in validation.notes[0]


def test_gaps_in_an_id_and_a_given_holdout(start):
    table = patients()
    table.loc[::50, "patient_id"] = np.nan
    later = patients(count=20).assign(patient_id=lambda rows: rows["patient_id"] + 1000)
    task = start(table, test_data=later).study.task
    assert task.validation.new_rows == "new patients"
    assert len(set(task.units[1200:]) - set(task.units[:1200])) == 20
    assert len(start(table, test_data=later.drop(columns="patient_id")).get_config("test")) == 120


def test_thousands_of_groups_give_even_folds(start):
    experiment = start(patients(count=2500, visits=2))
    assert keeps_together(experiment, "patient_id")
    assert np.ptp([valid["y"].mean() for _, valid in splits(experiment)][1:]) < 0.01
