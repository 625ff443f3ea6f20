"""report.html and report.md: what they say, what they keep out, and how they act in a browser."""

import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from automl.display.pages import write_pages
from automl.regression import RegressionExperiment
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
def layouts(run, start, make_table, tmp_path_factory):
    """Reports on two classes, on five, and on a number."""
    table, folders = make_table(), [tmp_path_factory.mktemp("layout") for _ in range(2)]
    several = start(make_table(3000, classes=["setosa", "versicolor", "virginica", "d", "e"]))
    number = RegressionExperiment().setup(table.assign(y=table["b"] ** 3), "y", verbose=False)
    for folder, exp in zip(folders, (several, number), strict=True):
        write(folder, exp, exp.compare_models(["lr", "dummy"], fold=2, verbose=False))
    return [folder / "report.html" for folder in (run[2], *folders)]


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None and os.environ.get("CI") != "true":
        pytest.skip(f"needs {names[0]} on PATH")
    return path


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser")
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
    assert page.evaluate("document.activeElement.textContent").startswith("Reset to the model's")


# What is wrong with a page's layout, as a list of names.
FAULTS = """(window) => {
    const one = (selector) => window.document.querySelector(selector);
    const size = (selector) => parseFloat(window.getComputedStyle(one(selector)).fontSize);
    const time = [...one("#board tr").cells].find((cell) => cell.textContent == "TT (Sec)");
    const matrix = one("#model .matrix, #residuals"), width = window.innerWidth;
    one(".opens").click();
    const faults = {
        wide: window.document.documentElement.scrollWidth > width,
        matrix: matrix.className && matrix.offsetWidth > matrix.parentNode.clientWidth,
        captions: size("figcaption") < 12,
        time: width > 1000 && time.getBoundingClientRect().right > width,
        details: !one("dialog").open || one("dialog").getBoundingClientRect().right > width,
    };
    return Object.keys(faults).filter((name) => faults[name]);
}"""


@pytest.mark.parametrize("width", [390, 1280])
def test_it_fits_a_phone_and_a_laptop(browser, layouts, width):
    page = browser.new_page(viewport={"width": width, "height": 700})
    for report in layouts:
        page.goto(report.as_uri())
        assert page.evaluate(f"({FAULTS})(window)") == []
    page.close()


def test_it_fits_in_firefox_too(layouts, tmp_path):
    """Playwright cannot drive a stock Firefox, so a page of frames prints what it finds."""
    frames = [(report, width) for report in layouts for width in (390, 1280)]
    tags = [
        f'<iframe width={width} height=700 srcdoc="{html.escape(report.read_text("utf-8"))}">'
        for report, width in frames
    ]
    script = f"onload = () => dump(`found ${{JSON.stringify(Array.from(frames, {FAULTS}))}}\\n`)"
    content = "</iframe>".join([*tags, f"<script>{script}</script>"])
    (tmp_path / "frames.html").write_text(content, "utf-8")
    (tmp_path / "user.js").write_text('user_pref("browser.dom.window.dump.enabled", true);')
    words = [program("firefox-esr", "firefox"), "--headless", "--profile", tmp_path]
    words += ["--screenshot", tmp_path / "frames.png", (tmp_path / "frames.html").as_uri()]
    printed = subprocess.run(words, capture_output=True, text=True, timeout=120).stdout
    assert json.loads(re.search("found (.*)", printed)[1]) == [[]] * len(frames)


def test_it_is_dark_on_request_but_never_on_paper(browser, layouts):
    page = browser.new_page(viewport={"width": 680, "height": 700}, color_scheme="dark")
    paper = "getComputedStyle(document.body).backgroundColor"
    for report in layouts:
        page.goto(report.as_uri())
        page.emulate_media(media="screen")
        assert page.evaluate(paper) == "rgb(20, 20, 20)"
        page.emulate_media(media="print")
        assert page.evaluate(paper) == "rgb(255, 255, 255)"
        assert page.evaluate("document.documentElement.scrollWidth") <= 680
    page.close()


def test_the_heading_stays_in_view_and_leads_to_its_meaning(page):
    page.set_viewport_size({"width": 1280, "height": 200})
    board = page.locator(".scroll:has(#board)")
    board.evaluate("board => board.scrollTop = 100")
    heading = page.locator("#board th", has_text="MCC")
    assert heading.bounding_box()["y"] == pytest.approx(board.bounding_box()["y"], abs=1)
    heading.locator("a").click()
    assert re.search("Matthews.*From -1 to 1", page.inner_text(":target"))
    assert heading.get_attribute("aria-sort") is None


def test_any_row_opens_to_its_mistakes_and_its_gap_to_the_winner(run, page):
    exp, table = run[0], current(run[0].study).table
    id = next(id for id in table.index[1:] if id != "dummy")
    page.locator(".opens", has_text=table.loc[id, "Model"]).first.click()
    dialog, sort = page.locator("dialog[open]"), exp.verdict().metric
    gap, low, high = re.search(
        r"by (\S+) \(95% interval (\S+) to (\S+)\)", dialog.inner_text()
    ).groups()
    assert float(gap) == pytest.approx(table.loc[id, sort] - table[sort].iloc[0], abs=1e-4)
    assert float(low) < float(gap) < float(high)
    row = next(row for row in current(exp.study).rows if row.id == id)
    called = np.concatenate([each.answers for each in row.predictions])
    cells = list(map(int, dialog.locator(".matrix tbody td").all_inner_texts()))
    assert cells == metrics.confusion_matrix(exp.study.task.y[row.rows], called).ravel().tolist()
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.textContent") == table.loc[id, "Model"]


def test_the_plain_result_leads_and_true_positives_are_top_left(start, make_table, tmp_path):
    exp = start(make_table())
    model, y = exp.create_model("lr", verbose=False), exp.get_config("y_test")
    tn, fp, fn, tp = metrics.confusion_matrix(y, model.predict(exp.get_config("X_test"))).ravel()
    markdown = write(tmp_path, exp, model)
    assert f"catches {tp} of the {tp + fn} where y is 'yes', with {fp} false" in markdown[:300]
    assert re.search(rf"yes +\| {tp} true positives +\| {fn} false.*\n.*{tn} true neg", markdown)
    cells = exp.plot_model(model, "confusion_matrix").axes[0].texts
    assert (cells[0].get_position(), cells[0].get_text()) == ((0, 0), f"{tp}\ntrue positives")


def test_tuning_and_blends_say_what_they_are(start, make_table, tmp_path):
    exp = start(make_table())
    tuned = exp.tune_model("dt", custom_grid={"max_depth": [3]}, verbose=False)
    blend = exp.blend_models([tuned, exp.create_model("lr", verbose=False)], verbose=False)
    markdown = write(tmp_path, exp, blend)
    assert "tuning changed max_depth from None to 3." in markdown
    assert re.search(r"blend of Decision Tree.*Weights: dt_tuned [\d.]+, lr", markdown)


def test_many_classes_have_no_positive_rows(layouts):
    assert "positive" not in layouts[1].with_suffix(".md").read_text("utf-8")


def test_a_weak_segment_is_named_without_its_cell(run, start, make_table, tmp_path):
    table = make_table(3000)
    flipped = table["y"].sample(frac=1, random_state=0).to_numpy()
    exp = start(table.assign(y=table["y"].mask(table["colour"] == "green", flipped)))
    markdown = write(tmp_path, exp, exp.create_model("lr", verbose=False))
    assert re.search(r"- colour: the \d+ rows with its .* have Accuracy 0\.[45]", markdown)
    assert "green" not in markdown
    assert "finds no drift" in markdown
    assert "No segment does worse" in run[3]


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


def test_cost_moves_with_the_slider_against_treating_all_or_none(start, make_table, tmp_path):
    exp = start(make_table(), costs={"fp": 2, "fn": 10})
    model = exp.create_model("lr", verbose=False)
    markdown, share = write(tmp_path, exp, model), (exp.get_config("y_train") == "yes").mean()
    assert f"every row costs {2 * (1 - share):.3f} per row, and treating none" in markdown
    stops = re.findall(r"^\| 0\.\d+ +\| \d+ +\| (\d+) +\| (\d+) +\| \d+ +\| (\S+)", markdown, re.M)
    assert len(stops) > 5
    for fn, fp, cost in stops:
        assert float(cost) == pytest.approx((10 * int(fn) + 2 * int(fp)) / 210, abs=1e-4)
    assert "Cost" in exp.plot_model(model, "threshold").axes[0].get_ylabel()
