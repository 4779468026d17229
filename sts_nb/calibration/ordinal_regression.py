"""A calibrator for few items: it learns where the labels part along the model's score."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from sts_nb.arrays import Floats
from sts_nb.calibration.base import Calibrator
from sts_nb.calibration.heads import Logits
from sts_nb.errors import StsNbError
from sts_nb.metrics import Prediction
from sts_nb.ratings import Ratings

_RIDGE = 0.02  # Keeps the fit finite where the score parts the labels perfectly.


@dataclass(eq=False)
class OrdinalRegression(Calibrator):
    """P(rating ≤ k) = sigmoid(cut_k − slope × score), which is the proportional-odds model."""

    cuts: Floats = field(init=False, repr=False)
    slope: float = field(init=False, repr=False)

    def _fit(self, logits: Logits, dev: Ratings, known: Ratings) -> None:
        if not dev.scale.is_ordered:
            raise StsNbError("OrdinalRegression needs ordered labels. Use LabelRegression.")
        scores, below = logits.scores(dev.scale), dev.distributions.cumsum(axis=1)[:, :-1]
        centre, spread = scores.mean(), max(scores.std(), 1e-3)
        # One made-up average item, a little in every label, keeps the cuts apart and finite.
        below = np.vstack([below, np.arange(1, len(dev.scale)) / len(dev.scale)])
        x = np.append((scores - centre) / spread, 0)
        weights = np.append(np.ones(len(dev)), 0.25)[:, None]

        def loss(found: Floats) -> tuple[float, Floats]:
            """A logistic regression for each cut, with one slope. It is convex."""
            odds = found[1:] - found[0] * x[:, None]
            errors = weights * (expit(odds) - below)
            value = (weights * (np.logaddexp(0, odds) - below * odds)).sum()
            by_slope = 2 * _RIDGE * found[0] - x @ errors.sum(axis=1)
            return value + _RIDGE * found[0] ** 2, np.append(by_slope, errors.sum(axis=0))

        found = minimize(loss, np.append(0, logit(below.mean(axis=0))), jac=True).x
        self.slope = float(found[0] / spread)
        self.cuts = np.sort(found[1:]) + self.slope * centre

    def _predict(self, logits: Logits) -> Floats:
        below = expit(self.cuts - self.slope * logits.scores(self.scale)[:, None])
        return np.diff(below, prepend=0, append=1)

    def prediction(self, logits: Logits) -> Prediction:
        """`predict`, ready to score. It recalibrates the mean too, so the raw score is dropped."""
        return Prediction(self.predict(logits))
