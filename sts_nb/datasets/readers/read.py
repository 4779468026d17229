"""From a file to `Ratings`: all of it, or a part for each question."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from sts_nb.datasets.readers import basis, lewidi, limits, names
from sts_nb.datasets.readers.assembly import Assembly
from sts_nb.datasets.readers.cells import is_number
from sts_nb.datasets.readers.layouts import stacked
from sts_nb.datasets.readers.options import DEFAULTS, ReadOptions, Unclear
from sts_nb.datasets.readers.overview import overview
from sts_nb.datasets.readers.platforms import prepared
from sts_nb.datasets.readers.propose import propose
from sts_nb.datasets.readers.questions import crossed, questions
from sts_nb.datasets.readers.roles import Roles, is_batch
from sts_nb.datasets.readers.scales import spelled_out
from sts_nb.datasets.readers.sheet import Sheet, load_sheet
from sts_nb.datasets.readers.sources import Source
from sts_nb.errors import StsNbError
from sts_nb.formatting import listed
from sts_nb.ratings import Ratings, Reading, Rows

QUESTION = "question"
"""What --by calls the questions of a file that gives each its own columns."""
_MOST_GROUPS, _MOST_QUESTIONS = 200, 20


def read_ratings(source: Source, options: ReadOptions = DEFAULTS) -> Ratings:
    """Read a file or a data frame. The result's `reading`, `notes` and `warnings` say how.

    >>> import pandas as pd
    >>> ratings = read_ratings(pd.DataFrame({"id": ["a", "b"], "r1": [1, 4], "r2": [2, 4]}))
    >>> ratings.counts.tolist(), ratings.reading.basis, ratings.reading.flags
    ([[1, 1, 0, 0], [0, 0, 0, 2]], 'recognised', "--layout wide --item id --rating 'r*'")
    """
    return read_groups(source, options, None)[""]


def read_groups(source: Source, options: ReadOptions, by: str | None) -> dict[str, Ratings]:
    """The ratings for each value of a column, or for each question that has its own columns.

    With no `by`, they are all under "". With an empty one, they are by question if there are any.
    """
    sheet = load_sheet(source, options)
    if not by and lewidi.is_task_file(sheet, options):
        return {"": replace(lewidi.read_task_file(sheet), hide_text=lewidi.may_offend(sheet))}
    sheet = prepared(sheet)
    with _showing(sheet):
        sheet = stacked(sheet) if is_batch(sheet, options) else sheet
        if by == "" and _asks_several(sheet, options):
            return _by_question(sheet, options)
        if not by:
            return {"": _read(sheet.meeting(options.where), options)}
        if by == QUESTION and by not in map(str.casefold, sheet.columns):
            return _by_question(sheet, options)
        sheet, column = sheet.meeting(options.where), sheet.one("by", by)
        values = sheet.columns[column].categories
        limits.check(f"--by {column}", len(values), _MOST_GROUPS, "values", "Name another column.")
        key = sheet.key([column])
        rows = np.split(key.argsort(kind="stable"), np.bincount(key).cumsum()[:-1])
        sheet = replace(sheet, ignored=sheet.ignored | {column})
        return {
            v: _read(sheet.take(own), replace(options, where=(*options.where, f"{column}={v}")))
            for v, own in zip(values, rows, strict=True)
        }


@contextmanager
def _showing(sheet: Sheet) -> Iterator[None]:
    try:
        yield
    except Unclear as refusal:
        raise StsNbError(f"{refusal}\n\n{overview(sheet)}") from None


def _asks_several(sheet: Sheet, options: ReadOptions) -> bool:
    found = questions(Roles(sheet.meeting(options.where), options))
    return len(found) > 1 and bool(options.rating[1:] or not names.recognised(found, names.RATING))


def _by_question(sheet: Sheet, options: ReadOptions) -> dict[str, Ratings]:
    sheet = sheet.meeting(options.where)
    roles = Roles(sheet, options)
    if not (found := questions(roles)):
        raise Unclear(
            f"{sheet.name} has no column called question, and no columns named for both a rater "
            "and a question. Pass --rating with a pattern for each question, such as '*tone'."
        )
    asked, parts = {column for columns in found.values() for column in columns}, {}
    labels = {*map(str.casefold, spelled_out(options.labels))}
    for title, columns in found.items():
        values = {v.casefold() for column in columns for v in sheet[column].sample}
        # One scale can't be every question's. Words are unordered unless it lists them.
        is_listed = bool(labels & values) or any(v[0] == "[" for v in values)
        own = replace(options, rating=names.shortest(columns, sheet.columns), strict=False)
        own = (
            own
            if is_listed or not labels or all(map(is_number, labels | values))
            else replace(own, labels=())
        )
        apart = replace(sheet, ignored=sheet.ignored | (asked - {*columns}))
        try:
            parts[title] = _read(apart, own, order_needed=False)
        except StsNbError as error:
            raise type(error)(f"In the question {title!r}: {error}") from None
    readings = [one.reading for one in parts.values() if one.reading]
    lost = [
        c for c in roles.free if c not in asked and sheet[c].could_be_ratings and not options.rating
    ]
    is_known = options.rating or sheet.roles or all(r.layout != "wide" for r in readings)
    if is_known and not lost and all(r.basis != basis.ASSUMED for r in readings):
        return parts
    flags = {
        "by": QUESTION,
        **readings[0].options,
        "rating": [p for r in readings for p in r.options["rating"]],
    }
    what = f"{len(found)} questions, such as " + "; ".join(
        f"{t!r} in {listed(c, 3)}" for t, c in list(found.items())[:2]
    )
    left = [c for c in readings[0].left_out if c not in asked | sheet.ignored | {*roles.gold}]
    warning = _allowed(basis.assumption(sheet, what, left, flags), options)
    return {
        title: replace(
            one,
            warnings=(warning, *one.warnings[reading.basis == basis.ASSUMED :]),
            reading=replace(reading, basis=basis.ASSUMED),
        )
        for (title, one), reading in zip(parts.items(), readings, strict=True)
    }


def pooling(column: str, values: int) -> list[str]:
    warning = (
        f"This pools the {values} values of {column!r}. If they are separate questions, that "
        f"flatters agreement. Pass --by {column}, or choose one with --where."
    )
    return [warning] * (1 < values <= _MOST_QUESTIONS)


def _allowed(warning: str, options: ReadOptions) -> str:
    if options.strict:
        raise StsNbError(f"--strict allows no guess, and the reader would have made one. {warning}")
    return warning


def _read(sheet: Sheet, options: ReadOptions, order_needed: bool = True) -> Ratings:
    if not len(sheet):
        raise StsNbError(f"{sheet.name} has no rows of ratings left. {' '.join(sheet.notes)}")
    plan = propose(sheet, options)
    ratings = (assembly := Assembly(sheet, plan, options)).ratings()
    flags, notes = basis.declaring(sheet, plan, options), [f"Read {basis.in_words(plan)}."]
    if assembly.needs_order and order_needed:
        raise StsNbError(
            f"The ratings in {sheet.name} are words: {listed(ratings.scale.labels, 30)}. Give them "
            "from lowest to highest with --labels, or pass --level nominal if they have no order."
            f" They were read as {basis.in_words(plan)}."
        )
    notes += ["Took the words to have no order. --labels would give one."] * assembly.needs_order
    if not plan.has_ids and plan.layout not in ("transposed", "cross-table"):
        unit = "distinct text" if plan.item else "row"
        notes.append(f"There are no item ids, so each {unit} is an item, numbered from 0.")
    grounds, left_out, warnings = basis.basis(sheet, plan, options), plan.left_out(sheet), []
    if grounds == basis.ASSUMED:
        left = [column for column in left_out if column not in sheet.ignored]
        warning = basis.assumption(sheet, basis.in_words(plan), left, flags)
        if plan.layout == "wide" and crossed(sheet, plan.rating + left):
            warning += " For several questions, pass --by question."
        elif plan.layout == "wide" and len(plan.rating) > len(sheet):
            warning += " If each row is a rater's, pass --layout transposed."
        warnings.append(_allowed(warning, options))
    for name in (*plan.item[1:], *left_out) if not options.item[1:] else ():
        is_pooled = names.key(name) in names.QUESTIONS and not sheet[name].is_prose
        warnings += pooling(name, len(sheet[name].sample)) if is_pooled else []
    rows = None
    if plan.layout not in ("transposed", "cross-table"):
        rows = Rows(sheet.lines, np.array(assembly.ids, object)[assembly.key], sheet.columns)
    return replace(
        ratings,
        notes=(*sheet.notes, *notes, *assembly.notes),
        hide_text=lewidi.may_offend(sheet),
        warnings=(*warnings, *sheet.table.warnings, *assembly.warnings),
        reading=Reading(plan.layout, plan.columns, tuple(left_out), flags, grounds, rows),
    )
