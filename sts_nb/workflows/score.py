"""Scoring anyone's predictions, with intervals and controls."""

from pathlib import Path

import numpy as np
import pandas as pd

from sts_nb import agreement
from sts_nb.agreement import Split, Stratifier
from sts_nb.agreement.examples import listing
from sts_nb.agreement.slices import slice_notes
from sts_nb.datasets import DataUnavailableError, ReadOptions, soft_sts_15, stsb
from sts_nb.datasets.overlap import contained_in
from sts_nb.datasets.predictions import label_columns, read_predictions
from sts_nb.errors import StsNbError, check_choice
from sts_nb.experiments.systems import System, controls
from sts_nb.formatting import listed
from sts_nb.lewidi import analyses, leaderboard
from sts_nb.lewidi.submission import (
    check_submission_target,
    is_submission,
    read_submission,
    write_submission,
)
from sts_nb.metrics import Evaluation, Prediction, Scorer, brier_floor, rmse_floor, rps_floor, task
from sts_nb.metrics.checks import as_distributions
from sts_nb.metrics.floor import floor_notes
from sts_nb.metrics.label_order import likelier_order
from sts_nb.metrics.reliability import label_reliability, reliability
from sts_nb.ratings import SPLITS
from sts_nb.workflows.common import Report, Source, as_ratings, plain, what_was_read

Predictions = str | Path | pd.DataFrame
_WORST_SHOWN = 5
_FEWEST_FOR_INTERVALS = 30


def score_report(
    data: Source,
    predictions: Predictions,
    options: ReadOptions | None = None,
    *,
    split: str = "test",
    split_by: str = "item",
    against: Predictions | None = None,
    submission: str | Path | None = None,
) -> Report:
    """Every metric with its 95% interval, beside the controls and the noise floor.

    Args:
        data: A data set's name, a file, a DataFrame or `Ratings`.
        predictions: A table of `item,p0,p1,…`, with an optional `score` from 0 to 1. For LeWiDi's
            data it may be the task's own TSV or zip.
        options: How to read `data`, if it is a file or a DataFrame.
        split: The items that the predictions cover: train, dev, test or all.
        split_by: `item`, or `sentence` to keep items that share a text in one part.
        against: Other predictions, for a paired comparison.
        submission: For LeWiDi's data, a .tsv or .zip to write the predictions to as the task takes
            them. A zip keeps its other data sets.
    """
    check_choice("split", split, (*SPLITS, "all"))
    as_read = as_ratings(data, options)
    ratings = as_read.binned()
    if submission is not None:
        if not task.is_task(ratings):
            raise StsNbError(f"{ratings.name} isn't LeWiDi's data. Leave out --submission.")
        if split != "test" and Path(submission).suffix.lower() == ".zip":
            raise StsNbError(f"A zip is an entry for the test split. Write {split} to a .tsv.")
        check_submission_target(Path(submission), data, predictions, against)
    is_whole = split == "all" or set(ratings.items.get("split", ())) == {split}
    parts = None if is_whole else agreement.split(ratings, split_by)
    gold, pool = (ratings, None) if parts is None else (parts[split], parts.stratified_from)
    scorer = Scorer(gold, Stratifier.fit(ratings), stratified_from=pool)
    notes: list[str] = []
    warnings = list(ratings.warnings)
    system = _read_system(predictions, scorer, split, notes)
    rival = None if against is None else _read_system(against, scorer, split, notes)
    for source, one in ((predictions, system), (against, rival)):
        warnings += _order_warnings(source, one) if one else []
    report = {"dataset": ratings.name, "split": split, **system_report(system, rival)}
    report |= {"read": what_was_read(as_read), "warnings": warnings}
    notes += [*ratings.notes, *(parts.notes if parts else ())]
    notes += slice_notes(scorer.slices) + floor_notes(gold)
    if len(gold) < _FEWEST_FOR_INTERVALS:
        notes.append(f"On only {len(gold)} items, a single score's interval is too narrow.")
    report["controls"] = control_reports(parts, scorer) if parts else []
    if ratings.name == soft_sts_15.NAME and not isinstance(data, Path):
        try:
            unseen = ~contained_in(scorer.gold.texts, stsb.load("train").texts)
        except DataUnavailableError as error:
            notes.append(f"No scores without STS-B's train pairs: {error}")
        else:
            report["without_stsb_train"] = summary(system.on(unseen), rival and rival.on(unseen))
    if submission is not None:
        [ours] = system.predictions
        write_submission(Path(submission), gold, ours.probabilities, ours.said())
        notes.append(f"Wrote the submission to {submission}.")
    result: Report = plain(report | {"notes": notes})
    return result


def _read_system(source: Predictions, scorer: Scorer, part: str, notes: list[str]) -> System:
    is_file = isinstance(source, str | Path)
    if is_file and task.is_task(scorer.gold) and is_submission(path := Path(str(source))):
        file = read_submission(path, scorer.gold, part)
    else:
        file = read_predictions(source, scorer.gold, part)
    checked = as_distributions(file.probabilities, row_names=file.places)
    notes += file.notes
    if np.allclose(checked, scorer.gold.distributions, atol=1e-4):
        notes.append("These predictions are the raters' own labels. Check the p columns.")
    prediction = Prediction(checked, file.scores, file.hard_labels)
    return System("Predictions", [prediction], scorer)


def _order_warnings(source: Predictions | None, system: System) -> list[str]:
    """Where the scores suggest that the columns aren't in the labels' order."""
    gold, [prediction] = system.scorer.gold, system.predictions
    if (order := likelier_order(gold.distributions, prediction.probabilities)) is None:
        return []
    name = Path(source).name if isinstance(source, str | Path) else "The predictions"
    fault = "reversed" if (np.diff(order) < 0).all() else "out of order"
    labels = gold.scale.labels
    return [
        f"{name}: the p columns look {fault}. From p0 on they are read as {listed(labels)}, but "
        f"would score clearly better as {listed(labels[k] for k in order)}. If that is their "
        "order, rename the columns."
    ]


def _scores(evaluation: Evaluation) -> Report:
    intervals = {metric: evaluation.interval(metric) for metric in evaluation.metrics}
    return {metric: evaluation[metric] for metric in evaluation.metrics} | {"intervals": intervals}


def summary(system: System, rival: System | None = None) -> Report:
    """The scores and floors, and any paired differences from a rival."""
    gold, ours = system.scorer.gold, system.evaluation
    report = {"items": len(gold), **_scores(ours)}
    if gold.scale.is_ordered:
        report |= {"rps_floor": rps_floor(gold), "rmse_floor": rmse_floor(gold)}
    else:
        report["brier_floor"] = brier_floor(gold)
    if task.is_task(gold):
        report["entropy_floor"] = task.label_entropy(gold).mean()
    if leaderboard.applies_to(gold):
        report |= leaderboard.places(gold.name, ours["cross_entropy"], ours["f1_weighted"])
    if rival is not None:
        gaps = (ours.minus(rival.evaluation, metric) for metric in ours.metrics)
        report["against"] = {
            gap.metric: {
                "other": rival.evaluation[gap.metric],
                "difference": gap.value,
                "interval": gap.interval,
                "verdict": gap.verdict,
                "seeds": gap.seeds,
                "seed_note": gap.seed_note,
            }
            for gap in gaps
        }
    return report


def system_report(system: System, rival: System | None = None) -> Report:
    """`summary`, with reliability, and the errors by tercile, by slice and on the worst items."""
    gold, prediction = system.scorer.gold, system.predictions[0]
    metric = "rps" if gold.scale.is_ordered and not task.is_task(gold) else "cross_entropy"
    errors = system.scorer.item_figures(prediction)[metric]
    worst = np.argsort(-errors.to_numpy(), kind="stable")[:_WORST_SHOWN]
    check, first = (reliability, 1) if gold.scale.is_ordered else (label_reliability, 0)
    report = summary(system, rival) | {
        "label_columns": label_columns(gold.scale),
        "by_tercile": system.evaluation.by_tercile.to_dict("index"),
        "by_slice": system.evaluation.by_slice.reset_index(),
        "reliability": {
            gold.scale.labels[k]: check(gold.distributions, prediction.probabilities, k)
            for k in range(first, len(gold.scale))
        },
        "worst": listing(gold.select(worst)).join(errors).reset_index(),
    }
    if task.is_task(gold):
        levels = analyses.f1_by_agreement(gold, prediction.said())
        report["f1_by_agreement"] = levels.to_dict("index")
        confusion = analyses.soft_confusion(gold, prediction.probabilities)
        report["soft_confusion"] = confusion.to_dict("index")
    return report


def control_reports(split: Split, scorer: Scorer) -> list[Report]:
    return [
        {"system": control.name, "oracle": control.oracle, **_scores(control.evaluation)}
        for control in controls(split, scorer)
    ]
