"""Dawid–Skene for ordered labels: four numbers a rater stand in for a confusion matrix."""

import numpy as np

from sts_nb.aggregation.dawid_skene import fit_confusions
from sts_nb.aggregation.fit import Fit
from sts_nb.arrays import Floats
from sts_nb.errors import StsNbError
from sts_nb.ratings import Ratings

# A rater's own counts weigh as much as their curve once they have this many of a true label.
_CURVE_RATINGS = 100
# The precision of the prior on the average rater's four numbers. That rater has no shift and no
# pull, or else the true labels could slide along the scale and take every rater with them.
_ANCHOR = np.diag([1e9, 0.1, 0.1, 1e9])
_PRIOR_RATERS = 2  # How many raters' worth of belief that each number varies by 1 between raters.


def ordinal_dawid_skene(ratings: Ratings) -> Fit:
    """Dawid–Skene in which a near miss is likelier than a far one.

    With g the label given and t the true one, both standardised, a rater's curve is

        log P(g | t) = shift·(g − t) − precision·(g − t)²/2 + exactness·[g = t] + pull·g²/2 + const.

    The four numbers are shrunk towards the average rater's. A rater's confusion matrix starts from
    that curve, and moves to their own counts as those grow.
    """
    if not ratings.scale.is_ordered:
        raise StsNbError(f"The labels of {ratings.name} have no order. Use `dawid_skene`.")
    return fit_confusions(ratings, _Curves(ratings).confusions)


class _Curves:
    """Each rater's curve, improved by one step of Newton's method in each round of EM."""

    def __init__(self, ratings: Ratings) -> None:
        used = ratings.scale.positions[ratings.label]
        points = (ratings.scale.positions - used.mean()) / (used.std() or 1.0)
        given, true = np.meshgrid(points, points, indexing="ij")
        terms = [given - true, -((given - true) ** 2) / 2, given == true, given**2 / 2]
        self.terms = np.stack(terms, axis=-1)
        self.weights = np.array([[0.0, 1.0, 0.0, 0.0]])  # One row stands for all until they differ.
        self.variances = np.ones(4)
        self.curves = self._curves()

    def confusions(self, counts: Floats) -> Floats:
        totals = np.einsum("rgt->rt", counts)[:, None, :]
        self._step(*self._derivatives(counts, totals))
        self.curves = self._curves()
        counts += _CURVE_RATINGS * self.curves
        counts /= totals + _CURVE_RATINGS
        return counts

    def _curves(self) -> Floats:
        curves: Floats = np.tensordot(self.weights, self.terms, (1, 2))
        np.exp(curves.clip(-300, 300, out=curves), out=curves)
        curves /= np.einsum("rgt->rt", curves)[:, None, :]
        return curves

    def _derivatives(self, counts: Floats, totals: Floats) -> tuple[Floats, Floats]:
        """Each rater's gradient of the log likelihood, and its curvature (minus the Hessian)."""
        expected = self.curves * totals
        gradient = np.tensordot(counts, self.terms) - np.tensordot(expected, self.terms)
        squares = np.tensordot(expected, self.terms[..., None] * self.terms[..., None, :])
        means = np.einsum("rgt,gtf->rtf", self.curves, self.terms, optimize=True)
        return gradient, squares - (means.mT * totals) @ means

    def _step(self, gradient: Floats, curvature: Floats) -> None:
        """Move every rater and the average rater together, then re-estimate how raters vary."""
        prior = np.diag(1 / self.variances)
        covariance = np.linalg.inv(curvature + prior)
        evidence = gradient + np.vecdot(curvature, self.weights[..., None, :])
        own = np.vecdot(covariance, evidence[..., None, :])
        held = len(own) * prior - prior @ covariance.sum(axis=0) @ prior
        average = np.linalg.solve(held + _ANCHOR, prior @ own.sum(axis=0))
        step = own + covariance @ (prior @ average) - self.weights
        # A full step can overshoot where a rater is nearly never wrong.
        self.weights = self.weights + step / np.maximum(1, np.linalg.norm(step, axis=1))[:, None]
        spread = ((self.weights - average) ** 2).sum(axis=0) + np.einsum("rff->f", covariance)
        self.variances = (spread + _PRIOR_RATERS) / (len(own) + _PRIOR_RATERS)
