"""report.html and report.md: what they say, what they keep out, and how they act in a browser."""

import os
import re
import shutil
from dataclasses import replace

import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from automl.display.pages import write_pages
from automl.results.history import History, Step
from automl.results.standings import current

HOSTILE = "<img src=x onerror=alert(1)></script>|*$a$* {{7}}"
NEGATIVE, POSITIVE = "z'\"</td>", "<b>陽性</b>"


def write(folder, exp, model):
    write_pages(folder, exp.study, current(exp.study), model, ["automl reproduce ."])
    return (folder / "report.md").read_text("utf-8")


@pytest.fixture(scope="module")
def run(start, make_table, tmp_path_factory):
    """Two classes whose positive one sorts first, with hostile names and a failed model."""
    folder = tmp_path_factory.mktemp("report")
    table = make_table(classes=(NEGATIVE, POSITIVE), share=0.3).rename(columns={"a": HOSTILE})
    exp = start(table.assign(b=table["b"].mask(table.index < 4)))
    include = ["lr", "nb", "ridge", "dummy", LogisticRegression(C=-1)]
    model = exp.compare_models(include, metrics=["Log Loss"], verbose=False)
    return exp, model, folder, write(folder, exp, model)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None and os.environ.get("CI") != "true":
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, run, tmp_path):
    """The page alone in a folder. It must ask for nothing else, and raise no error or dialog."""
    address = shutil.copy(run[2] / "report.html", tmp_path / "alone.html").as_uri()
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.goto(address)
    yield page
    page.close()
    assert [event for event in events if not event.startswith("data:")] == [address]


def test_the_verdict_is_first_and_both_pages_have_the_same_sections(run, page):
    exp, _, folder, markdown = run
    titles = page.locator("h2").all_text_contents()
    assert titles == re.findall(r"^## (.*)", markdown, re.MULTILINE)
    assert titles[:2] == ["Verdict", "Leaderboard"]
    assert all(line in page.inner_text("#verdict") for line in exp.verdict().lines)
    assert "scored once" in markdown
    assert "The 'C' parameter" in page.inner_text("#failures")
    assert "Log Loss" in page.inner_text("#metrics")
    assert "4 gaps filled with the mean" in page.inner_text("#columns")
    links = re.findall(r"!\[.*\]\((.*)\)", markdown)
    assert {folder / link for link in links} == set((folder / "figures").iterdir())
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3


def test_holdout_numbers_are_the_models(run, page):
    exp, model, *_ = run
    y, called = exp.get_config("y_test"), model.predict(exp.get_config("X_test"))
    cells = page.locator("#model .matrix tbody td").all_inner_texts()
    assert list(map(int, cells)) == metrics.confusion_matrix(y, called).ravel().tolist()
    assert f"{metrics.accuracy_score(y, called):.4f}" in page.inner_text("#scores tbody tr")


def test_names_stay_text(run, page):
    assert HOSTILE in page.inner_text("#columns")
    assert page.locator("#model .matrix tbody th").all_inner_texts() == [POSITIVE, NEGATIVE]
    assert "<" not in run[3]


def test_sorting_keeps_missing_scores_last(run, page):
    table = current(run[0].study).table
    for name, ascending in (("AUC", False), ("AUC", True), ("Log Loss", True)):
        page.locator("#board th", has_text=name).click()
        ids = page.locator("#board tbody td:first-child").all_inner_texts()
        expected = table[name].sort_values(ascending=ascending)
        assert table.loc[ids, name].tolist() == pytest.approx(expected.tolist(), nan_ok=True)


def test_the_slider_gives_out_of_fold_counts_and_scores(run, page):
    exp, model, *_ = run
    rows, seen = exp.get_predictions(model), set()
    for position in ("0", "30", "80", None):
        page.fill("#cut", position) if position else page.click("#slider button")
        cut = float(page.inner_text("#slider output"))
        truth, called = rows["y"] == POSITIVE, rows[f"prediction_score_{POSITIVE}"] >= cut
        cells = list(map(int, page.locator("#slider tbody td").all_inner_texts()))
        assert cells == metrics.confusion_matrix(~truth, ~called).ravel().tolist()
        assert f"Recall\n{metrics.recall_score(truth, called):.4f}" in page.inner_text("#slider")
        seen.add(cut)
    assert (len(seen), cut) == (4, 0.5)


@pytest.mark.parametrize(("width", "media"), [(360, "screen"), (680, "print")])
def test_it_fits_a_phone_and_a_sheet_of_paper(page, width, media):
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(media=media)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_no_cell_or_path_is_written_and_the_models_contents_are_named(start, make_table, tmp_path):
    table = make_table().assign(
        key=[f"secret-{n}" for n in range(300)],
        note=[f"the secret word was said on day {n} at noon" for n in range(300)],
    )
    table["colour"] = "secret " + table["colour"]
    table.to_csv(tmp_path / "rows.csv", index=False)
    exp = start(tmp_path / "rows.csv")

    def broken(y, called):
        raise ValueError(f"cannot read 'secret-7' in {tmp_path / 'rows.csv'}")

    exp.add_metric("broken", "Broken", broken)
    (folder := tmp_path / "run").mkdir()
    markdown = write(folder, exp, exp.create_model("knn", verbose=False))
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        assert not re.search(f"secret|{re.escape(tmp_path.name)}", path.read_text("utf-8"))
    for words in ("holds training rows", "text in 'note'", "names of 'colour'", "Broken failed"):
        assert words in markdown


@pytest.mark.parametrize("classes", [2, 14])
def test_a_finalized_model_gets_out_of_fold_scores(start, make_table, tmp_path, classes):
    exp = start(make_table(classes=range(classes)), fold=2)
    final = exp.finalize_model(exp.create_model("ridge", verbose=False), verbose=False)
    markdown = write(tmp_path, exp, final)
    assert "has no holdout scores" in markdown
    assert "| Out-of-fold" in markdown
    assert "| Holdout  " not in markdown
    assert exp.study.history.holdout_uses == 0


def test_a_ranking_on_the_holdout_is_called_so_and_adds_no_fit(start, make_table, tmp_path):
    exp = start(make_table())
    model = exp.compare_models(["lr", "nb"], cross_validation=False, verbose=False)
    markdown, study = write(tmp_path, exp, model), exp.study
    assert "scored 3 times in all. It chose the winner" in markdown
    assert study.runner.record(model.recipe, study.task.folds[0]) is None


def test_the_steps_of_a_search_are_shown(run, tmp_path, monkeypatch):
    exp, model, *_ = run
    search = replace(exp.study.history.search, steps=(Step("race", model.name, 0.5, 0.25, 1.0),))
    monkeypatch.setattr(History, "search", search)
    assert re.search(r"\| race .* 0\.2500", write(tmp_path, exp, model))
