"""How much raters agree: coefficients, each rater's quality, slices and splits."""

from sts_nb.agreement.allocation import next_ratings
from sts_nb.agreement.alpha import UndefinedAgreementError, alpha, alpha_interval, item_alpha
from sts_nb.agreement.coefficients import coefficients
from sts_nb.agreement.distances import distance_matrix
from sts_nb.agreement.gold import gold_accuracy
from sts_nb.agreement.pairs import confused_labels, group_agreement, rater_pairs
from sts_nb.agreement.quality import rater_quality
from sts_nb.agreement.slices import Slices, Stratifier
from sts_nb.agreement.splits import Split, split

__all__ = [
    "Slices",
    "Split",
    "Stratifier",
    "UndefinedAgreementError",
    "alpha",
    "alpha_interval",
    "coefficients",
    "confused_labels",
    "distance_matrix",
    "gold_accuracy",
    "group_agreement",
    "item_alpha",
    "next_ratings",
    "rater_pairs",
    "rater_quality",
    "split",
]
