"""How much the raters of a data set agree, on what they don't, and whose ratings to look at."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd

from sts_nb import agreement, datasets
from sts_nb.agreement import Slices, Stratifier, item_alpha
from sts_nb.agreement.alpha import alpha_reading
from sts_nb.agreement.coefficients import coefficients_reading
from sts_nb.agreement.distances import MOST_LABELS, label_totals
from sts_nb.agreement.examples import listing, most_contested
from sts_nb.agreement.raters import rater_codes, rater_table
from sts_nb.agreement.slices import TERCILES, slice_notes
from sts_nb.datasets import ReadOptions
from sts_nb.datasets.writing import check_target, write_table
from sts_nb.errors import StsNbError, suggest
from sts_nb.ratings import MOST_UNBINNED_LABELS, Ratings
from sts_nb.workflows.common import Report, Source, plain, what_was_read

Groups = Mapping[str, Sequence[str]]

_ROWS_KEPT = 10


def agreement_report(
    data: Source,
    options: ReadOptions | None = None,
    *,
    out: str | Path | None = None,
    by: str | None = None,
    groups: Groups | None = None,
) -> Report:
    """α and the other coefficients, each rater's quality, and the items that need attention.

    Only the slices and the confused labels use a continuous scale's bins.

    Args:
        data: A data set's name, a file, a DataFrame or `Ratings`.
        options: How to read a file or a DataFrame.
        out: Where to write a table with a row an item (.csv, .tsv, .jsonl or .xlsx).
        by: A column. The result then holds `reports`, with one for each of its values.
        groups: For each group of raters to compare, its members' ids or shell-style patterns.
    """
    if out is not None:
        check_target(Path(out), data)
    parts = datasets.read_parts(data, options, by or None)
    members = _members(list(parts.values()), groups) if groups else None
    report = _report(parts[""], members) if by is None else _side_by_side(parts, by, members)
    if out is not None:
        _write_items(Path(out), parts, by, report)
    return report


def _report(ratings: Ratings, members: Mapping[str, str] | None) -> Report:
    table, binned = agreement.coefficients(ratings), ratings.binned()
    coefficients = {
        name: {"value": value, "interval": (low, high), "items": items}
        for name, value, low, high, items in table.itertuples()
    }
    value, slices = coefficients["alpha"]["value"], _slices(binned)
    notes = [*binned.notes, *_lopsided_note(ratings, value)]
    if slices is None:
        notes.append(f"No slice table: it needs 2 to {MOST_UNBINNED_LABELS} labels in use.")
    else:
        notes += slice_notes(slices)
    if len(ratings.scale.sets) > MOST_LABELS:
        notes.append(f"No MASI or Jaccard distance: there are over {MOST_LABELS:,} distinct sets.")
    alphas = pd.Series(item_alpha(ratings), ratings.items.index, name="alpha_i")
    contested = listing(most_contested(ratings, _ROWS_KEPT))
    gains = agreement.next_ratings(ratings)[:_ROWS_KEPT].drop(columns="ratings")
    wanted = listing(ratings.select(ratings.items.index.get_indexer(gains.index)))
    report: Report = plain(
        {
            "dataset": ratings.name,
            "read": what_was_read(ratings),
            "warnings": ratings.warnings,
            "items": len(ratings),
            "ratings": len(ratings.item),
            "items_with_one_rating": np.count_nonzero(ratings.sizes == 1),
            "level": ratings.scale.level,
            "labels": binned.scale.labels,
            "alpha": value,
            "alpha_interval": coefficients["alpha"]["interval"],
            "reading": alpha_reading(value, coefficients["alpha"]["interval"]),
            "coefficients": coefficients,
            "coefficients_reading": coefficients_reading(ratings, table),
            "confused": agreement.confused_labels(binned)[:_ROWS_KEPT],
            "slices": None if slices is None else slices.table(binned.scale).to_dict("index"),
            "contested": contested.join(alphas).reset_index(),
            "next_ratings": wanted.join(gains).reset_index(),
            **_raters(ratings, members),
            "notes": notes,
        }
    )
    return report


def _raters(ratings: Ratings, members: Mapping[str, str] | None) -> Report:
    if ratings.rater is None:
        return dict.fromkeys(("raters", "rater_quality", "rater_pairs", "groups"))
    with ThreadPoolExecutor(1) as pool:  # The two take about as long, most of it inside NumPy.
        table, quality = pool.submit(rater_table, ratings), agreement.rater_quality(ratings)
    known = ratings.rater_groups if members is None else members
    present = {rater: group for rater, group in known.items() if rater in quality.index}
    return {
        "raters": table.result().loc[quality.index].reset_index(),
        "rater_quality": quality.reset_index(),
        "rater_pairs": agreement.rater_pairs(ratings),
        "groups": agreement.group_agreement(ratings, present) if present else None,
    }


def _members(parts: Sequence[Ratings], groups: Groups) -> dict[str, str]:
    """Each named rater's group."""
    names = list(dict.fromkeys(name for part in parts for name in rater_codes(part)[1]))
    members: dict[str, str] = {}
    for group, patterns in groups.items():
        for pattern in [patterns] if isinstance(patterns, str) else patterns:
            found = [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]
            if not found:
                hint = suggest(pattern, names[:MOST_UNBINNED_LABELS])
                raise StsNbError(f"No rater matches {pattern!r}, of the group {group!r}. {hint}")
            for name in found:
                if members.setdefault(name, group) != group:
                    raise StsNbError(
                        f"Rater {name!r} is in both {members[name]!r} and {group!r}. Put each "
                        "rater in one group."
                    )
    return members


def _side_by_side(
    parts: Mapping[str, Ratings], by: str, members: Mapping[str, str] | None
) -> Report:
    reports: dict[str, Report] = {}
    for value, ratings in parts.items():
        try:
            reports[value] = _report(ratings, members)
        except StsNbError as error:  # One question with no α shouldn't hide the others.
            reports[value] = {
                "read": what_was_read(ratings),
                "warnings": [*ratings.warnings, str(error)],
                "items": len(ratings),
                "ratings": len(ratings.item),
                "level": ratings.scale.level,
                "alpha": None,
            }
    if all(report["alpha"] is None for report in reports.values()):
        reason = next(iter(reports.values()))["warnings"][-1]
        raise StsNbError(f"No value of {by!r} has an α. Choose another column for --by. {reason}")
    return {
        "by": by,
        "warnings": _gathered(reports, by, "warnings"),
        "notes": _gathered(reports, by, "notes"),
        "reports": reports,
    }


def _gathered(reports: Mapping[str, Report], by: str, key: str) -> list[str]:
    """Each sentence once. One that isn't true of every value says which it is true of."""
    values: dict[str, list[str]] = {}
    for value, report in reports.items():
        for sentence in report.get(key, ()):
            values.setdefault(sentence, []).append(value)
    return [
        sentence if len(some) == len(reports) else f"Where {by} is {' or '.join(some)}: {sentence}"
        for sentence, some in values.items()
    ]


def _slices(binned: Ratings) -> Slices | None:
    if len(binned.scale) > MOST_UNBINNED_LABELS or np.count_nonzero(label_totals(binned)) < 2:
        return None
    return Stratifier.fit(binned).slices(binned.counts)


def _lopsided_note(ratings: Ratings, value: float) -> list[str]:
    totals = label_totals(ratings)
    if (share := totals.max() / totals.sum()) < 0.85 or value >= 0.667:
        return []
    return [
        f"{share:.1%} of the ratings are {ratings.scale.labels[totals.argmax()]!r}, so raters "
        "would nearly always agree by chance. α credits only agreement beyond chance, here on the "
        "rare labels, which is why it is low although most ratings match."
    ]


def _write_items(out: Path, parts: Mapping[str, Ratings], by: str | None, report: Report) -> None:
    each = {"": report} if by is None else report["reports"]
    tables = {key: _item_table(parts[key], each[key]["alpha"] is not None) for key in parts}
    table = pd.concat(tables.values()).rename_axis("item").reset_index()
    if by is not None:
        values = np.repeat(list(tables), [len(one) for one in tables.values()])
        table.insert(0, f"{by} (by)" if by in (*table, "warnings") else by, values)
    if report["warnings"]:
        table["warnings"] = [" ".join(report["warnings"]), *[""] * (len(table) - 1)]
    write_table(out, list(table.columns), table.itertuples(index=False, name=None))


def _item_table(ratings: Ratings, has_alpha: bool) -> pd.DataFrame:
    table = ratings.items[ratings.text_columns].assign(ratings=ratings.sizes)
    if ratings.scale.is_ordered:
        values = pd.Series(np.array(ratings.scale.values)[ratings.label])
        table["mean"], table["sd"] = ratings.means, values.groupby(ratings.item).std().to_numpy()
    if not has_alpha:
        return table
    table["alpha_i"], binned = item_alpha(ratings), ratings.binned()
    if (slices := _slices(binned)) is not None:
        # Position −1 stands for a tie, or for no tercile.
        table["mode"] = np.array([*binned.scale.labels, "∅"], dtype=object)[slices.mode]
        table["tercile"] = np.array([*TERCILES, ""], dtype=object)[slices.tercile]
    return table.assign(gain=agreement.next_ratings(ratings)["gain"])
