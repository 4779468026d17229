from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sts_nb import StsNbError
from sts_nb.agreement import Split, split
from sts_nb.lewidi.unseen_raters import held_out, validated_on_unseen_raters
from sts_nb.ratings import Ratings, Scale


def crowd(seed):
    random = np.random.default_rng(seed)
    raters = np.concatenate([random.choice(12, 3, replace=False) for _ in range(60)])
    ratings = Ratings(
        Scale.of_numbers([0, 1]),
        pd.DataFrame(index=[f"i{n}" for n in range(60)]),
        np.repeat(np.arange(60), 3),
        random.integers(2, size=180),
        pd.Categorical(raters.astype(str)),
    )
    return Split(ratings, random.integers(3, size=60))


def rows(ratings):
    return set(ratings.to_frame()[["item", "rater", "rating"]].itertuples(index=False))


def assert_holds_raters_out(whole, share):
    found = validated_on_unseen_raters(whole, share)
    strangers = set(found.dev.rater)
    assert rows(found.train) == {row for row in rows(whole.train) if row.rater not in strangers}
    assert rows(found.dev) == {row for row in rows(whole.dev) if row.rater in strangers}
    assert rows(found.test) == rows(whole.test)
    most_by_one = pd.Series(found.dev.rater).value_counts().max()
    assert 0 <= len(found.dev.item) - share * len(whole.dev.item) < most_by_one


@pytest.mark.parametrize("seed", range(5))
def test_train_loses_just_the_raters_whom_dev_keeps(seed):
    assert_holds_raters_out(crowd(seed), 0.1 + 0.1 * seed)


@pytest.mark.parametrize("name", ["md-agreement", "convabuse"])
def test_the_same_holds_on_the_tasks_data(tasks, name):
    assert_holds_raters_out(split(tasks[name]), 0.2)


def test_the_rater_whom_training_misses_least_goes_first():
    whole = crowd(0)
    given = pd.crosstab(whole.ratings.rater, whole.part[whole.ratings.item])
    assert set(whole.ratings.rater[held_out(whole, 0.01)]) == {(given[1] / (given[0] + 1)).idxmax()}


def test_ratings_that_name_no_rater_are_refused():
    whole = crowd(0)
    with pytest.raises(StsNbError, match="doesn't say who rated what"):
        held_out(replace(whole, ratings=replace(whole.ratings, rater=None)), 0.2)
