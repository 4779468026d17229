from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sts_nb import ReadOptions, StsNbError, judge, load
from sts_nb.judging import Answers, alternative_annotator_test

# Calderon et al.'s winning rates and advantage probabilities, and last a constant answer's.
JUDGES = ["gpt-4o", "gemini_pro", "llama-31", "mistral-v03"]
PUBLISHED = {
    "cebab-stars": (0.1, [(0.9, 0.90), (0.8, 0.87), (0.6, 0.85), (0.5, 0.83), (0.1, 0.31)]),
    "cebab-aspects": (0.1, [(0.9, 0.93), (0.9, 0.94), (0.6, 0.89), (0.1, 0.81), (0.0, 0.54)]),
    "summeval": (0.2, [(0.0, 0.48), (0.0, 0.44), (0.0, 0.58), (0.0, 0.62), (0.0, 0.30)]),
}


def tables(items=80, raters=4, gaps=0.15, seed=0):
    """People and two judges, each with a row an item and a column a rater."""
    random = np.random.default_rng(seed)
    truth = random.integers(1, 6, (items, 1))
    index = pd.Index([f"i{n}" for n in range(items)], name="item")
    given = (truth + random.normal(0, 0.8, (items, raters))).round().clip(1, 5)
    given[:, 1:][random.random((items, raters - 1)) < gaps] = np.nan
    people = pd.DataFrame(given, index, [f"rater{n}" for n in range(raters)])
    return people, pd.DataFrame({"good": truth[:, 0], "poor": random.integers(1, 6, items)}, index)


def long(table):
    return table.rename_axis(columns="rater").stack().dropna().rename("rating").reset_index()


def by_the_book(people, answers, epsilon, level):
    """The paper's procedure, an item at a time."""

    def score(answer, others):
        if level == "nominal":
            return (others == answer).mean()
        return -np.sqrt(((others - answer) ** 2).mean())

    p_values, advantages = [], []
    for column in range(people.shape[1]):
        leads = []
        for row, answer in zip(people.to_numpy(), answers, strict=True):
            others = np.delete(row, column)
            others = others[~np.isnan(others)]
            if len(others) and not np.isnan(row[column] + answer):
                leads.append(np.sign(round(score(row[column], others) - score(answer, others), 9)))
        if len(leads) >= 30:
            p_values.append(stats.ttest_1samp(leads, epsilon, alternative="less").pvalue)
            advantages.append(np.mean(np.array(leads) <= 0))
    return p_values, np.mean(advantages)


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_published_figures(public, name):
    epsilon, expected = PUBLISHED[name]
    result = judge(public(name), public(f"{name}-llms"), epsilon=epsilon)
    rows = pd.concat([result.judges.loc[JUDGES], result.controls.iloc[:1]])
    figures = rows[["winning_rate", "advantage_probability"]].to_numpy()
    assert figures == pytest.approx(np.array(expected), abs=0.005)
    assert rows["passes"].tolist() == [rate >= 0.5 for rate, _ in expected]
    assert result.skipped.empty
    assert [one[:10] for one in result.warnings] == ["This pools"] * (name != "cebab-stars")


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize("seed", range(3))
def test_against_the_procedure_written_out(level, seed):
    people, judges = tables(raters=5, gaps=0.3 + 0.14 * seed, seed=seed)
    answers = judges["good"].astype(float).mask(np.arange(80) % 9 == 0)
    if level == "interval":
        answers = answers * 0.75 + 0.75
    result = judge(long(people), long(answers.to_frame()), ReadOptions(level=level), epsilon=0.15)
    p_values, advantage = by_the_book(people, answers, 0.15, level)
    assert result.raters["p_value"].sort_index().tolist() == pytest.approx(p_values)
    found = result.judges.loc["good"]
    assert found["advantage_probability"] == pytest.approx(advantage)
    beaten = stats.false_discovery_control(p_values, method="by") <= 0.05
    assert found["winning_rate"] == beaten.mean()
    usable = answers.notna() & (people.count(axis=1) > 1)
    for key, table in (("alpha_without", people), ("alpha_with", people.join(answers))):
        oracle = krippendorff.alpha(table[usable].T.to_numpy(), level_of_measurement=level)
        assert found[key] == pytest.approx(oracle)
    if level != "nominal":
        above = (answers - people.mean(axis=1))[usable]
        ends = stats.ttest_1samp(above, 0).confidence_interval()
        assert [found["bias_low"], found["bias_high"]] == pytest.approx(list(ends))


def test_the_advantage_interval_covers():
    people, judges = tables(items=6000, gaps=0)
    ratings, answers = load(long(people)), judges["good"].to_numpy(float)
    truth = alternative_annotator_test(ratings, Answers("j", answers)).advantage_probability
    covered = []
    for part in np.arange(6000).reshape(100, -1):
        trial = alternative_annotator_test(ratings.select(part), Answers("j", answers[part]))
        covered.append(trial.advantage_interval[0] <= truth <= trial.advantage_interval[1])
    assert 0.9 <= np.mean(covered) < 1


def test_where_everyone_agrees_a_constant_passes_and_is_flagged():
    people, judges = tables(gaps=0)
    people.iloc[2:] = judges["good"] = 5
    result = judge(long(people), long(judges))
    assert result.judges["passes"].tolist() == [True, False]
    assert "A constant answer passes too: Always 5" in result.warnings[-1]


def test_the_judges_layout_changes_nothing(run):
    people, judges = tables()
    people.to_csv("people.csv")
    long(people).set_axis(["q", "who", "stars"], axis=1).to_csv("odd.csv", index=False)
    judges.iloc[::-1].to_csv("wide.csv")
    long(judges).to_json("long.jsonl", orient="records", lines=True)
    long(judges).set_axis(["q", "who", "stars"], axis=1).to_csv("odd_judges.csv", index=False)
    long(judges).set_axis(["x", "y", "z"], axis=1).to_csv("xyz.csv", index=False)
    judges.to_json("by_judge.json")
    judges["good"].rename("label").to_csv("good.csv")
    shares = pd.DataFrame(0.9 * np.eye(5)[judges["good"] - 1] + 0.02, judges.index)
    Path("model").mkdir()
    shares.add_prefix("p").assign(label=1, spread=0.3).to_csv("model/good.csv")
    named = "--item q --rater who --rating stars"
    own = "--judges-option item x --judges-option rater y --judges-option rating z"
    expected = run("judge people.csv wide.csv --json")
    assert [one["passes"] for one in expected["judges"]] == [True, False]
    [doubt] = expected["warnings"]  # Only their names could show that these columns are raters.
    assert "Assumed that wide.csv has a column a rater" in doubt
    for files in (
        "people.csv long.jsonl",
        "people.csv by_judge.json",
        f"odd.csv odd_judges.csv {named}",
        f"odd.csv wide.csv {named}",
        f"people.csv xyz.csv {own}",
        "people.csv good.csv",
        "people.csv model/good.csv",
    ):
        found = {one["judge"]: one for one in run(f"judge {files} --json")["judges"]}
        assert found["good"] == pytest.approx(expected["judges"][0]), files
    assert "Judges that pass: good (1 of 2)" in run("judge people.csv wide.csv")


def test_what_is_skipped_is_named_with_its_reason(run):
    people, judges = tables(gaps=0)
    people.iloc[0, 1:] = people.iloc[20:, 3] = np.nan
    judges = judges.astype(float).rename(index={"i1": "stray"})
    judges.loc["i2", "good"] = np.nan
    judges["brief"] = judges["good"].iloc[:10]
    long(people).to_csv("people.csv", index=False)
    long(judges).to_csv("judges.csv", index=False)
    report = run("judge people.csv judges.csv --json")
    assert {(s["judge"], s["what"], s["reason"], *s["ids"]) for s in report["skipped"]} == {
        ("", "item", "only one person rated it", "i0"),
        ("", "item", "no person rated it", "stray"),
        ("", "item", "the judge gave no answer", "i1"),
        ("good", "item", "the judge gave no answer", "i2"),
        ("", "rater", "under 30 usable items", "rater3"),
        ("", "judge", "too few items or raters", "brief"),
    }
    assert [(one["items"], one["raters"]) for one in report["judges"]] == [(77, 3), (78, 3)]
    assert "1 rater (under 30 usable items): rater3" in run("judge people.csv judges.csv")


def test_words_match_in_any_case_and_a_strange_one_is_wrong():
    people, judges = tables()
    words = dict(enumerate(["cat", "dog", "eel", "fox", "gnu"], start=1))
    nominal = ReadOptions(level="nominal")
    judges = judges[["good"]].astype(float)
    judges.iloc[:5] = 9
    expected = judge(long(people), long(judges), nominal)
    shouted = judges.map((words | {9: "no idea"}).get).map(str.upper)
    result = judge(long(people.map(words.get)), long(shouted), nominal)
    pd.testing.assert_frame_equal(result.judges, expected.judges)
    assert "5 of the answers" in result.warnings[0]
    assert "'NO IDEA'" in result.warnings[0]


def test_predictions_in_another_order_of_labels_are_refused():
    people, judges = tables()
    words = dict(enumerate(["eel", "cat", "gnu", "dog", "fox"], start=1))
    shares = pd.DataFrame(np.eye(5)[judges["good"] - 1], judges.index).add_prefix("p")
    predicted = shares.assign(label=judges["good"].map(words), contested=0).reset_index()
    humans = long(people.map(words.get))
    with pytest.raises(StsNbError, match="in its order, with labels="):
        judge(humans, predicted, ReadOptions(level="nominal"))
    in_order = ReadOptions(level="nominal", labels=list(words.values()))
    assert judge(humans, predicted, in_order).judges["passes"].all()


def test_refusals():
    people, judges = tables(gaps=0)
    brief = people.copy()
    brief.iloc[:] = np.where(np.arange(80)[:, None] % 3 == [0, 0, 1, 2], people, np.nan)
    brief["rater0"] = people["rater0"]
    for humans, models, message in [
        (people.iloc[:29], judges, "Too few items"),
        (brief, judges, "Too few raters"),
        (people, judges.add_prefix("x", axis=0), "share no item"),
        (people, judges * 20, "off the people's scale"),
    ]:
        with pytest.raises(StsNbError, match=message):
            judge(long(humans), long(models))
    with pytest.raises(StsNbError, match="doesn't say who"):
        judge(long(people).drop(columns="rater"), long(judges))
    with pytest.raises(StsNbError, match="several answers"):
        judge(long(people), long(judges).drop(columns="rater"))
    with pytest.raises(StsNbError, match="epsilon="):
        judge(long(people), long(judges), epsilon=float("nan"))
    twice = pd.concat([long(people), long(6 - people).iloc[:4]])
    with pytest.raises(StsNbError, match="compared with themselves"):
        judge(twice, long(judges), ReadOptions(duplicates="keep"))
    assert "compared with itself" in judge(long(people), long(people)).warnings[0]
    assert "Only two raters" in judge(long(people.iloc[:, :2]), long(judges)).warnings[-1]


def test_the_reference_pages_example():
    page = (Path(__file__).parents[2] / "book/reference/trust.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["result"].labels["label"].tolist() == list("1234" * 10)
    assert names["verdict"].judges["passes"].to_dict() == {"my-model": True}
