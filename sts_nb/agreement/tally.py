"""A coefficient of the form 1 − observed / chance disagreement, and its interval.

The interval is a Bayesian bootstrap: each draw gives every item a random weight. A sample with no
disagreement, or no agreement on a rare label, can't show by itself that more items might have some.
So each draw also holds about half an imagined item of each kind, as Jeffreys' interval for a
proportion does. benchmarks/alpha_coverage.py measures the coverage.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr, stdtrit

from sts_nb.agreement.distances import Distance, Sparse, tabulate
from sts_nb.arrays import Floats, Ints
from sts_nb.errors import StsNbError

Chance = Callable[[Floats, Floats], Any]
"""The disagreement expected by chance, from summaries of the two sides' labels."""

# An imagined item's weight at the end of the interval that it widens, and at the other.
_WIDENING, _NARROWING = 0.6, 0.5
# Its weight halves once this many real items are of its kind.
_ENOUGH_OF_A_KIND = 40
# An item's part in a coefficient is heavy-tailed, so it is worth less than a degree of freedom.
_ITEMS_A_DEGREE = 3
# More items than this share their weights in random blocks, which keeps the time flat.
_MOST_BLOCKS = 1000
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Tally:
    """What each item adds to a coefficient.

    Attributes:
        gaps: The mean distance between its ratings.
        weights: How much that counts: 0 for an item with no pair of ratings.
        labels: What it adds to each label's frequency.
        sizes: Its number of ratings.
        other_labels: Where two sides are compared, the second side's `labels`.
    """

    distance: Distance
    gaps: Floats
    weights: Ints
    labels: Sparse
    sizes: Ints
    other_labels: Sparse | None = None

    def value(self, chance: Chance) -> float:
        return float(self._coefficient(self._total, chance))

    def interval(
        self, chance: Chance, confidence: float = 0.95, resamples: int = 1000, seed: int = 0
    ) -> tuple[float, float]:
        if not 0 < confidence < 1:
            raise StsNbError(
                f"confidence must lie between 0 and 1, such as 0.95, not {confidence}."
            )
        if resamples < 1:
            raise StsNbError(f"resamples must be at least 1, such as 1000, not {resamples}.")
        random, (agreed, by_chance, as_seen) = np.random.default_rng(seed), self._imagined
        lows, highs = [], []
        step = max(_CELLS_AT_ONCE // max(self._blocks.shape), 1)
        for start in range(0, resamples, step):
            size = min(step, resamples - start)
            sums = random.standard_exponential((size, self._blocks.shape[0])) @ self._blocks
            wide, narrow = (random.gamma(w, size=(size, 1)) for w in (_WIDENING, _NARROWING))
            lows.append(self._coefficient(sums + wide * by_chance + narrow * agreed, chance))
            highs.append(self._coefficient(sums + narrow * as_seen + wide * agreed, chance))
        # Percentiles are too narrow on few items, by as much as z is under t.
        items = int(np.count_nonzero(self.weights))
        tail = ndtr(stdtrit(items / _ITEMS_A_DEGREE, (1 - confidence) / 2) * np.sqrt(1 + 2 / items))
        low = np.quantile(np.concatenate(lows), tail, method="weibull")
        high = np.quantile(np.concatenate(highs), 1 - tail, method="weibull")
        value = self.value(chance)  # The interval always holds it, whatever the rounding.
        return min(max(float(low), -1.0), value - 1e-12), min(max(float(high), value + 1e-12), 1.0)

    def _coefficient(self, sums: Floats, chance: Chance) -> Any:
        sides = np.split(sums[..., 2:], len(self._sides), axis=-1)
        return 1 - sums[..., 1] / sums[..., 0] / chance(sides[0], sides[-1])

    @property
    def _sides(self) -> list[Sparse]:
        return [self.labels] if self.other_labels is None else [self.labels, self.other_labels]

    def _rows(self, weights: Any, gaps: Any, sides: list[Sparse], merge: Any) -> Any:
        """Each merged row's weight, weighted gap and summaries, all of which add up over items."""
        parts = [merge @ np.column_stack([weights, weights * gaps])]
        parts += [merge @ self.distance.summary(side) for side in sides]
        if sparse.issparse(merge) and np.prod(parts[-1].shape) > _CELLS_AT_ONCE:
            return sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
        return np.hstack(
            [part if isinstance(part, np.ndarray) else part.toarray() for part in parts]
        )

    @cached_property
    def _blocks(self) -> Any:
        items = len(self.gaps)
        block = np.random.default_rng(0).permutation(items) % _MOST_BLOCKS
        merge = tabulate(block, np.arange(items), (min(items, _MOST_BLOCKS), items))
        return self._rows(self.weights, self.gaps, self._sides, merge)

    @cached_property
    def _total(self) -> Floats:
        return np.asarray(self._blocks.sum(axis=0))

    @cached_property
    def _imagined(self) -> tuple[Floats, Floats, Floats]:
        """Three items: one agreed on the outlying label, one split by chance, one split as seen."""
        paired, split = self.weights > 0, self.gaps > 0
        weight, raters = self.weights[paired].mean(), self.sizes[paired].mean()
        pooled = self.labels if self.other_labels is None else self.labels + self.other_labels
        shares = pooled.sum(axis=0) / pooled.sum()
        remoteness = self.distance.to_labels(shares)
        unanimous = shares**raters
        mixed = 1 - unanimous.sum()
        outlying = np.arange(len(shares)) == (remoteness * (shares > 0)).argmax()
        labels = weight * np.array([outlying, (shares - unanimous) / mixed])
        # On a skewed scale, one rating at the far end weighs more than a split by chance does.
        stray = 2 / raters * remoteness[shares > 0].max()
        gaps = np.array([0, max(shares @ remoteness / mixed, stray)])
        agreed, by_chance = self._rows(
            np.full(2, weight), gaps, [labels] * len(self._sides), np.eye(2)
        )
        seen = self._rows(self.weights, self.gaps, self._sides, split[None] / max(split.sum(), 1))
        rare = pooled @ (np.arange(len(shares)) != shares.argmax())
        twice_rare = np.count_nonzero(rare * self.sizes > 1.5 * pooled.sum(axis=1))
        kinds = np.array([twice_rare, split.sum()])
        agreed_fade, split_fade = 1 / (1 + (kinds / _ENOUGH_OF_A_KIND) ** 2)
        return agreed_fade * agreed, split_fade * by_chance, split_fade * seen[0]
