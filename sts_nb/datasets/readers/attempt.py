"""One reading of a sheet: proposed, reshaped, put on a scale, checked, and made `Ratings`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sts_nb.arrays import Ints
from sts_nb.datasets.readers import lewidi, limits, names
from sts_nb.datasets.readers.cells import shows_decimal_comma
from sts_nb.datasets.readers.checks import Draft, review, with_whole_key
from sts_nb.datasets.readers.gold import GOLD, gold_for
from sts_nb.datasets.readers.layouts import RESHAPES, Plan, stacked
from sts_nb.datasets.readers.options import NONE, Change, Doubt, ReadOptions
from sts_nb.datasets.readers.propose import propose
from sts_nb.datasets.readers.roles import is_batch, named
from sts_nb.datasets.readers.rows import chosen
from sts_nb.datasets.readers.scales import MISSING, ScaleFinder, describe
from sts_nb.datasets.readers.sheet import Column, Sheet, distinct, first_of, paired
from sts_nb.errors import StsNbError
from sts_nb.formatting import counted, listed
from sts_nb.ratings import TEXT_COLUMNS, Ratings, Reading

_GRID_ROW = re.compile(r"^.*? \[(.*)\]$")  # A form asks: How natural is this? [The text]
_MOST_NAMED = 12


class Attempt(NamedTuple):
    ratings: Ratings
    draft: Draft
    doubts: list[Doubt]
    needs_order: bool


def attempt(sheet: Sheet, options: ReadOptions, is_advice: bool = False) -> Attempt:
    """One reading. It raises the first doubt that stops it, and returns the others."""
    sheet = stacked(sheet) if not sheet.stacked and is_batch(sheet, options) else sheet
    if options.where:
        kept = chosen(sheet, options.where)
        sheet = sheet.take(kept, f"Kept {kept.sum():,} of {counted(len(sheet), 'row')} by --where.")
    if not len(sheet):
        raise StsNbError(f"{sheet.name} has no rows of ratings left. {' '.join(sheet.notes)}")
    notes: list[str] = []
    draft, finder = _on_scale(sheet, propose(sheet, options), options, notes)
    draft, doubts = with_whole_key(replace(draft, is_advice=is_advice))
    if not any(doubt.stops for doubt in doubts):
        doubts += review(draft)
    for doubt in doubts:
        if doubt.stops:
            raise doubt
    draft = _without_repeats(draft, notes)
    rated, item = np.unique(
        draft.given.item.codes if draft.given.item else sheet.key(draft.plan.item)[draft.given.row],
        return_inverse=True,
    )
    items, rater = _items(draft, rated, notes), draft.given.rater
    for name in gold_for(draft.plan.rating, named(sheet, "gold", options.gold), sheet.columns):
        key = sheet.key(draft.plan.item)
        cells = _per_item(draft, name, key, list(map(str, range(distinct(key)))))
        known = {label.casefold(): label for label in draft.scale.labels}
        for cell in {*cells} - {""}:
            if cell.casefold() not in known:
                raise StsNbError(f"The known answer {cell!r} is off the scale. Check --labels.")
        items[GOLD] = pd.array([known.get(cells[at].casefold()) for at in rated], dtype="str")
    who: Any = rater and pd.Categorical.from_codes(rater.codes, pd.Index(rater.values))
    ratings = Ratings(
        draft.scale,
        items,
        item,
        draft.label,
        who,
        sheet.name,
        (*sheet.notes, *_plan_notes(draft), *notes),
        hide_text=lewidi.may_offend(sheet),
        warnings=(*sheet.table.warnings, *finder.warnings),
        reading=_reading(draft),
    )
    return Attempt(ratings, draft, doubts, finder.needs_order)


def _on_scale(
    sheet: Sheet, plan: Plan, options: ReadOptions, notes: list[str]
) -> tuple[Draft, ScaleFinder]:
    """The ratings that aren't missing, each with its place on the scale."""
    given = RESHAPES[plan.layout][0](sheet, plan, options)
    values, codes = given.value.values, given.value.codes
    limits.check(sheet.name, len(values), limits.DISTINCT_VALUES, "values", "Round them.")
    uses = np.bincount(codes, minlength=len(values))

    def where(code: int) -> str:
        seen = np.flatnonzero(codes == code)
        return sheet.where(given.row[seen[0]]) if len(seen) else sheet.name

    has_commas = any(map(shows_decimal_comma, values))
    finder = ScaleFinder(values, uses, where, options, sheet.table.decimal_comma or has_commas)
    scale, positions = finder.find()
    notes.append(describe(scale))
    if has_commas:
        notes.append("Read the commas in ratings as decimal marks.")
    blanks = int(given.value.holds("".__eq__).sum())
    marked = int(uses[positions == MISSING].sum()) - blanks
    if plan.layout in ("wide", "transposed"):
        blanks += len(sheet) * len(plan.rating) - len(codes)
    if blanks:
        notes.append(f"Skipped {counted(blanks, 'empty rating')}.")
    if marked:
        marks = listed(
            filter(None, (values[code] for code in np.flatnonzero(positions == MISSING)))
        )
        notes.append(f"Skipped {counted(marked, 'rating')} marked as missing by {marks}.")
    kept = given.take(positions[codes] != MISSING)
    if kept.rater and "" in kept.rater.values:
        if kept.rater.values != [""]:
            raise StsNbError(
                f"{sheet.where(kept.row[kept.rater.holds(len).argmin()])}: this rating has no "
                "rater, though others do. Fill it in, or pass --rater none to read all the ratings "
                "without raters."
            )
        kept = kept._replace(rater=None)
    if plan.item:
        has_item = np.logical_or.reduce([sheet[name].holds(len) for name in plan.item])
        for row in kept.row[~has_item[kept.row]][:1]:
            raise StsNbError(
                f"{sheet.where(row)}: there is a rating, but {listed(plan.item)} is empty. "
                "Fill it in, or name another column with --item."
            )
    return Draft(sheet, options, plan, kept, scale, positions[kept.value.codes]), finder


def _without_repeats(draft: Draft, notes: list[str]) -> Draft:
    """One rater, one item, several ratings: exact repeats count once, and the rest need a rule."""
    sheet, given, policy, item = draft.sheet, draft.given, draft.options.duplicates, draft.items()
    if not given.rater or not (count := draft.repeats(item)):
        return draft
    repeats = f"{counted(count, 'extra rating')} of an item by the same rater"
    if policy == "keep":
        notes.append(f"Kept {repeats}.")
        return draft
    pair = paired(item, given.rater.codes)
    first = first_of(pair)[pair]
    for at in np.flatnonzero(draft.label != draft.label[first])[: policy is None]:
        row, earlier = given.row[at], first[at]
        name = given.item[at] if given.item else _id([sheet[c][row] for c in draft.plan.item])
        now, then = (listed([draft.scale.labels[draft.label[one]]]) for one in (at, earlier))
        raise Doubt(
            f"{sheet.where(row)}: rater {listed([given.rater[at]])} gives item {listed([name])} "
            f"the rating {now}, but gave it {then} on {sheet.table.unit} "
            f"{sheet.lines[given.row[earlier]]}. Pass --duplicates first, last or keep, or, if "
            "these are different items, pass --item for each column that identifies one.",
            [{"duplicates": "last"}] * (count < 0.1 * len(item)),
        )
    kept = ~pd.Index(pair).duplicated("last" if policy == "last" else "first")
    reason = f"the {policy} one stands" if policy else "each was an exact repeat"
    notes.append(f"Skipped {repeats}: {reason}.")
    return replace(draft, given=given.take(kept), label=draft.label[kept])


def _id(key: Sequence[str]) -> str:
    """One id for a key of several columns, escaped so that different keys stay different."""
    escaped = (part.replace("\\", r"\\").replace("|", r"\|") for part in key)
    return "|".join(escaped) if key[1:] else key[0]


def _has_ids(draft: Draft) -> bool:
    """Whether the key makes the items' ids. Texts that only stand in for ids are numbered."""
    plan, sheet = draft.plan, draft.sheet
    is_named = bool(draft.options.item) and draft.options.item != (NONE,)
    return is_named or not all(
        c in plan.text
        or (
            sheet[c].is_prose
            and names.key(c) not in names.ITEM[0] + names.ITEM[2] + names.ROW_LABEL[0]
        )
        for c in plan.item
    )


def _items(draft: Draft, rated: Ints, notes: list[str]) -> pd.DataFrame:
    sheet, plan = draft.sheet, draft.plan
    details: dict[str, list[str]] = {}
    if draft.given.item:
        ids = draft.given.item.values
        if sheet.captions or all(len(name.split()) > 2 for name in ids):
            details["text_a"] = [_GRID_ROW.sub(r"\1", sheet.captions.get(c, c)) for c in ids]
    else:
        key = sheet.key(plan.item)
        parts = [sheet[name].take(first_of(key)).cells() for name in plan.item]
        if not _has_ids(draft):
            ids = list(map(str, range(distinct(key))))
        else:
            ids = list(map(_id, zip(*parts, strict=True))) if parts[1:] else parts[0]
        for title, name in (
            *zip(TEXT_COLUMNS, plan.text, strict=False),
            *(("split", c) for c in plan.split),
        ):
            details[title] = _per_item(draft, name, key, ids)
    if unrated := len(ids) - len(rated):
        notes.append(f"Skipped {counted(unrated, 'item')} without a rating.")
    items = pd.DataFrame(details, pd.Index(ids), dtype=str).iloc[rated]
    if blank := int((items.filter(TEXT_COLUMNS) == "").any(axis=1).sum()):
        notes.append(f"Kept {counted(blank, 'item')} with an empty text.")
    for at in rated[~items["split"].isin(names.SPLIT_NAMES)][:1] if plan.split else ():
        raise StsNbError(
            f"{sheet.where(first_of(key)[at])}: the split {listed([details['split'][at]])} isn't "
            f"train, dev or test. Correct it, or rename the column {plan.split[0]!r} to have the "
            "items split for you."
        )
    return items


def _per_item(draft: Draft, name: str, key: Ints, ids: list[str]) -> list[str]:
    """Each item's text or split. Its rows may leave it empty, but may not contradict each other."""
    sheet, plan = draft.sheet, draft.plan
    column, fix = (
        sheet[name],
        "pass --item for each column that identifies an item, or name another --text",
    )
    if name in plan.split:
        column = column.mapped(lambda part: names.SPLIT_NAMES.get(part.casefold(), part))
        fix = "or rename the column to have the items split for you"
    rows, first = np.flatnonzero(column.holds(len)), first_of(key)
    first[key[rows[::-1]]] = rows[::-1]
    for row in rows[column.codes[rows] != column.codes[first[key[rows]]]]:
        if column[row].split() != column[earlier := first[key[row]]].split():
            raise Doubt(
                f"{sheet.where(row)}: item {listed([ids[key[row]]])} has {listed([column[row]])} "
                f"in {name!r}, but had {listed([column[earlier]])} on {sheet.table.unit} "
                f"{sheet.lines[earlier]}. Correct it, {fix}.",
                [{"item": tuple(plan.text)}] * (name in plan.text),
            )
    return Column(column.codes[first], column.values).cells()


def _plan_notes(draft: Draft) -> Iterator[str]:
    plan = draft.plan
    roles = {
        "ratings": plan.rating,
        "counts": plan.tally,
        "raters": plan.rater,
        "item ids": plan.item if _has_ids(draft) else (),
        "texts": plan.text,
        "the split": plan.split,
    }
    chosen = "; ".join(f"{role} from {listed(used)}" for role, used in roles.items() if used)
    yield f"Read {RESHAPES[plan.layout][1]}: {chosen}."
    if not _has_ids(draft) and not draft.given.item:
        unit = "distinct text" if plan.item else "row"
        yield f"There are no item ids, so each {unit} is an item, numbered from 0."


def _reading(draft: Draft) -> Reading:
    sheet, plan, options = draft.sheet, draft.plan, draft.options
    roles = ("item", "rater", "rating", "text", "split", "tally")
    columns = {role: tuple(used) for role in roles if (used := getattr(plan, role))}
    taken = {name for used in columns.values() for name in used}
    rating = options.rating or names.shortest(plan.rating, sheet.columns)
    found: Change = {
        "layout": plan.layout,
        "item": tuple(plan.item) if _has_ids(draft) else (),
        "rater": plan.rater[0] if plan.rater and plan.layout != "wide" else None,
        # Where there are many, the layout alone finds the same columns again.
        "rating": rating if len(rating) <= _MOST_NAMED else (),
        "text": tuple(plan.text),
    }
    given = {name: value for name, value in asdict(options).items() if name != "show_text"}
    repeat = {name: value for name in found | given if (value := given[name] or found.get(name))}
    left_out = tuple(name for name in sheet.columns if name not in taken)
    return Reading(plan.layout, columns, left_out, repeat)
