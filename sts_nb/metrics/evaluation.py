"""A system's scores with their uncertainty, and the paired difference between two systems."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtrit

from sts_nb.arrays import Floats
from sts_nb.errors import StsNbError, suggest


class Metric(NamedTuple):
    title: str
    higher_is_better: bool = False

    @property
    def axis(self) -> str:
        return f"{self.title}\n{'higher' if self.higher_is_better else 'lower'} is better"


METRICS = {
    "emd_paper": Metric("δ-EMD (paper)"),
    "emd_exact": Metric("δ-EMD (exact)"),
    "rmse": Metric("RMSE by slice"),
    "rmse_items": Metric("RMSE over items"),
    "rps": Metric("RPS"),
    "brier": Metric("Brier score"),
    "cross_entropy": Metric("Cross-entropy"),
    "excess_cross_entropy": Metric("CE over the entropy"),
    "f1_weighted": Metric("Weighted F1", True),
    "f1_micro": Metric("Micro-F1", True),
    "jensen_shannon": Metric("Jensen–Shannon"),
    "js_distance": Metric("JS distance"),
    "accuracy": Metric("Accuracy", True),
    "wasserstein": Metric("Wasserstein"),
    "spearman": Metric("Spearman ρ", True),
    "pearson": Metric("Pearson r", True),
    "spread_spearman": Metric("Spread ρ", True),
}
"""The first three are averaged by slice, as in the paper, and the rest over items."""

FEWEST_ITEMS = 10
TOO_FEW = "too few items to tell"
_TAIL = 0.025
_NEGLIGIBLE = 5e-5  # It would be shown as .0000.


def _is_higher_better(metric: str) -> bool:
    return metric in METRICS and METRICS[metric].higher_is_better


def percentile_interval(draws: Floats, tail: float = _TAIL) -> tuple[float, float]:
    defined = draws[~np.isnan(draws)]
    low, high = np.quantile(defined, [tail, 1 - tail]) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)


class Basis(NamedTuple):
    """Fingerprints of what a score rests on, besides the predictions."""

    items: str
    ratings: str
    distances: str
    resamples: str


_MISMATCHES = Basis("items", "gold ratings", "distances D", "slices or resamples")


@dataclass(frozen=True, repr=False)
class Difference:
    """One system's score minus another's, with its paired 95% interval.

    Attributes:
        interval: It covers the choice of items, and the spread over seeds where there are several.
        seeds: How many seeds each of the two systems has.
        too_few_items: No interval on so few items can be trusted, so there is no verdict.
    """

    metric: str
    value: float
    interval: tuple[float, float]
    seeds: tuple[int, int] = (1, 1)
    too_few_items: bool = False

    @property
    def verdict(self) -> str:
        """`better` or `worse` where the whole interval says so, and otherwise `unclear`.

        On a handful of items it is `too few items to tell`.
        """
        low, high = self.interval
        if self.too_few_items:
            return TOO_FEW
        if not (low > 0 or high < 0) or max(-low, high) < _NEGLIGIBLE:
            return "unclear"
        return "better" if (low > 0) == _is_higher_better(self.metric) else "worse"

    @property
    def is_clear(self) -> bool:
        """Whether the verdict is `better` or `worse`."""
        return self.verdict in ("better", "worse")

    @property
    def seed_note(self) -> str:
        """One sentence on what the interval does about seeds."""
        fewest, most = sorted(self.seeds)
        if most == 1:
            return "One seed each, so the interval leaves out how training varies between seeds."
        if fewest == 1:
            return (
                f"The interval includes the spread of one system's {most} seeds. The other has one."
            )
        counts = most if fewest == most else f"{fewest} and {most}"
        return f"The interval includes the spread over {counts} seeds."

    def to_frame(self) -> pd.DataFrame:
        """One row, named by the metric."""
        low, high = self.interval
        row = {"difference": self.value, "low": low, "high": high, "verdict": self.verdict}
        row |= {"seeds": self.seeds[0], "other_seeds": self.seeds[1]}
        return pd.DataFrame(row, pd.Index([self.metric], name="metric"))

    def __repr__(self) -> str:
        low, high = self.interval
        seeds = "one seed" if self.seeds == (1, 1) else "{} and {} seeds".format(*self.seeds)
        ends = f"[{low:+.4f}, {high:+.4f}]"
        return f"<Difference in {self.metric}: {self.value:+.4f} {ends}, {self.verdict}; {seeds}>"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Scores, averaged over seeds. An undefined one, such as ρ for a constant, is NaN.

    Attributes:
        by_seed: Seeds × metrics.
        by_tercile: Terciles × the metrics that are averaged by slice.
        by_slice: The same for each (tercile, mode), with its number of items.
        draws: A metric's value in each resample.
        resampling: What the scores rest on, which a paired comparison must share.
        contributions: How far each item pulls a metric, which shows how many items it rests on.
    """

    by_seed: pd.DataFrame
    by_tercile: pd.DataFrame
    by_slice: pd.DataFrame
    draws: Callable[[str], Floats]
    resampling: Basis
    contributions: Callable[[str], Floats] | None = None

    @property
    def metrics(self) -> list[str]:
        return list(self.by_seed.columns)

    @property
    def seeds(self) -> int:
        return len(self.by_seed)

    def __getitem__(self, metric: str) -> float:
        return float(self._seeds(metric).mean())

    def _seeds(self, metric: str) -> Floats:
        return self.by_seed[metric].to_numpy()

    def interval(self, metric: str) -> tuple[float, float]:
        """The 95% bootstrap interval over items. It leaves out the spread over seeds."""
        return percentile_interval(self.draws(metric))

    def seed_spread(self, metric: str) -> float:
        """The standard deviation over seeds, and NaN for one seed."""
        return float(self.by_seed[metric].std())

    def minus(self, other: "Evaluation", metric: str) -> Difference:
        """This score minus the other's, with an interval over the items and over any seeds."""
        if self.resampling != other.resampling:
            parts = zip(_MISMATCHES, self.resampling, other.resampling, strict=False)
            what = next((name for name, ours, theirs in parts if ours != theirs), "resamples")
            raise StsNbError(
                f"These two were scored with different {what}. A paired comparison needs both "
                "systems scored by the same Scorer."
            )
        if metric not in self.metrics:
            raise StsNbError(f"There is no metric {metric!r} here. {suggest(metric, self.metrics)}")
        gaps = self.draws(metric) - other.draws(metric)
        tail, too_few = _TAIL, False
        if self.contributions and other.contributions:
            pulls = self.contributions(metric) - other.contributions(metric)
            tail, too_few = _tail(pulls), len(pulls) < FEWEST_ITEMS
        low, high = percentile_interval(gaps.round(14), tail)
        if metric == "rmse" and len(gaps):
            # Its draws are shifted to undo a bias. The shift is noisy, so it may not decide alone.
            shift = 2 * (gaps.mean() - self[metric] + other[metric])
            plain = percentile_interval((gaps - shift).round(14), tail)
            low, high = min(low, plain[0]), max(high, plain[1])
        gap = difference(metric, self._seeds(metric), other._seeds(metric), (low, high))
        return replace(gap, too_few_items=too_few)

    def to_frame(self) -> pd.DataFrame:
        """By metric, the score, its interval and its standard deviation over seeds."""
        rows = [(self[m], *self.interval(m), self.seed_spread(m)) for m in self.metrics]
        index = pd.Index(self.metrics, name="metric")
        return pd.DataFrame(rows, index, ["score", "low", "high", "seed_spread"])

    def __repr__(self) -> str:
        shown = [m for m in ("rps", "cross_entropy", "emd_paper", "spearman") if m in self.metrics]
        scores = ", ".join(f"{metric} {self[metric]:.4f}" for metric in shown)
        return f"<Evaluation of {self.seeds} seed{'s' * (self.seeds > 1)}: {scores}>"


def _tail(pulls: Floats) -> float:
    """The bootstrap's tail to cut, shrunk from 2.5% as Student's t is wider than the normal.

    The degrees of freedom count the items that the difference really rests on. They are few where
    the systems differ on few items, or where a few items carry most of the weight.
    """
    squares = (pulls / (np.abs(pulls).max(initial=0) or 1.0)) ** 2
    freedom = squares.sum() ** 2 / (squares**2).sum() if squares.sum() > 0 else 1.0
    return float(ndtr(stdtrit(freedom, _TAIL)))


def difference(
    metric: str, first: ArrayLike, second: ArrayLike, over_items: tuple[float, float]
) -> Difference:
    """From each system's score on each seed, and the interval that the items alone give.

    The seeds' own margin widens each side of that interval in quadrature.
    """
    ours, theirs = (np.atleast_1d(np.asarray(one, dtype=float)) for one in (first, second))
    value, (low, high) = float(ours.mean() - theirs.mean()), over_items
    if margin := _seed_margin(ours, theirs):
        low, high = value - np.hypot(value - low, margin), value + np.hypot(high - value, margin)
    return Difference(metric, value, (float(low), float(high)), (len(ours), len(theirs)))


def _seed_margin(first: Floats, second: Floats) -> float:
    """Half of Student's 95% interval, with seeds paired in order, or Welch's if they can't be.

    Pairing is valid for unrelated runs, and needed for two calibrations of the same runs.
    """
    samples = [first - second] if len(first) == len(second) else [first, second]
    parts = [(one.var(ddof=1) / len(one), len(one) - 1) for one in samples if len(one) > 1]
    if not (variance := sum(part for part, _ in parts)) > 1e-28:
        return 0.0
    freedom = variance**2 / sum(part**2 / own for part, own in parts)
    return float(stdtrit(freedom, 1 - _TAIL) * np.sqrt(variance))
