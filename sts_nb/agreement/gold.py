"""Each rater against the known answers."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from sts_nb.agreement.raters import rater_codes
from sts_nb.ratings import Ratings


def gold_accuracy(ratings: Ratings) -> pd.DataFrame:
    """A row a rater: their `checks` with a known answer, and the `accuracy` on those.

    `low` and `high` are its 95% Jeffreys interval. A rater with no check gets NaN.
    """
    (who, names), known = rater_codes(ratings), ratings.known_labels[ratings.item]
    checks, right = (
        np.bincount(who, rows).astype(int) for rows in (known >= 0, known == ratings.label)
    )
    low, high = (betaincinv(right + 0.5, checks - right + 0.5, end) for end in (0.025, 0.975))
    table = pd.DataFrame({"checks": checks, "right": right}, names)
    ends = {"low": np.where(right > 0, low, 0), "high": np.where(right < checks, high, 1)}
    figures = pd.DataFrame({"accuracy": right / checks.clip(1), **ends}, names)
    return table.join(figures[checks > 0]).sort_values("accuracy", kind="stable")
