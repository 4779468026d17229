"""From a pilot to the size of a study: how many items, and how many raters an item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from sts_nb.agreement.alpha import alpha, alpha_interval, item_gaps, measure
from sts_nb.agreement.distances import label_totals, sparse_counts
from sts_nb.arrays import Floats, Ints
from sts_nb.errors import StsNbError
from sts_nb.ratings import Ratings

_Z, _POWER = float(ndtri(0.975)), float(ndtri(0.8))
_SIMULATED_ITEMS, _STUDIES, _LARGEST_TRIED = 4000, 12, 3000
FEWEST_ITEMS = 10


def influence(ratings: Ratings) -> Floats:
    """How far each item moves α. Over n items, α's standard error is their SD over √n."""
    (distance, chance), paired = measure(ratings), ratings.sizes > 1
    totals, gaps = label_totals(ratings), item_gaps(ratings, distance)[paired]
    sizes = ratings.sizes[paired]
    remote = (sparse_counts(ratings) @ distance.to_labels(totals / totals.sum()))[paired] / sizes
    observed = np.average(gaps, weights=sizes)
    moved: Floats = sizes / sizes.mean() * (gaps - observed - 2 * observed * (remote / chance - 1))
    return moved / chance


@dataclass(frozen=True)
class Pilot:
    """What a few items say about a larger study by the same kind of raters."""

    ratings: Ratings

    def __post_init__(self) -> None:
        if (paired := np.count_nonzero(self.ratings.sizes > 1)) < FEWEST_ITEMS:
            raise StsNbError(
                f"A plan needs {FEWEST_ITEMS} items that were rated twice, and {self.ratings.name} "
                f"has {paired}. Rate more."
            )
        if not influence(self.ratings).std() > 1e-9:
            raise StsNbError(
                f"The items of {self.ratings.name} don't vary in agreement, so nothing shows how α "
                "would. Rate more."
            )

    @cached_property
    def alpha(self) -> tuple[float, float, float]:
        """With its 95% interval."""
        return alpha(self.ratings), *alpha_interval(self.ratings)

    @property
    def raters(self) -> float:
        return float(self.ratings.sizes[self.ratings.sizes > 1].mean())

    def items_for(self, width: float) -> Floats:
        """The items that give α's 95% interval this width, and that figure's own 95% interval.

        The normal formula gives a start. Studies of that size, drawn from the pilot, correct it
        for the widening of the interval that we really report.
        """
        moves, random = influence(self.ratings), np.random.default_rng(0)
        size = max((2 * _Z / width) ** 2 * moves.var(ddof=1), FEWEST_ITEMS)
        for _ in range(2):
            tried = min(round(size), _LARGEST_TRIED)
            widths = [self._width(tried, random) for _ in range(_STUDIES)]
            size = max(tried * (np.median(widths) / width) ** 2, FEWEST_ITEMS)
        again = [random.choice(moves, len(moves)).var() for _ in range(200)]
        doubt = np.quantile(again, [0.025, 0.975]) / moves.var()
        return np.asarray(np.ceil(size * np.append(1, doubt)))

    def _width(self, items: int, random: np.random.Generator) -> float:
        """Every item is used about equally often, so that few studies are enough."""
        pilot = self.ratings
        paired = random.permutation(np.flatnonzero(pilot.sizes > 1))
        counts = sparse_counts(pilot)[np.resize(paired, items)].tocoo()
        item, label = (side.repeat(counts.data.astype(int)) for side in counts.coords)
        study = Ratings(pilot.scale, pd.DataFrame(index=range(items)), item, label)
        if len(np.unique(label)) < 2:
            return 2.0
        low, high = alpha_interval(study, seed=int(random.integers(2**31)))
        return high - low

    def items_to_show(self, threshold: float) -> Floats:
        """The items at which α's interval clears a threshold four times in five, or infinity.

        The second and third figures are for an α at the top and the bottom of its interval.
        """
        gaps = np.array(self.alpha)[[0, 2, 1]] - threshold
        with np.errstate(divide="ignore"):
            sizes = ((_Z + _POWER) * influence(self.ratings).std(ddof=1) / gaps.clip(0)) ** 2
        return np.asarray(np.ceil(sizes.clip(FEWEST_ITEMS)))

    def reliability(self, raters: int) -> Floats:
        """α between the final labels of two panels of this size: at α, and at its interval's ends.

        The final label is the mean where labels are ordered, by Spearman–Brown, and else the vote.
        """
        alphas = np.clip(self.alpha, 1e-3, 1 - 1e-3)
        if raters == 1 or (self.ratings.scale.level != "nominal" and len(self.ratings.scale) > 2):
            return np.asarray(raters * alphas / (1 + (raters - 1) * alphas))
        if raters == 2:  # A vote of two is tied or unanimous, and so no better than one.
            return np.asarray(alphas)
        random, found = np.random.default_rng(0), []
        for value in alphas:
            panels = self._simulated(2 * raters, value).reshape(-1, raters)
            support = (panels[:, :, None] == panels[:, None]).sum(axis=2) + random.random(
                panels.shape
            )
            votes = panels[np.arange(len(panels)), support.argmax(axis=1)]
            found.append(alpha(self._as_ratings(votes.reshape(-1, 2))))
        return np.array(found)

    def cost_in_items(self, raters: int) -> float:
        """How many items with this many raters tell as much about α as one of the pilot's."""

        def variance(size: int) -> float:
            return float(influence(self._as_ratings(self._simulated(size, self.alpha[0]))).var())

        fewer, part = int(self.raters), self.raters % 1
        return variance(raters) / ((1 - part) * variance(fewer) + part * variance(fewer + 1))

    def _simulated(self, raters: int, agreement: float) -> Ints:
        """Items × raters, with the pilot's shares of labels and about this α.

        Ordered ratings cut a normal variable. A category repeats one of the item's earlier ratings
        or is drawn afresh, as from Pólya's urn, so some items are easy and some are hard.
        """
        random, shape = np.random.default_rng(0), (raters, _SIMULATED_ITEMS)
        totals, agreement = label_totals(self.ratings), float(np.clip(agreement, 1e-3, 1 - 1e-3))
        cuts = totals.cumsum()[:-1] / totals.sum()
        if self.ratings.scale.level != "nominal" and len(totals) > 2:
            shared = agreement**0.5 * random.normal(size=shape[1])
            seen = shared + (1 - agreement) ** 0.5 * random.normal(size=shape)
            return np.asarray(np.searchsorted(cuts, ndtr(seen)).T)
        labels = np.searchsorted(cuts, random.random(shape))
        for n in range(1, raters):
            earlier = labels[random.integers(n, size=shape[1]), np.arange(shape[1])]
            labels[n] = np.where(
                random.random(shape[1]) * (n + 1 / agreement - 1) < n, earlier, labels[n]
            )
        return labels.T

    def _as_ratings(self, table: Ints) -> Ratings:
        item = np.arange(len(table)).repeat(table.shape[1])
        return Ratings(
            self.ratings.scale, pd.DataFrame(index=range(len(table))), item, table.ravel()
        )
