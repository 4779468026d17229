"""A split whose dev part is rated only by people whom training never saw."""

import numpy as np

from sts_nb.agreement import Split
from sts_nb.agreement.splits import without_ratings
from sts_nb.arrays import Bools
from sts_nb.errors import StsNbError


def held_out(split: Split, share: float) -> Bools:
    """For each rating, whether its rater is held out. Those raters give this share of dev or more.

    Raters who rated much of dev and little of train go first, so that training loses least. No
    label is read.
    """
    ratings = split.ratings
    if ratings.rater is None:
        raise StsNbError(f"{ratings.name} doesn't say who rated what, so none can be held out.")
    rater, part = ratings.rater.codes, split.part[ratings.item]
    train, dev = (np.bincount(rater, part == index) for index in (0, 1))
    order = np.argsort(-dev / (train + 1), kind="stable")
    enough = np.searchsorted(dev[order].cumsum(), share * dev.sum()) + 1
    return np.isin(rater, order[:enough])


def validated_on_unseen_raters(split: Split, share: float) -> Split:
    """Train loses the held-out raters' ratings, and dev keeps no others. Test stays whole."""
    held, part = held_out(split, share), split.part[split.ratings.item]
    return without_ratings(split, ((part == 0) & held) | ((part == 1) & ~held))
