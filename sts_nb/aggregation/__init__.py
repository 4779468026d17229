"""One label an item from several ratings: an algorithm a file, each from `Ratings` to a `Fit`."""

from sts_nb.aggregation.dawid_skene import dawid_skene
from sts_nb.aggregation.fit import Fit
from sts_nb.aggregation.mace import mace
from sts_nb.aggregation.majority import majority
from sts_nb.aggregation.mean import mean
from sts_nb.aggregation.ordinal import ordinal_dawid_skene
from sts_nb.aggregation.weighted import weighted_mean

__all__ = ["Fit", "dawid_skene", "mace", "majority", "mean", "ordinal_dawid_skene", "weighted_mean"]
