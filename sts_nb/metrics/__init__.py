"""Distances between distributions, the paper's averaging, intervals and the noise floor."""

from sts_nb.metrics.divergences import brier, cross_entropy, jensen_shannon, rps, wasserstein
from sts_nb.metrics.evaluation import Difference, Evaluation, difference, percentile_interval
from sts_nb.metrics.floor import brier_floor, floor_notes, floors, rmse_floor, rps_floor
from sts_nb.metrics.scoring import Prediction, Scorer
from sts_nb.metrics.transport import emd_exact, emd_paper

__all__ = [
    "Difference",
    "Evaluation",
    "Prediction",
    "Scorer",
    "brier",
    "brier_floor",
    "cross_entropy",
    "difference",
    "emd_exact",
    "emd_paper",
    "floor_notes",
    "floors",
    "jensen_shannon",
    "percentile_interval",
    "rmse_floor",
    "rps",
    "rps_floor",
    "wasserstein",
]
