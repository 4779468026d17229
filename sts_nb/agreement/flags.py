"""Telling raters who are random, constant, harsh, lenient or noisy from a consistent minority.

Four questions are asked of each rater. Are their labels likelier from someone who ignores the item
than from a typical rater? Do they side with others who depart from the majority? Do they sit above
or below the rest? Do they differ from the others more than those differ among themselves?
benchmarks/rater_flags.py measures how often the answers are right.
"""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc, expit, gammaln, logit, logsumexp, stdtrit

from sts_nb.agreement.alpha import measure
from sts_nb.agreement.distances import Sparse, sparse_counts, tabulate
from sts_nb.agreement.raters import rater_codes
from sts_nb.arrays import Bools, Floats, Ints
from sts_nb.ratings import Ratings

FEWEST_TO_FLAG = 10
_ROUNDS = 3
# The prior share of raters who ignore the item is learnt from the panel, within these bounds.
_BLIND_SHARES = (0.05, 0.3)
# A flag asks for a look at the rater's work, so a miss is taken to cost twice a false alarm.
_TRUSTED = 2 / 3
_LIKELY, _NEARLY_ALWAYS = 0.6, 0.9
# The log-likelihood that a second camp must gain in all.
_CAMP_SUPPORT = 5.0
# Evidence, in standard errors.
_HINT, _CLEAR, _STRONG = 1.0, 2.33, 3.0
# A rater is harsh or lenient from this many standard deviations of all the ratings.
_WIDE_OFFSET = 1 / 3
# A rater is noisy from this gap in α's units, with this chance of a false alarm in a panel.
_WIDE_GAP, _FALSE_ALARMS = 0.2, 0.03
_MOST_STEPS = 11
_TINY = 1e-9
MEANINGS = {
    "random": "Their labels don't follow the items.",
    "constant": "They give one label, whatever the item.",
    "harsh": "They rate lower on the scale than the others.",
    "lenient": "They rate higher on the scale than the others.",
    "noisy": "They differ from the others clearly more than the others differ among themselves.",
    "minority": "They differ from the majority consistently: a point of view, not a fault.",
}


def rater_flags(ratings: Ratings) -> list[str]:
    """A flag or "" for each rater, in the order of `rater_codes`."""
    panel = _Ordered(ratings) if ratings.scale.is_ordered else _Unordered(ratings)
    enough = panel.size >= FEWEST_TO_FLAG
    if not enough.any():
        return [""] * len(enough)
    trust = 1 - panel.chance_blind()
    strength, evidence = panel.following(trust)
    follows = (evidence > _CLEAR) & (strength > np.average(strength, weights=trust + _TINY) / 3)
    usual = panel.used.max(axis=1).toarray() / np.maximum(panel.size, 1)
    blind = (trust < _TRUSTED) & (~follows | (usual == 1))
    constant, offset = blind & (usual >= _NEARLY_ALWAYS), panel.offsets(trust)
    # With two labels, a point of view can show only as an offset.
    explained = constant | ((offset != 0) & ~blind & (panel.labels > 2))
    camp = _second_camp(panel, trust, enough & ~explained)
    minority = camp > np.where(blind, _LIKELY, _NEARLY_ALWAYS)
    minority |= blind & panel.recodes(trust, blind, evidence)
    found = [constant, minority, blind, offset < 0, offset > 0, _noisy(ratings, panel)]
    flags = np.select(found, ["constant", "minority", "random", "harsh", "lenient", "noisy"], "")
    return list(np.where(enough, flags, "").tolist())


def _noisy(ratings: Ratings, panel: "_Panel") -> Bools:
    """On items with two other ratings: their distance to those, against those two's own."""
    (distance, chance), counts = measure(ratings), sparse_counts(ratings)
    others = ratings.sizes[panel.item] - 1
    given = ratings.label[(ratings.sizes > 1)[ratings.item]]
    own, usable = distance.to_rows(counts, panel.item, given), others > 1
    among = (distance.within(counts)[panel.item] - 2 * own) / np.maximum(others * (others - 1), 1)
    excess, size = usable * (own / others - among) / chance, np.maximum(panel.total(usable), 2)
    mean = panel.total(excess) / size
    error = np.sqrt((panel.total(excess**2) / size - mean**2).clip(_TINY) / (size - 1))
    clear = -stdtrit(size - 1, _FALSE_ALARMS / len(size))
    found: Bools = (size >= FEWEST_TO_FLAG) & (mean > np.maximum(clear * error, _WIDE_GAP))
    return found


def _second_camp(panel: "_Panel", trust: Floats, eligible: Bools) -> Floats:
    """The chance that each rater is one of some who predict each other better than the rest do."""
    surprise, error = panel.mean(-np.log(panel.typical(trust)))
    usual = np.median(surprise[panel.size >= FEWEST_TO_FLAG])
    apart = eligible & (surprise - usual > _HINT * error)
    camp, nobody = apart.astype(float), np.zeros(len(trust))
    if apart.sum() < 2:
        return nobody
    by_the_rest = panel.typical(trust * ~apart)
    shares = np.array([[0.1], [0.5], [0.9]])  # How many of those apart might be in the camp.
    for _ in range(_ROUNDS):
        by_camp, company = panel.typical(camp), panel.others(camp[panel.who]).clip(0, 1)
        rivals = by_the_rest, panel.shares(camp)[panel.label]
        evidence = np.min([panel.total(company * np.log(by_camp / one)) for one in rivals], axis=0)
        mixtures = np.logaddexp(np.log(1 - shares), np.log(shares) + evidence[apart])
        if (support := mixtures.sum(axis=1).max()) < -_CAMP_SUPPORT:
            break
        camp = apart * expit(evidence) * (panel.following(camp)[1] > 0)
    return camp if support > _CAMP_SUPPORT else nobody


class _Panel(ABC):
    """The ratings of items that others rated too. A `trust` gives each rater's weight."""

    def __init__(self, ratings: Ratings, label: Ints) -> None:
        (who, names), shared = rater_codes(ratings), (ratings.sizes > 1)[ratings.item]
        self.who, self.item, self.label = who[shared], ratings.item[shared], label[shared]
        self.size = np.bincount(self.who, minlength=len(names))
        self.labels = int(label.max()) + 1
        self.used: Sparse = tabulate(self.who, self.label, (len(names), self.labels))

    def total(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.who, values, len(self.size)).astype(float, copy=False)

    def others(self, values: Floats) -> Floats:
        """For each rating, the sum over the other ratings of its item."""
        return np.bincount(self.item, values)[self.item] - values

    def mean(self, values: Floats) -> tuple[Floats, Floats]:
        """Each rater's mean and its standard error, with a little of the panel's variance."""
        size = np.maximum(self.size, 1)
        mean = self.total(values) / size
        squares = np.maximum(self.total(values**2) - size * mean**2, 0)
        return mean, np.sqrt((squares + 3 * squares.sum() / size.sum()) / (size + 2) / size)

    def shares(self, trust: Floats) -> Floats:
        totals: Floats = self.used.T @ trust + 1 / self.labels
        return totals / float(totals.sum())

    def chance_blind(self) -> Floats:
        """The probability that each rater ignores the item. The others are trusted accordingly."""
        size, labels, used = self.size, self.labels, self.used
        rater = used.tocoo().coords[0]
        habits = np.bincount(rater, gammaln(1 + used.data), len(size))
        ways = [  # To answer blindly: evenly, by habits of one's own, or with one label.
            -size * np.log(labels),
            gammaln(labels) - gammaln(labels + size) + habits,
            np.where(np.diff(used.indptr) == 1, -np.log(labels), -np.inf),
        ]
        blind, prior = np.zeros(len(size)), np.mean(_BLIND_SHARES)
        for _ in range(_ROUNDS):
            as_the_panel = used @ np.log(self.shares(1 - blind))
            if_blind = logsumexp([*ways, as_the_panel], axis=0, b=1 / 4)
            if_typical = self.total(np.log(self.typical(1 - blind)))
            blind = expit(if_blind - if_typical + logit(prior))
            prior = np.clip(blind.mean(), *_BLIND_SHARES)
        return blind

    @abstractmethod
    def typical(self, trust: Floats) -> Floats:
        """The chance that a typical rater gives each rating, knowing the item's other ratings."""

    @abstractmethod
    def following(self, trust: Floats) -> tuple[Floats, Floats]:
        """How closely each rater's labels follow the others', and that in standard errors."""

    @abstractmethod
    def recodes(self, trust: Floats, among: Bools, following: Floats) -> Bools:
        """Whose labels, `among` these raters, depend on the item, though not as others' do."""

    def offsets(self, trust: Floats) -> Floats:
        """How far each rater sits above the rest, where that is clear and wide, and otherwise 0."""
        return np.zeros(len(trust))


class _Ordered(_Panel):
    """Ratings as standardised mid-ranks, so that no outlier or odd spacing matters."""

    def __init__(self, ratings: Ratings) -> None:
        shares = np.bincount(ratings.label) / len(ratings.label)
        ranks = shares.cumsum() - shares / 2
        steps = ratings.label
        if len(shares) > _MOST_STEPS:
            steps = (ranks * _MOST_STEPS).astype(np.int64)[ratings.label]
        super().__init__(ratings, steps)
        values = ranks[ratings.label[(ratings.sizes > 1)[ratings.item]]]
        self.values = (values - values.mean()) / values.std()

    def consensus(self, weights: Floats) -> Floats:
        return self.others(weights * self.values) / (self.others(weights) + 0.5)

    def typical(self, trust: Floats) -> Floats:
        """From a table of what the trusted give at each level of consensus, less this rating."""
        weights = trust[self.who]
        consensus, levels = self.consensus(weights), int(np.clip(weights.sum() ** 0.5 / 5, 3, 9))
        level = ((consensus - consensus.min()) * levels / (np.ptp(consensus) + _TINY)).astype(int)
        cell = level * self.labels + self.label
        alike = np.bincount(cell, weights)[cell] - weights + 2 * self.shares(trust)[self.label]
        chance: Floats = alike / (np.bincount(level, weights)[level] - weights + 2)
        return chance

    def following(self, trust: Floats) -> tuple[Floats, Floats]:
        x, y, size = self.consensus(trust[self.who]), self.values, np.maximum(self.size, 1)
        sum_x, sum_y = self.total(x), self.total(y)
        spread = (self.total(x * x) - sum_x**2 / size) * (self.total(y * y) - sum_y**2 / size)
        correlation = (self.total(x * y) - sum_x * sum_y / size) / np.sqrt(np.maximum(spread, 1e-6))
        return correlation, correlation * np.sqrt(size - 1)

    def recodes(self, trust: Floats, among: Bools, following: Floats) -> Bools:
        return following < -_CLEAR

    def offsets(self, trust: Floats) -> Floats:
        """Against the median rater, after taking the others' own offsets out of their ratings."""
        weights = np.maximum(trust, 0.05)[self.who]
        weight, offset = np.bincount(self.item, weights).clip(_TINY), np.zeros(len(trust))
        judged = (self.size >= FEWEST_TO_FLAG) & (trust >= _TRUSTED)
        for _ in range(_ROUNDS):
            level = np.bincount(self.item, weights * (self.values - offset[self.who])) / weight
            offset = self.total(self.values - level[self.item]) / (self.size + 1)
            offset -= np.median(offset[judged]) if judged.any() else 0
        rest = self.others(weights * (self.values - offset[self.who])) / self.others(weights)
        mean, error = self.mean(self.values - rest)
        return np.where(np.abs(mean) > np.maximum(_STRONG * error, _WIDE_OFFSET), mean, 0.0)


class _Unordered(_Panel):
    """Ratings as categories, which match or don't."""

    def __init__(self, ratings: Ratings) -> None:
        super().__init__(ratings, ratings.label)
        self.cell, self.cells = pd.factorize(self.item * self.labels + self.label)

    def _matching(self, trust: Floats) -> tuple[Floats, Floats]:
        weights = trust[self.who]
        return (np.bincount(self.cell, weights)[self.cell] - weights).clip(0), self.others(weights)

    def typical(self, trust: Floats) -> Floats:
        """From a Dirichlet prior on each item's labels, as concentrated as the agreement says."""
        (alike, weight), shares, own = self._matching(trust), self.shares(trust), trust[self.who]
        chance = shares @ shares
        agreement = (own @ alike / (own @ weight + _TINY) - chance) / (1 - chance)
        prior = 1 / np.clip(agreement, 0.01, 0.95) - 1
        typical: Floats = (alike + prior * shares[self.label]) / (weight + prior)
        return typical

    def following(self, trust: Floats) -> tuple[Floats, Floats]:
        alike, weight = self._matching(trust)
        excess = (alike - weight * self.shares(trust)[self.label]) / (weight + 0.5)
        total = self.total(excess)
        return total / np.maximum(self.size, 1), total / np.sqrt(self.total(excess**2) + _TINY)

    def recodes(self, trust: Floats, among: Bools, following: Floats) -> Bools:
        """By a χ² test of their labels against the majority's."""
        rows = np.flatnonzero(among[self.who])
        if not len(rows):
            return among
        weights = np.bincount(self.cell, trust[self.who])
        votes = sparse.csr_array((weights, np.divmod(self.cells, self.labels)))
        frame = pd.DataFrame({"who": self.who[rows], "own": self.label[rows]})
        frame["majority"] = votes[self.item[rows]].argmax(axis=1)
        both, own, majority = (
            frame.groupby(["who", *names]).transform("size")
            for names in (["own", "majority"], ["own"], ["majority"])
        )
        summed = np.bincount(frame["who"], both / own / majority, len(among))
        kinds = [
            np.bincount(frame["who"], 1 / side, len(among)).round() for side in (own, majority)
        ]
        freedom = ((kinds[0] - 1) * (kinds[1] - 1)).clip(1)
        clear: Bools = chdtrc(freedom, (self.size * (summed - 1)).clip(0)) < 0.01
        return clear
