"""What readers' copies of the first release's chapters 5, 6 and 8 call. Nothing else uses it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sts_nb import plots
from sts_nb.agreement.slices import TERCILES, slice_grid
from sts_nb.calibration import Calibrator, ConformalIntervals, SliceOracle, SmoothWidth
from sts_nb.calibration.conformal import coverage, coverage_over_splits
from sts_nb.experiments.study import Study
from sts_nb.experiments.systems import System, fitted
from sts_nb.metrics.reliability import reliability
from sts_nb.plots.style import drawable
from sts_nb.publish import tables
from sts_nb.publish.table import Table


def width_map(oracle: SliceOracle, title: str) -> plots.Picture:
    codes = slice_grid(oracle.scale)
    widths = oracle.widths(codes.to_numpy().ravel()).reshape(codes.shape)
    table = pd.DataFrame(widths, codes.index, codes.columns)
    unit = "σ" if oracle.outputs == 1 else "temperature"
    own = table.where(codes.isin(oracle.codes)) if len(oracle.codes) else table
    return plots.heatmap(own, title, x="Mode", y="Tercile", unit=unit, style=".2f")


def smooth_widths(study: Study, method: SmoothWidth, title: str) -> plots.Picture:
    alt = "The width against the uncalibrated score, for Hard and for Soft."
    picture, panels = plots.figure(title, alt, "Uncalibrated score", panels=2, share_y=False)
    for axes, model, unit in zip(panels, ("hard", "soft"), ("σ", "Temperature"), strict=True):
        one, logits = fitted(study, model, method)[0]
        axes.plot(logits.scores(one.scale), one.widths(logits), ".")
        axes.set(title=model.title(), ylabel=unit, ylim=0)
    return picture


def error_map(system: System, title: str) -> plots.Picture:
    modes = slice_grid(system.scorer.gold.scale).columns
    table = system.evaluation.by_slice["emd_paper"].unstack("mode").reindex(columns=modes)
    return plots.heatmap(table, title, x="Mode", y="Tercile", unit="δ-EMD (paper)", style=".3f")


def reliability_by_threshold(systems: Sequence[System], title: str) -> plots.Picture:
    gold = systems[0].scorer.gold
    thresholds = np.unique(np.linspace(1, len(gold.scale) - 1, 5).round().astype(int))
    alt = "Observed against predicted shares of the raters, at each threshold."
    picture, _ = plots.figure(title, alt, "Predicted", "Observed share", len(thresholds))
    for axes, k in zip(picture.figure.axes, thresholds, strict=True):
        for system in systems:
            bins = reliability(gold.distributions, system.predictions[0].probabilities, k)
            axes.plot(bins["predicted"], bins["observed"], ".-", label=system.label)
        axes.plot([0, 1], [0, 1], ":k")
        axes.set_title(f"≥ {drawable(gold.scale.labels)[k]}")
    return picture


def worst_items(system: System, count: int = 5) -> Table:
    gold, figures = system.scorer.gold, system.scorer.item_figures(system.predictions[0])
    order = np.argsort(-figures["rps"].to_numpy(), kind="stable")[:count]
    means = gold.scale.values[0] + gold.scale.span * figures["score"]
    extra = {"Predicted mean": list(means.iloc[order]), "RPS": list(figures["rps"].iloc[order])}
    return tables.items(gold.select(order), f"The worst test items by RPS: {system.label}.", extra)


def coverage_over_random_splits(systems: Sequence[System], levels: Sequence[float]) -> Table:
    rows = {
        (one.label, f"asked for {level:.0%}"): coverage_over_splits(
            one.predictions[0].probabilities, one.scorer.gold.distributions, level
        )
        for one in systems
        for level in levels
    }
    caption = "Coverage on half of test, from a threshold set on the other half, 1,000 times."
    return Table(pd.DataFrame(rows).agg(["mean", "std"]).T, f"{caption} First seed.", ".2%")


def coverage_by_tercile(
    study: Study, model: str, belief: Calibrator, levels: Sequence[float], name: str
) -> Table:
    gold, tercile = study.split.test.distributions, study.slices("test").tercile
    groups = {label: tercile == index for index, label in enumerate(TERCILES) if index in tercile}
    groups["All"] = np.ones(len(gold), dtype=bool)
    rows = {}
    for level in levels:
        method, logits = fitted(study, model, ConformalIntervals(belief, level))[0]
        ends = method.predict(logits)
        for what, each in (("coverage", coverage(ends, gold)), ("labels", np.ptp(ends, 1) + 1)):
            rows[f"{level:.0%}: {what}"] = {label: each[at].mean() for label, at in groups.items()}
    return Table(pd.DataFrame(rows).T, f"Intervals on test: {name}, first seed.")


def dev_choice(scores: Mapping[str, "pd.Series[float]"]) -> Table:
    return Table(pd.DataFrame(scores), "Cross-validated RPS on dev, averaged over seeds.", ".4f")


def belief_and_decision(belief: System, decision: System, title: str) -> plots.Picture:
    gold, believed = belief.scorer.gold, belief.predictions[0].probabilities
    order = np.argsort(believed @ gold.scale.positions, kind="stable")
    rows = order[[len(order) * 3 // 10, len(order) * 7 // 10]]
    panels = {
        f"Item {item}": {
            "Raters": gold.distributions[row],
            belief.label: believed[row],
            "Its decision": decision.predictions[0].probabilities[row],
        }
        for row, item in zip(rows, drawable([gold.ids[row] for row in rows]), strict=True)
    }
    return plots.distributions(panels, gold.scale, title)
