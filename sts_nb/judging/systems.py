"""Systems' means and ranks, from people's ratings of some items and a model's scores of all.

The correction is prediction-powered inference (Angelopoulos et al. 2023), with the tuned weight of
Angelopoulos, Duchi and Zrnic (2023).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from sts_nb.arrays import Floats, Ints

LEVEL = 0.05
# A system's variance is drawn towards what the others' suggest, as by this many more sources.
_BORROWED = 4


@dataclass(frozen=True, eq=False)
class SystemMeans:
    """Each array has a value an item. Every system needs two rated sources.

    Attributes:
        system: A code from 0.
        source: A code from 0. Items that share one are paired, and vary together.
        people: Their mean rating, or NaN.
        ends: The scale's lowest and highest values.
        model: Its score, if there is a model.
    """

    system: Ints
    source: Ints
    people: Floats
    ends: tuple[float, float]
    model: Floats | None = None

    def mean_of(self, values: Floats) -> Floats:
        """By system, without the NaNs."""
        is_known = ~np.isnan(values)
        totals = np.bincount(self.system, np.where(is_known, values, 0))
        return np.asarray(totals / np.bincount(self.system, is_known))

    def centred(self, values: Floats) -> Floats:
        return np.asarray(values - self.mean_of(values)[self.system])

    @cached_property
    def weight(self) -> float:
        """λ: the slope of people on the model within systems, held between 0 and 1."""
        if self.model is None:
            return 0.0
        model = self.centred(np.where(np.isnan(self.people), np.nan, self.model))
        squares = np.nansum(model**2)
        products = np.nansum(model * self.centred(self.people))
        return float(np.clip(products / squares, 0, 1)) if squares > 1e-12 else 0.0

    @cached_property
    def _weighted(self) -> Floats:
        return np.zeros(len(self.people)) if self.model is None else self.weight * self.model

    @cached_property
    def means(self) -> Floats:
        return self.mean_of(self.people - self._weighted) + self.mean_of(self._weighted)

    @cached_property
    def sources(self) -> Ints:
        """How many of each system's were rated."""
        rated = np.unique(np.stack([self.system, self.source])[:, ~np.isnan(self.people)], axis=1)
        return np.bincount(rated[0])

    @cached_property
    def covariance(self) -> Floats:
        """Of the means, from each source's influence on them."""
        is_rated = ~np.isnan(self.people)
        rated, scored = np.bincount(self.system, is_rated), np.bincount(self.system)
        errors = np.nan_to_num(self.centred(self.people - self._weighted))
        lost = 1 + (self.weight > 0) / len(rated)  # Degrees of freedom: the mean, and λ's share.
        errors *= np.sqrt(self.sources / (self.sources - lost).clip(0.5))[self.system]
        influence = errors / rated[self.system] + self.centred(self._weighted) / scored[self.system]
        by_source = sparse.csr_array((influence, (self.source, self.system)))
        return np.asarray((by_source.T @ by_source).toarray())

    def _room(self, means: Floats) -> Floats:
        """The most variance that ratings with these means can have."""
        low, high = self.ends
        return np.asarray(((means - low) * (high - means)).clip(0))

    @cached_property
    def _dispersion(self) -> Floats:
        """A mean's variance for each unit of room, as all the systems together suggest it."""
        used = np.diag(self.covariance) @ self.sources
        room = self._room(self.mean_of(self.people)).sum()
        return np.asarray((used / room if min(used, room) > 1e-12 else 1) / self.sources)

    @cached_property
    def intervals(self) -> Floats:
        """Systems × 2. As in Wilson's interval, the variance is that at the mean being tried.

        A t interval collapses when a system's few ratings all lie at the top of the scale.
        """
        (low, high), free = self.ends, self.sources - 1
        expected = self._dispersion * self._room(self.mean_of(self.people))
        own = (free * np.diag(self.covariance) + _BORROWED * expected) / (free + _BORROWED)
        t2, means = scipy.stats.t.ppf(1 - LEVEL / 2, free) ** 2, self.means.clip(low, high)
        # (mean − μ)² = t² (own − expected + dispersion × room(μ)), solved for μ.
        slope = t2 * self._dispersion
        centre = (means + slope * (low + high) / 2) / (1 + slope)
        rest = (means**2 + slope * low * high - t2 * (own - expected)) / (1 + slope)
        half = np.sqrt((centre**2 - rest).clip(0))
        least = np.sqrt(t2 * own) / 2  # Near an end the root can fall short of the mean itself.
        bounds = np.minimum(centre - half, means - least), np.maximum(centre + half, means + least)
        return np.column_stack(bounds).clip(low, high)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each two systems, the higher first, with Holm's adjusted `p`."""
        order = np.argsort(-self.means, kind="stable")
        first, second = (order[at] for at in np.triu_indices(len(order), 1))
        variances, raw = np.diag(self.covariance), self.mean_of(self.people)
        apart = variances[first] + variances[second]
        paired = (apart - 2 * self.covariance[first, second]).clip(0)
        expected = self._room((raw[first] + raw[second]) / 2)
        expected *= self._dispersion[first] + self._dispersion[second]
        expected *= paired.sum() / apart.sum() if paired.sum() > 1e-12 else 1
        free = np.minimum(self.sources[first], self.sources[second]) - 1
        error = np.sqrt((free * paired + _BORROWED * expected) / (free + _BORROWED)).clip(1e-12)
        gap = self.means[first] - self.means[second]
        free += _BORROWED
        half = scipy.stats.t.ppf(1 - LEVEL / 2, free) * error
        p = np.asarray(2 * scipy.stats.t.sf(gap / error, free))
        rising = np.argsort(p)
        p[rising] = np.maximum.accumulate(p[rising] * np.arange(len(p), 0, -1)).clip(max=1)
        columns = {"first": first, "second": second, "gap": gap, "error": error}
        return pd.DataFrame(columns | {"low": gap - half, "high": gap + half, "p": p})

    @property
    def ranks(self) -> Ints:
        """Systems × 2: the best and the worst rank that the paired verdicts leave open."""
        clear, count = self.pairs[self.pairs["p"] < LEVEL], len(self.means)
        beats, beaten = (np.bincount(clear[who], minlength=count) for who in ("first", "second"))
        return np.column_stack([1 + beaten, count - beats])

    @property
    def growth_needed(self) -> float:
        """How many times the ratings would part the two leaders four times in five."""
        gap, error = self.pairs[["gap", "error"]].to_numpy()[0]
        z = scipy.stats.norm.isf(LEVEL / 2 / len(self.pairs)) + scipy.stats.norm.ppf(0.8)
        return float((z * error / gap) ** 2) if gap > 1e-9 else np.inf

    @property
    def seems_random(self) -> bool:
        """Whether the model scores the rated items like the others, in level and in spread."""
        if self.model is None:
            return True
        away = self.centred(self.model)
        items = pd.DataFrame({"level": away, "spread": abs(away)}).round(9)
        sources = items.groupby([np.isnan(self.people), self.source]).mean()
        rated, *rest = (rows.to_numpy() for _, rows in sources.groupby(level=0))
        return not rest or not np.any(scipy.stats.mannwhitneyu(rated, rest[0]).pvalue < 0.005)
