"""For copies of chapter 19."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sts_nb.arrays import Floats
from sts_nb.recorded.on_states import fit_ridge


@dataclass(frozen=True, eq=False)
class Ridge:
    centre: Floats
    spread: Floats
    weights: Floats
    intercepts: Floats
    penalty: float

    @classmethod
    def fit(cls, inputs: Floats, targets: Floats) -> Self:
        ridge, centre, spread = fit_ridge(inputs, targets)
        weights = np.atleast_2d(ridge.coef_).T
        return cls(centre, spread, weights, targets.mean(axis=0), float(ridge.alpha_))

    def predict(self, inputs: Floats) -> Floats:
        return np.asarray((inputs - self.centre) / self.spread @ self.weights + self.intercepts)
