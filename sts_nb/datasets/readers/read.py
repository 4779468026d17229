"""From a sheet to `Ratings`, or to a refusal that shows the readings which would be sound."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from sts_nb.datasets.readers import lewidi, limits, names
from sts_nb.datasets.readers.attempt import Attempt, attempt
from sts_nb.datasets.readers.layouts import stacked
from sts_nb.datasets.readers.options import DEFAULTS, Change, Doubt, ReadOptions
from sts_nb.datasets.readers.platforms import prepared
from sts_nb.datasets.readers.roles import is_batch, named
from sts_nb.datasets.readers.rows import chosen
from sts_nb.datasets.readers.sheet import Sheet, load_sheet
from sts_nb.datasets.readers.sources import Source
from sts_nb.errors import StsNbError
from sts_nb.formatting import counted, listed
from sts_nb.ratings import Ratings, as_flags

QUESTION = "question"
"""What --by calls the questions of a file that gives each its own columns."""
_MOST_TRIED, _MOST_GROUPS = 8, 200
Sound = tuple[Change, Attempt, float]


def read_ratings(source: Source, options: ReadOptions = DEFAULTS) -> Ratings:
    """Read a file or a data frame. The result's `reading`, `notes` and `warnings` say how.

    >>> import pandas as pd
    >>> ratings = read_ratings(pd.DataFrame({"id": ["a", "b"], "r1": [1, 4], "r2": [2, 4]}))
    >>> ratings.counts.tolist()
    [[1, 1, 0, 0], [0, 0, 0, 2]]
    >>> ratings.reading.flags
    "--layout wide --item id --rating 'r*'"
    """
    sheet = load_sheet(source, options)
    if lewidi.is_task_file(sheet, options):
        return replace(lewidi.read_task_file(sheet), hide_text=lewidi.may_offend(sheet))
    return _read(prepared(sheet), options)


def read_groups(source: Source, options: ReadOptions, by: str) -> dict[str, Ratings]:
    """The ratings for each value of a column, or for each question that has its own columns."""
    sheet = prepared(load_sheet(source, options))
    if by == QUESTION and by not in map(str.casefold, sheet.columns):
        gold = named(sheet, "gold", options.gold)
        groups = names.grouped([c for c in sheet.columns if c not in gold], r"^.*(?= )")
        if len(groups) > 1 and not options.rating:
            level = {p: None if sheet[g[0]].is_numeric else "nominal" for p, g in groups.items()}
            each = {
                p: replace(options, rating=(p,), level=options.level or level[p]) for p in groups
            }  # type: ignore[arg-type]
            return {pattern.strip("* "): _read(sheet, one) for pattern, one in each.items()}
        for questions in filter(None, map(_questions, _tried(sheet, options)[1])):
            return {name: _read(sheet, replace(options, **one)) for name, one in questions.items()}
    sheet = stacked(sheet) if is_batch(sheet, options) else sheet
    if len(found := named(sheet, "by", [by])) != 1:
        raise StsNbError(f"--by must name one column, and {by!r} fits {len(found)}.")
    [column] = found
    values = sheet[column].take(chosen(sheet, options.where)).values
    limits.check(f"--by {column}", len(values), _MOST_GROUPS, "values", "Name another column.")
    rest = [c for c in options.where if named(sheet, "where", [re.split("!?=", c)[0]]) != [column]]
    return {v: _read(sheet, replace(options, where=(*rest, f"{column}={v}"))) for v in values}


def read_cells(source: Source, options: ReadOptions = DEFAULTS) -> pd.DataFrame:
    """The user's own table as text, indexed by line. `Reading.row_items` has each row's item."""
    sheet = load_sheet(source, options)
    return pd.DataFrame({name: sheet[name].cells() for name in sheet.columns}, sheet.lines)


def _questions(doubt: Doubt) -> dict[str, Change]:
    """The readings that each take another set of columns, under a name for each."""
    changes = [change for change in doubt.others if len(change.get("rating", ())) == 1]
    titles = [change["rating"][0].replace("*", "").strip(" ._-[") for change in changes]
    return dict(zip(titles, changes, strict=True)) if len(set(titles)) == len(titles) > 1 else {}


def _tried(
    sheet: Sheet, options: ReadOptions, is_advice: bool = False
) -> tuple[Attempt | None, list[Doubt]]:
    """A reading and its doubts, or none and the doubt that stopped it."""
    try:
        return (tried := attempt(sheet, options, is_advice)), tried.doubts
    except Doubt as doubt:
        return None, [doubt]


def _read(sheet: Sheet, options: ReadOptions) -> Ratings:
    tried, doubts = _tried(sheet, options)
    sound = [list(_sound(sheet, options, doubt.others)) for doubt in doubts]
    if tried is None:
        # Where the ids that could be meant all make the same items, there is nothing to ask.
        same = [
            each.ratings.item.tobytes() for change, each, _ in sound[0] if [*change] == ["item"]
        ]
        if not len(same) == len(doubts[0].others) > 1 == len(set(same)):
            by = doubts[0].by or QUESTION * bool(_questions(doubts[0]))
            raise Doubt(f"{doubts[0]}{_advice(sound[0])}", by=by)
        tried, doubts, sound = sound[0][0][1], [], []
    if tried.needs_order:
        raise StsNbError(
            f"The ratings in {sheet.name} are words: {listed(tried.ratings.scale.labels, 30)}. "
            "Give them from lowest to highest with --labels, or pass --level nominal if they have "
            "no order."
        )
    warnings = (f"{doubt}{_advice(each)}" for doubt, each in zip(doubts, sound, strict=True))
    return replace(tried.ratings, warnings=(*warnings, *tried.ratings.warnings))


def _sound(
    sheet: Sheet, options: ReadOptions, changes: list[Change], depth: int = 2
) -> Iterator[Sound]:
    """The changes that give a reading with an α and no doubt, with any more that they need."""
    for change in changes[:_MOST_TRIED]:
        with suppress(StsNbError):
            changed = replace(options, **change)
            tried, doubts = (
                _tried(sheet, changed, is_advice=True) if changed != options else (None, [])
            )
            if tried and not doubts:
                draft, is_paired = tried.draft, np.bincount(tried.ratings.item) > 1
                if is_paired.sum() > 1 and (value := draft.alpha(draft.items())) > -0.1:
                    yield change, tried, value
            elif doubts and depth:
                # Choosing rows would make any wrong item pass.
                further = [m for m in doubts[0].others if "where" not in m or "item" not in change]
                found = islice(_sound(sheet, changed, further, depth - 1), 1 if changes[1:] else 6)
                yield from ((change | more, each, value) for more, each, value in found)


def _advice(sound: list[Sound]) -> str:
    best, lines = max((value for _, _, value in sound), default=0), dict[object, str]()
    for change, (ratings, draft, *_), value in sound:
        is_another_shape = "item" in change or change.get("layout") in ("counts", "wide")
        if value < 0.05 and (draft.given.item or (is_another_shape and best > 0.3)):
            continue  # No agreement is what a misreading gives.
        sizes = f"{counted(len(ratings), 'item')}, {counted(len(ratings.item), 'rating')}"
        if ratings.rater is not None:
            sizes += f" by {counted(len(ratings.rater.categories), 'rater')}"
        line = f"\n  {as_flags(change)}  ({sizes}, {ratings.scale.level} α = {value:.3f})"
        lines.setdefault((*draft.plan.rating, *draft.options.where, sizes, value), line)
    verb = "These read" if len(lines) > 1 else "This reads"
    return f" {verb} soundly:{''.join(lines.values())}" if lines else ""
