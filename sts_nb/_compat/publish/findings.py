"""What readers' copies of the first release's chapters 4 and 7 call. Nothing else uses it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from IPython.display import display

from sts_nb.arrays import Bools
from sts_nb.datasets.overlap import contained_in
from sts_nb.experiments.quoted import TABLE_1
from sts_nb.experiments.runs import Run
from sts_nb.experiments.study import Study
from sts_nb.experiments.systems import System, benchmark_spearman
from sts_nb.formatting import figure, interval
from sts_nb.publish import tables
from sts_nb.publish.page import Table, say

_FEWEST_TO_SCORE = 20


def against_quoted_rows(system: System) -> str:
    ours, rows = system.evaluation, TABLE_1.values()
    best = {
        "emd_paper": min(row.emd_paper[-1] for row in rows),
        "rmse": min(row.rmse[-1] for row in rows),
        "spearman": max(row.spearman for row in rows) / 100,
    }
    emd, rmse, rho = (f"{figure(m, ours[m])} against {figure(m, best[m])}" for m in best)
    return (
        f"Beside the best figures quoted from the paper's Table 1, all of them oracle ones, "
        f"{system.label} has a δ-EMD (paper) of {emd}, an RMSE of {rmse}, and a ρ of {rho}."
    )


def against_the_floor(blind: System, prior: System) -> str:
    floors, score = tables.floors(blind.scorer.gold), blind.evaluation["rps"]
    if np.isnan(floors["rps"]):
        return "No test item has two ratings, so the floor can't be estimated."
    text = (
        f"On test the floor is {figure('rps', floors['rps'])} for RPS, and "
        f"{figure('rmse', floors['rmse_items'])} for RMSE. {blind.label} has an RPS of "
        f"{figure('rps', score)}."
    )
    is_informed = blind.evaluation.minus(prior.evaluation, "rps").verdict == "better"
    if is_informed and blind.evaluation.interval("rps")[1] < floors["rps"]:
        text += (
            " It can go under the floor without reading a word because it was told about the "
            "particular ratings that it is scored on."
        )
    return text


def resolution(first: System, second: System, quoted: bool) -> str:
    gap = first.evaluation.minus(second.evaluation, "emd_paper")
    margin = (gap.interval[1] - gap.interval[0]) / 2
    if np.isnan(margin):
        return "No test item has two ratings, so there are no slices to average δ-EMD over."
    text = (
        f"On these {len(first.scorer.gold):,} test items, the difference in δ-EMD (paper) between "
        f"{first.label} and {second.label} has the paired interval "
        f"{interval('emd_paper', gap.interval, signed=True)}. So two systems like these must "
        f"differ by about {figure('emd_paper', margin)} before this test set can tell them apart."
    )
    if not quoted:
        return text
    hard, soft_cal = (TABLE_1[name].emd_paper[-1] for name in ("Hard", "Soft-Cal"))
    answer = "isn't distinguishable" if hard - soft_cal < margin else "is distinguishable"
    return (
        f"{text} The paper's Hard and Soft-Cal, both oracle, are quoted at "
        f"{figure('emd_paper', hard)} and {figure('emd_paper', soft_cal)}: a gap of "
        f"{figure('emd_paper', hard - soft_cal)}. If their errors vary from item to item as ours "
        f"do, that gap {answer} from noise. Only their own predictions could settle it: larger "
        "models, averaged over five seeds, may well have a narrower interval."
    )


def shared_sentences(systems: Sequence[System], shared: Bools) -> None:
    if min(shared.sum(), (~shared).sum()) < _FEWEST_TO_SCORE:
        return
    for items, caption in ((shared, "Sharing a text with train."), (~shared, "Sharing none.")):
        rows = [system.on(items) for system in systems]
        display(tables.scores(rows, ["rps", "rmse_items", "spearman"], caption))


def benchmark_overlap(study: Study, systems: Sequence[System]) -> None:
    if not study.benchmark:
        return
    seen = ~study.unseen_by_stsb
    trained_on = contained_in(study.benchmark["test"].texts, study.split.train.texts)
    say(
        "There is a second overlap. STS-B was drawn from the same SemEval tasks, and its train "
        f"set contains {seen.sum():,} of our {len(seen):,} test pairs, so any encoder tuned on "
        "STS-B has seen them. Here are the results without those pairs."
    )
    metrics = ["emd_paper", "rps", "rmse_items", "spearman"]
    rows = [system.on(~seen) for system in systems]
    display(tables.scores(rows, metrics, "Test pairs that STS-B train doesn't contain."))
    say(
        f"It runs the other way too: {trained_on.sum():,} of STS-B's {len(trained_on):,} test "
        "pairs are in our train set."
    )
    whole, clean = benchmark_spearman(study), benchmark_spearman(study, ~trained_on)
    table = pd.DataFrame({"All pairs": whole, "Without those in our train set": clean}).map(np.mean)
    caption = "Spearman's ρ on STS-B test. In the first column, our own models saw test pairs."
    display(Table(table * 100, caption, ".2f"))


def starved_labels(study: Study, seeds: Sequence[int]) -> list[str]:
    dev, notes = study.split.dev, []
    real = dev.distributions.mean(axis=0)
    for seed, logits in zip(seeds, study.logits("soft", "dev"), strict=True):
        predicted = logits.distributions(dev.scale).mean(axis=0)
        notes += [
            f"With seed {seed}, Soft puts {predicted[k]:.1%} of its probability on label "
            f"{dev.scale.labels[k]}, where the raters give it {real[k]:.1%}."
            for k in np.flatnonzero((predicted < real / 4) & (real > 0.02))
        ]
    return notes


def how_weights_are_picked(runs: Mapping[str, Sequence[Run]]) -> str:
    ways = (f"by {seeds[0].record['monitor']} for {name}" for name, seeds in runs.items())
    return f"Dev picks the weights to keep: {', '.join(ways)}"
