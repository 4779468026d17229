"""Any scorers' answers, on any scales, weighed into one model's logits."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit

from sts_nb.arrays import Floats
from sts_nb.calibration.features import softmax_regression
from sts_nb.calibration.heads import Logits
from sts_nb.ratings import Ratings

_PENALTIES = np.geomspace(0.1, 1e4, 16)
_MOST_CATEGORIES, _KNOTS = 30, 11


@dataclass(frozen=True, eq=False)
class Input:
    """One number from a scorer's answer: 1 for its `category`, or else its place among `knots`."""

    scorer: str
    category: str | None
    knots: Floats
    places: Floats

    def of(self, answers: pd.DataFrame) -> Floats:
        given = answers[self.scorer]
        if self.category is None:
            given = pd.to_numeric(given, errors="coerce")
            values = np.interp(given.to_numpy(float), self.knots, self.places)
        else:
            values = (given == self.category).to_numpy(float, na_value=0)
        return np.where(given.isna(), np.nan, values)


@dataclass(frozen=True, eq=False)
class Blend:
    """A ridge regression from the answers: to the people's mean, or to each unordered label.

    Attributes:
        centres: The inputs' means, which also stand in for a missing answer.
        weights: A row an input, and last a row of intercepts.
    """

    inputs: tuple[Input, ...]
    centres: Floats
    weights: Floats

    @classmethod
    def fit(cls, answers: pd.DataFrame, people: Ratings, ranks: bool = False) -> Self:
        """`answers` has a row for each of the people's items, and a column a scorer.

        Columns of floats are numbers, and the rest categories. With `ranks`, only the numbers'
        order counts, which suits a skewed score such as a perplexity.
        """
        from sklearn.linear_model import RidgeCV  # Slow to import, and predicting never needs it.

        inputs = tuple(one for name in answers for one in _inputs(answers[name], ranks))
        raw = pd.DataFrame(np.column_stack([one.of(answers) for one in inputs]))
        centres = raw.mean().fillna(0).to_numpy()
        is_number = np.array([one.category is None for one in inputs])
        spreads = np.where((raw.std() > 1e-9) & is_number, raw.std(), 0.5)
        x = np.nan_to_num((raw.to_numpy() - centres) / spreads)
        if people.scale.is_ordered:
            ridge = RidgeCV(_PENALTIES).fit(x, people.scores)
            weights = np.append(ridge.coef_, ridge.intercept_)[:, None]
        else:  # One made-up average item keeps an unseen label possible.
            shares = np.vstack([people.distributions, np.full(len(people.scale), 0.1)])
            weights = softmax_regression(np.vstack([x, np.zeros(x.shape[1])]), 2 * shares)
        return cls(inputs, centres, weights / np.append(spreads, 1)[:, None])

    @property
    def scorers(self) -> list[str]:
        return list(dict.fromkeys(one.scorer for one in self.inputs))

    def unfamiliar(self, answers: pd.DataFrame) -> dict[str, pd.Series]:
        """Each scorer's answers that are out of the range, or the categories, that `fit` saw."""
        found = {}
        for name in self.scorers:
            given, own = answers[name].dropna(), [i for i in self.inputs if i.scorer == name]
            if own[0].category is None:
                numbers = pd.to_numeric(given, errors="coerce")
                found[name] = given[~numbers.between(own[0].knots[0], own[0].knots[-1])]
            else:
                found[name] = given[~given.isin([one.category for one in own])]
        return found

    def logits(self, answers: pd.DataFrame) -> Logits:
        x = np.nan_to_num(np.column_stack([one.of(answers) for one in self.inputs]) - self.centres)
        values = x @ self.weights[:-1] + self.weights[-1]
        return Logits(logit(values.clip(0.001, 0.999)) if values.shape[1] == 1 else values)


def _inputs(column: pd.Series, ranks: bool) -> list[Input]:
    name, given, none = str(column.name), column.dropna(), np.zeros(1)
    if column.dtype.kind != "f":
        words = list(given.value_counts().index[:_MOST_CATEGORIES]) or [""]
        return [Input(name, word, none, none) for word in words]
    if given.empty:
        return [Input(name, None, none, none)]
    knots = np.unique(np.quantile(given, np.linspace(0, 1, _KNOTS if ranks else 2), method="lower"))
    midranks = [((given < knot).mean() + (given <= knot).mean()) / 2 for knot in knots]
    return [Input(name, None, knots, np.array(midranks))]
