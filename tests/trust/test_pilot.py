"""A pilot's sheet, from the report to the labels that come back."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

import sts_nb
from sts_nb.agreement import alpha_interval

HOSTILE = "=1+1 <script>alert(1)</script> $x$ *y*"
GOLD = "--gold 'Gold tone'"


@pytest.fixture
def sheet(run):
    """Three coders and two questions. CD is careless, and nobody rated the last row."""
    random = np.random.default_rng(0)
    tone, heat = random.choice(["bad", "fine", "good"], 60), random.integers(1, 6, 60)
    table = pd.DataFrame({"ID": [f"{n:03}" for n in range(60)]})
    table["Text"] = [f"This is what customer {n} wrote to us." for n in range(60)]
    for coder, care in {"AB": 0.95, "CD": 0.4, "EF": 0.95}.items():
        guesses = random.choice(["bad", "fine", "good"], 60)
        table[f"{coder} tone"] = np.where(random.random(60) < care, tone, guesses)
        table[f"{coder} heat"] = (heat + random.choice([-1, 0, 0, 0, 1], 60)).clip(1, 5)
    table["Gold tone"] = pd.Series(tone)[:12]
    table.loc[20, ["Text", "AB tone", "CD tone", "EF tone"]] = f"A {HOSTILE}", "bad", "fine", "good"
    table.loc[60, ["ID", "Text"]] = "060", "Nobody has read what this one wrote."
    table.to_excel("pilot.xlsx", index=False)
    return table


def read(name):
    return pd.read_excel(name, engine="openpyxl", dtype={"ID": str, "item": str})


def test_gold_is_no_rater_and_gives_each_an_accuracy(sheet, run):
    report = run(f"agreement pilot.xlsx --by question {GOLD} --json")["reports"]["tone"]
    assert len(report["raters"]) == 3
    for row in report["gold"]:
        right = (sheet[row["rater"]] == sheet["Gold tone"]).sum()
        assert (row["right"], row["checks"]) == (right, 12)
        assert row["low"] < right / 12 <= row["high"]


@pytest.mark.parametrize("method", ["majority", "dawid-skene", "mace"])
def test_known_answers_stand_against_every_rater(sheet, method):
    tone = sheet.filter(regex="ID|tone")[:60].copy()
    tone.loc[0] = "000", "bad", "bad", "bad", "good"
    found = sts_nb.add_labels(
        tone, item="ID", rating="?? tone", gold="Gold tone", level="nominal", method=method
    )
    assert found.loc[0, ["label", "confidence", "p(good)"]].tolist() == ["good", 1, 1]
    pd.testing.assert_frame_equal(found[tone.columns], tone)


def test_the_sheet_comes_back_whole_with_the_decisions(sheet, run):
    run(f"aggregate pilot.xlsx {GOLD} --review review.xlsx")
    waiting = read("review.xlsx")
    assert waiting["confidence"].is_monotonic_increasing
    assert waiting["decision"].isna().all()
    assert openpyxl.load_workbook("review.xlsx").active.data_validations.count

    waiting["decision"] = np.where(
        (waiting["item"] == "020") & (waiting["question"] == "tone"), "Fine", None
    )
    waiting.sample(frac=1, random_state=0).to_excel("review.xlsx", index=False)
    run(f"aggregate pilot.xlsx {GOLD} --decisions review.xlsx --out done.xlsx --keep-columns")
    done = read("done.xlsx")
    pd.testing.assert_frame_equal(done[sheet.columns], read("pilot.xlsx"))
    assert done.loc[20, ["tone label", "tone confidence", "tone p(fine)"]].tolist() == [
        "fine",
        1,
        1,
    ]
    assert list(done.index[done["tone decided"] == 1]) == [20]
    assert done.loc[60, ["tone label", "heat label"]].isna().all()
    agreed = done[done["AB heat"] == done["EF heat"]]
    assert agreed["heat label"].tolist() == agreed["AB heat"].tolist()

    before = Path("review.xlsx").read_bytes()
    assert "isn't overwritten" in run("aggregate pilot.xlsx --review review.xlsx", fails=True)
    assert Path("review.xlsx").read_bytes() == before


@pytest.mark.parametrize(("row", "said"), [("tone,999,good", "'999'"), ("tone,020,meh", "'meh'")])
def test_a_wrong_decision_names_its_row(sheet, run, row, said):
    Path("review.csv").write_text(f"question,item,decision\ntone,021,good\n{row}\n")
    refusal = run(f"aggregate pilot.xlsx {GOLD} --decisions review.csv", fails=True)
    assert said in refusal
    assert re.search(r"(line|row) 3", refusal)


def test_the_report_answers_for_each_question_and_keeps_text_as_text(sheet, run):
    answers = sheet[["ID"]].assign(tone=sheet["AB tone"], heat=sheet["AB heat"])
    answers.to_csv("model.csv", index=False)
    run(f"report pilot.xlsx model.csv {GOLD} --out report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    words = re.sub(r"<style.*</style>|<[^>]*>", "", page, flags=re.DOTALL)
    for one in run(f"agreement pilot.xlsx --by question {GOLD} --json")["reports"].values():
        assert f"α = {one['alpha']:.2f}" in words
        assert "from {:.2f} to {:.2f}".format(*one["alpha_interval"]) in words
    assert "=1+1 &lt;script&gt;alert(1)&lt;/script&gt; $x$ *y*" in words
    assert "CD: The" in words
    assert "Could the model stand in" in words
    assert "can&#x27;t be tested" not in words
    assert "@techreport{krippendorff2011" in words
    assert not re.search(r"tercile|T2|∅|import |read_questions", words)
    assert not re.search(r"<script|<link|src=\"(?!data:)", page)
    assert str(Path.cwd()) not in page
    assert page.count("<img alt=") == 8


def test_the_reports_notebook_holds_its_parameters_and_needs_no_torch_or_sphinx(run):
    table = pd.DataFrame({"item": range(40), "system": ["a", "b"] * 20, "r1": [5, 1, 4, 2] * 10})
    table.assign(r2=[4, 1, 4, 3] * 10).to_csv("rated.csv", index=False)
    run("report rated.csv --system system --level interval --out report.ipynb")
    notebook = nbformat.read("report.ipynb", as_version=4)
    assert "reading = {'level': 'interval'}" in notebook.cells[0].source
    assert "a is best" in str(notebook)
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    check = (
        "import sys, sts_nb.publish.report.write; assert not {'torch', 'sphinx'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", f"{code}\n{check}"], check=True, capture_output=True)


def test_a_report_that_cant_be_made_says_why(sheet, run):
    assert ".html" in run("report pilot.xlsx --out report.pdf", fails=True)
    assert "code cell" not in run("report pilot.xlsx --gold nothing", fails=True)
    assert not list(Path().glob("report*"))


def test_a_study_of_the_advised_size_has_about_the_promised_width():
    random = np.random.default_rng(0)
    stars = (3 + random.normal(size=(3000, 1)) + 0.7 * random.normal(size=(3000, 3))).round()
    ratings = sts_nb.load(pd.DataFrame(stars.clip(1, 5)).add_prefix("r"))
    plans = [sts_nb.plan(ratings.select(range(at, at + 50))) for at in range(0, 450, 50)]
    widths = [np.ptp(alpha_interval(ratings.select(range(500, 500 + one.items)))) for one in plans]
    assert np.median(widths) == pytest.approx(0.1, rel=0.15)


def test_the_reliability_of_a_mean_is_that_between_two_real_panels(run):
    random = np.random.default_rng(0)
    scores = random.normal(size=(2000, 1)) + random.normal(size=(2000, 10))
    pd.DataFrame(scores[:, :2].round(2)).add_prefix("r").to_csv("pilot.csv", index=False)
    report = run("plan pilot.csv --level interval --json")
    five = next(row for row in report["trade"] if row["raters"] == 5)
    between = stats.pearsonr(scores[:, :5].mean(axis=1), scores[:, 5:].mean(axis=1)).statistic
    assert five["reliability"] == pytest.approx(between, abs=0.02)
    assert "isn't above 0.667" in run("plan pilot.csv --level interval --picture trade.svg")
    assert Path("trade.svg").exists()
    assert "between 0 and 1" in run("plan pilot.csv --width 5", fails=True)
