"""Carrying out a plan: the sheet made long, put on a scale, and made `Ratings`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from sts_nb.arrays import Bools, Ints
from sts_nb.datasets.readers import limits, names
from sts_nb.datasets.readers.cells import loosely, shows_decimal_comma
from sts_nb.datasets.readers.columns import (
    Cells,
    distinct,
    first_of,
    holds,
    joined,
    mapped,
    paired,
)
from sts_nb.datasets.readers.layouts import RESHAPES, Long, Plan
from sts_nb.datasets.readers.options import ReadOptions, Unclear
from sts_nb.datasets.readers.scales import MISSING, ScaleFinder, describe
from sts_nb.datasets.readers.sheet import Sheet
from sts_nb.errors import StsNbError
from sts_nb.formatting import counted, listed
from sts_nb.ratings import GOLD, TEXT_COLUMNS, Ratings, Scale

_GRID_ROW = re.compile(r"^.*? \[(.*)\]$")  # A form asks: How natural is this? [The text]
_UNSEEN = re.compile(r"[\s\u200b-\u200f\u2060\ufeff]+")


@dataclass
class Assembly:
    sheet: Sheet
    plan: Plan
    options: ReadOptions
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        """`ids` has each item's id, and `key` each row's item."""
        sheet, plan = self.sheet, self.plan
        self.key = sheet.key(plan.item)
        parts = [np.asarray(sheet.columns[name][first_of(self.key)]) for name in plan.item]
        self.ids = (
            list(map(str, range(distinct(self.key)))) if not plan.has_ids else parts[0].tolist()
        )
        if plan.has_ids and parts[1:]:
            self.ids = list(map(_id, zip(*parts, strict=True)))

    def ratings(self) -> Ratings:
        given = RESHAPES[self.plan.layout][0](self.sheet, self.plan, self.options)
        given, scale, places, gold = self._on_scale(given)
        given = self._attributed(given)
        item = self.key[given.row] if given.item is None else given.item.codes.astype(np.int64)
        ids, label = (
            self.ids if given.item is None else list(given.item.categories),
            places[given.value.codes],
        )
        if given.rater is not None:
            kept = self._without_repeats(given.row, given.rater, item, label, ids, scale)
            given, item, label = given.take(kept), item[kept], label[kept]
        is_rated = np.bincount(item, minlength=len(ids)) > 0
        items = self._items(ids, is_rated, given.item is None, gold)
        rater: Any = given.rater
        if rater is not None:
            rater = Cells.from_codes(rater.codes, pd.Index(list(rater.categories)))
        return Ratings(scale, items, (is_rated.cumsum() - 1)[item], label, rater, self.sheet.name)

    def _on_scale(self, given: Long) -> tuple[Long, Scale, Ints, list[str | None]]:
        """The ratings that aren't missing, each value's place, and each item's known answer."""
        sheet, plan, size = self.sheet, self.plan, len(given.row)
        every = self._recoded(joined([given.value, *map(self._per_item, plan.gold)]))
        values, rows = list(every.categories), np.append(given.row, first_of(self.key))
        limits.check(sheet.name, len(values), limits.DISTINCT_VALUES, "values", "Round them.")

        def where(code: int) -> str:
            seen = np.flatnonzero(every.codes == code)
            return sheet.where(rows[seen[0]]) if len(seen) else sheet.name

        has_commas, uses = (
            any(map(shows_decimal_comma, values)),
            np.bincount(every.codes, minlength=len(values)),
        )
        finder = ScaleFinder(
            values, uses, where, self.options, sheet.table.decimal_comma or has_commas
        )
        scale, places = finder.find()
        self.needs_order, self.warnings = finder.needs_order, self.warnings + finder.warnings
        self.notes += [
            describe(scale),
            *["Read the commas in ratings as decimal marks."] * has_commas,
        ]
        given = given._replace(value=every[:size])
        is_missing, is_empty = places[given.value.codes] == MISSING, ~holds(given.value, len)
        cells = len(sheet) * len(plan.rating) if plan.layout in ("wide", "transposed") else size
        if blanks := int(is_empty.sum()) + cells - size:
            self.notes.append(f"Skipped {counted(blanks, 'empty rating')}.")
        if len(marked := given.value[is_missing & ~is_empty]):
            marks = listed(marked.unique())
            self.notes.append(
                f"Skipped {counted(len(marked), 'rating')} marked as missing by {marks}."
            )
        gold = np.array([*scale.labels, None], object)[places[every.codes[size:]]].tolist()
        return given.take(~is_missing), scale, places, gold

    def _recoded(self, values: Cells) -> Cells:
        pairs = (one.rpartition("=") for one in self.options.map)
        new = {loosely(old): label.strip() for old, _, label in pairs}
        if not new:
            return values
        changed = int(holds(values, lambda value: loosely(value) in new).sum())
        (self.notes if changed else self.warnings).append(
            f"--map recoded {counted(changed, 'rating')}."
        )
        return mapped(values, lambda value: new.get(loosely(value), value))

    def _attributed(self, given: Long) -> Long:
        """Each rating must have an item, and a rater if any has."""
        sheet, item = self.sheet, self.plan.item
        if given.rater is not None and list(given.rater.categories) in ([""], []):
            given = given._replace(rater=None)
        for row in () if given.rater is None else given.row[~holds(given.rater, len)][:1]:
            raise StsNbError(
                f"{sheet.where(row)}: this rating has no rater, though others do. Fill it in, or "
                "pass --rater none to read all the ratings without raters."
            )
        has_item = np.logical_or.reduce([holds(sheet.columns[name], len) for name in item])
        for row in given.row[~has_item[given.row]][:1] if item else ():
            raise StsNbError(
                f"{sheet.where(row)}: there is a rating, but {listed(item)} is empty. Fill it in, "
                "or name another column with --item."
            )
        raters = () if given.rater is None else given.rater.categories.tolist()
        plain = {name: normalize("NFKC", name).lower().rstrip(".") for name in raters}
        uses = Counter(plain.values())
        if twins := listed(
            sorted((one for one in plain if uses[plain[one]] > 1), key=str.casefold)
        ):
            self.warnings.append(
                f"The raters {twins} differ only in case or a mark, and were kept apart."
            )
        for name in item:
            ids = set(sheet.columns[name].categories.tolist())
            for odd in sorted(
                i for i in ids if i != (usual := normalize("NFKC", i)) and usual in ids
            )[:1]:
                self.warnings.append(
                    f"{odd!r} and {normalize('NFKC', odd)!r} in {name!r} differ only in the form "
                    "of their characters, and were kept apart as two items."
                )
        return given

    def _without_repeats(
        self, row: Ints, rater: Cells, item: Ints, label: Ints, ids: list[str], scale: Scale
    ) -> Any:
        """One rater, one item, several ratings: exact repeats count once. Others need a rule."""
        sheet, rule, pair = self.sheet, self.options.duplicates, paired(item, rater.codes)
        if not (count := len(pair) - distinct(pair)):
            return slice(None)
        repeats, first = (
            f"{counted(count, 'extra rating')} of an item by the same rater",
            first_of(pair)[pair],
        )
        for at in np.flatnonzero(label != label[first])[: rule is None]:
            now, then = (listed([scale.labels[label[one]]]) for one in (at, first[at]))
            raise Unclear(
                f"{sheet.where(row[at])}: rater {listed([rater[at]])} gives item "
                f"{listed([ids[item[at]]])} the rating {now}, but gave it {then} on "
                f"{sheet.table.unit} {sheet.lines[row[first[at]]]}. Pass --duplicates first, "
                "last or keep. If these are different items or questions, pass --item for each "
                "column that identifies one, or --where or --by."
            )
        reason = f"the {rule} one stands" if rule else "each was an exact repeat"
        self.notes.append(f"Kept {repeats}." if rule == "keep" else f"Skipped {repeats}: {reason}.")
        return ~pd.Index(pair).duplicated("last" if rule == "last" else "first") | (rule == "keep")

    def _items(
        self, ids: list[str], is_rated: Bools, are_rows: bool, gold: list[str | None]
    ) -> pd.DataFrame:
        sheet, plan, details = self.sheet, self.plan, dict[str, Any]()
        if not are_rows and (sheet.captions or all(len(name.split()) > 2 for name in ids)):
            details["text_a"] = [_GRID_ROW.sub(r"\1", sheet.captions.get(c, c)) for c in ids]
        for title, name in (
            *zip(TEXT_COLUMNS, plan.text, strict=False),
            *(("split", c) for c in plan.split),
        ):
            details[title] = np.asarray(self._per_item(name))
        details |= {GOLD: gold} if gold else {}
        items = pd.DataFrame(details, pd.Index(ids))[is_rated]
        if unrated := len(ids) - len(items):
            self.notes.append(f"Skipped {counted(unrated, 'item')} without a rating.")
        if blank := int((items.filter(TEXT_COLUMNS) == "").any(axis=1).sum()):
            self.notes.append(f"Kept {counted(blank, 'item')} with an empty text.")
        for at in (
            np.flatnonzero(is_rated)[~items["split"].isin(names.SPLIT_NAMES)][:1]
            if plan.split
            else ()
        ):
            raise StsNbError(
                f"{sheet.where(first_of(self.key)[at])}: the split "
                f"{listed([details['split'][at]])} isn't train, dev or test. Correct it, or rename "
                f"the column {plan.split[0]!r} to have the items split for you."
            )
        return items

    def _per_item(self, name: str) -> Cells:
        """Each item's value in a column. Its rows may leave it empty, but may not contradict it."""
        sheet, key, column = self.sheet, self.key, self.sheet.columns[name]
        fix = "pass --item for each column that identifies an item, or name another --text"
        if name in self.plan.split:
            column = mapped(column, lambda part: names.SPLIT_NAMES.get(part.casefold(), part))
            fix = "or rename the column to have the items split for you"
        rows, first = np.flatnonzero(holds(column, len)), first_of(key)
        first[key[rows[::-1]]] = rows[::-1]
        for row in rows[column.codes[rows] != column.codes[first[key[rows]]]]:
            if _UNSEEN.sub("", column[row]) != _UNSEEN.sub("", column[earlier := first[key[row]]]):
                raise StsNbError(
                    f"{sheet.where(row)}: item {listed([self.ids[key[row]]])} has "
                    f"{listed([column[row]])} in {name!r}, but had {listed([column[earlier]])} on "
                    f"{sheet.table.unit} {sheet.lines[earlier]}. Correct it, {fix}."
                )
        return column[first]


def _id(key: Sequence[str]) -> str:
    """One id for a key of several columns, escaped so that different keys stay different."""
    return "|".join(part.replace("\\", r"\\").replace("|", r"\|") for part in key)
