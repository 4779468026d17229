import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from sts_nb import StsNbError, rank
from sts_nb.judging.systems import SystemMeans

NAMES = {"system": "system", "source": "article"}
READING = {"item": "item", "rating": "stars", "layout": "wide"}


def study(levels=(3.6, 3.0, 2.4), favour=(-1.0, 0.0, 1.0), articles=100, seed=0):
    """A row an output, with a person's stars and a model that favours the worst system."""
    random, shape = np.random.default_rng(seed), (articles, len(levels))
    quality = levels + 0.5 * random.normal(size=(articles, 1)) + 0.5 * random.normal(size=shape)
    article, system = np.indices(shape).reshape(2, -1)
    return pd.DataFrame(
        {
            "item": [f"a{a}-s{s}" for a, s in zip(article, system, strict=True)],
            "article": [f"a{a}" for a in article],
            "system": [f"s{s}" for s in system],
            "stars": (quality + 0.3 * random.normal(size=shape)).round().clip(1, 5).ravel(),
            "model": (quality + favour + 0.3 * random.normal(size=shape))
            .clip(1, 5)
            .round(2)
            .ravel(),
        }
    )


def ranked(table, rated=90, **more):
    people, scores = table[:rated].drop(columns="model"), table.drop(columns="stars")
    return rank(people, scores, **NAMES, **READING, **more)


def test_people_alone_give_their_own_means_and_about_the_t_interval():
    table = study()
    result, by_system = rank(table, **NAMES, **READING), table.groupby("system")["stars"]
    found = result.systems
    assert found["mean"].tolist() == pytest.approx(by_system.mean().tolist())
    widths = 2 * stats.t.ppf(0.975, 99) * by_system.sem()
    assert (found["high"] - found["low"]).tolist() == pytest.approx(widths.tolist(), rel=0.03)
    assert found[["best_rank", "worst_rank"]].to_numpy().tolist() == [[1, 1], [2, 2], [3, 3]]
    assert (result.verdict[:10], result.more_ratings, result.model) == ("s0 is best", 0, None)


def test_verdicts_are_paired_t_tests_with_holms_correction():
    table = study((3.1, 3.05, 3.0, 2.9), (0,) * 4, articles=600)
    pairs = rank(table, **NAMES, **READING).pairs
    stars = table.pivot(index="article", columns="system", values="stars")
    plain = [
        stats.ttest_rel(stars[a], stars[b]).pvalue for a, b in pairs[["first", "second"]].to_numpy()
    ]
    assert pairs["p"].tolist() == pytest.approx(multipletests(plain, method="holm")[1], abs=0.003)
    unpaired = rank(table, system="system", **READING).pairs
    assert ((unpaired["high"] - unpaired["low"]) > 1.1 * (pairs["high"] - pairs["low"])).all()


def test_the_models_bias_is_shown_and_undone():
    result = ranked(study())
    found = result.systems
    assert (list(found.index), found["model_rank"].tolist()) == (["s0", "s1", "s2"], [3, 2, 1])
    assert found["bias"].tolist() == pytest.approx([-1, 0, 1], abs=0.25)
    assert result.model["worth"] > 1.2
    assert result.warnings == ()


def test_the_means_are_those_of_ppi_python():
    """Its `ppi_mean_pointestimate(y, f, f_all, lam=weight)` gave these, in version 0.2.3."""
    result = ranked(study())
    assert result.model["weight"] == pytest.approx(0.78492082)
    assert result.systems["mean"].tolist() == pytest.approx([3.58411807, 3.01739944, 2.3357913])


def test_a_scorer_on_another_scale_helps_as_much_and_noise_does_no_harm():
    table = study(favour=(0, 0, 0))
    same, other = ranked(table), ranked(table.assign(model=100 - 17 * table["model"]))
    assert other.systems["mean"].tolist() == pytest.approx(same.systems["mean"].tolist(), abs=0.03)
    noise = ranked(table.assign(model=np.random.default_rng(1).normal(size=300).round(3)))
    assert noise.systems["mean"].tolist() == pytest.approx(
        noise.systems["people"].tolist(), abs=0.02
    )


def test_a_sample_picked_by_its_scores_draws_a_warning():
    table = study()
    worst_first = table.iloc[table.groupby("article")["model"].transform("mean").argsort()]
    assert "don't seem to be a random sample" in ranked(worst_first).warnings[0]


def test_yes_or_no_gives_a_share_and_a_perfect_score_keeps_its_doubt():
    table = study(articles=20).assign(stars=["yes", "yes", "no", "yes", "no", "no"] * 10)
    found = rank(table, system="system", **READING).systems
    assert found["mean"].tolist() == [1, 0.5, 0]
    wilson = stats.binomtest(20, 20).proportion_ci(method="wilson")
    assert found.loc["s0", ["low", "high"]].tolist() == pytest.approx(list(wilson), abs=0.03)


def test_the_advised_ratings_part_the_leaders_about_four_times_in_five():
    pilot = rank(study((3.2, 3.0), (0, 0), articles=50, seed=3), **NAMES, **READING)
    gap, articles = pilot.pairs["gap"].iloc[0], 50 + pilot.more_ratings // 2
    assert articles > 60
    studies = (study((3 + gap, 3.0), (0, 0), articles, seed) for seed in range(100))
    stars = (one.pivot(index="article", columns="system", values="stars") for one in studies)
    assert (
        0.65
        < np.mean([stats.ttest_rel(one["s0"], one["s1"]).pvalue < 0.05 for one in stars])
        < 0.95
    )


@pytest.mark.parametrize("articles", [10, 30])
def test_intervals_cover_at_the_top_of_the_scale_and_equal_systems_tie(articles):
    random, (source, system) = np.random.default_rng(0), np.indices((articles, 16)).reshape(2, -1)
    covered, winners = [], []
    for _ in range(200):
        stars = random.choice([1.0, 3.0, 5.0], len(system), p=[0.03, 0.07, 0.9])
        fit = SystemMeans(system, source, stars, (1, 5))
        covered.append((fit.intervals[:, 0] <= 4.74) & (fit.intervals[:, 1] >= 4.74))
        winners.append((fit.pairs["p"] < 0.05).any())
    assert np.mean(covered) > 0.92
    assert np.mean(winners) <= 0.07


def test_what_cant_be_ranked_is_refused_with_the_fix():
    table = study()
    with pytest.raises(StsNbError, match=r"No column called 'sys'.*'system'"):
        rank(table, system="sys", **READING)
    with pytest.raises(StsNbError, match="system of 210 items is unknown"):
        rank(table[:90].drop(columns="model"), table[["item", "model"]], **NAMES, **READING)
    with pytest.raises(StsNbError, match="no order"):
        rank(table.assign(stars=["ant", "bee", "cat"] * 100), level="nominal", **NAMES, **READING)
    with pytest.raises(StsNbError, match="Check system="):
        rank(table, system="article", source="article", **READING)


def test_summeval_from_the_command_line(public, run):
    public("summeval-llms")
    line = (
        "rank summeval summeval-llms --system system --source article --scorer gpt-4o --by aspect"
    )
    coherence = run(f"{line} --json")["reports"]["coherence"]
    biases = [row["bias"] for row in coherence["systems"]]
    assert (min(biases), max(biases)) == pytest.approx((-1.25, 0.32), abs=0.005)
    assert "Its bias" in run(line)
