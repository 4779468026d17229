"""The calibrator for scores that say nothing."""

from dataclasses import dataclass, field

import numpy as np

from sts_nb.arrays import Floats
from sts_nb.calibration.base import Calibrator
from sts_nb.calibration.heads import Logits
from sts_nb.ratings import Ratings


@dataclass(eq=False)
class Prior(Calibrator):
    """The mean distribution for every item. A tenth of an item keeps each label possible."""

    shares: Floats = field(init=False, repr=False)

    def _fit(self, logits: Logits, dev: Ratings, known: Ratings) -> None:
        totals = dev.distributions.sum(axis=0) + 0.1 / len(dev.scale)
        self.shares = totals / totals.sum()

    def _predict(self, logits: Logits) -> Floats:
        return np.tile(self.shares, (len(logits), 1))
