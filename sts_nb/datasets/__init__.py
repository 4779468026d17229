"""Named data sets and users' own files, all loaded as `Ratings`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from sts_nb.datasets import (
    alt_test,
    chaosnli,
    lewidi,
    paraphrase,
    rte,
    sample,
    soft_sts_15,
    sts3k,
    usts,
)
from sts_nb.datasets.download import DataUnavailableError
from sts_nb.datasets.readers import ReadOptions, read_groups, read_ratings
from sts_nb.errors import StsNbError, suggest
from sts_nb.ratings import Ratings

__all__ = ["DataUnavailableError", "ReadOptions", "load"]

CONTENT_WARNING = "Content warning: many of the texts are hateful or abusive."
NAMED: dict[str, Callable[[], Ratings]] = {
    soft_sts_15.NAME: soft_sts_15.load,
    sts3k.NAME: sts3k.load,
    usts.CONTENTIOUS: partial(usts.load, usts.CONTENTIOUS),
    usts.UNCONTROVERSIAL: partial(usts.load, usts.UNCONTROVERSIAL),
    paraphrase.NAME: paraphrase.load,
    **{name: partial(lewidi.load, name) for name in lewidi.TITLES},
    **{name: partial(chaosnli.load, name) for name in chaosnli.FILES},
    rte.NAME: rte.load,
    **{name: partial(alt_test.load, name) for name in alt_test.NAMES},
    sample.NAME: sample.load,
}


def load(
    source: str | Path | pd.DataFrame, options: ReadOptions | None = None, **reading: Any
) -> Ratings:
    """Load a named data set such as `soft-sts-15`, a file of ratings, or a DataFrame.

    The fields of `ReadOptions` may be given as keywords, as in `load(frame, level="nominal")`.
    """
    options = ReadOptions.of(options, **reading)
    return _with_content_warning(_read(source, replace(options, show_text=False)), options)


def load_groups(
    source: str | Path | pd.DataFrame, options: ReadOptions | None, by: str
) -> dict[str, Ratings]:
    """A file's ratings for each value of the column `by`, in order of first appearance."""
    options = options or ReadOptions()
    groups = read_groups(source, options, by)
    return {value: _with_content_warning(ratings, options) for value, ratings in groups.items()}


def is_named(source: object) -> bool:
    return isinstance(source, str) and source in NAMED


def _with_content_warning(ratings: Ratings, options: ReadOptions) -> Ratings:
    if not ratings.hide_text:
        return ratings
    if options.show_text:
        return replace(ratings, hide_text=False, notes=(CONTENT_WARNING, *ratings.notes))
    note = f"{CONTENT_WARNING} They are hidden unless you pass --show-text or set show_text."
    return replace(ratings, notes=(note, *ratings.notes))


def _read(source: str | Path | pd.DataFrame, options: ReadOptions) -> Ratings:
    if isinstance(source, str) and source in NAMED:
        if options != ReadOptions():
            raise StsNbError(f"{source} has a fixed layout and scale. Leave out the file options.")
        return NAMED[source]()
    if isinstance(source, str) and not Path(source).suffix and not Path(source).exists():
        raise StsNbError(f"{source!r} is neither a file nor a data set. {suggest(source, NAMED)}")
    return read_ratings(source, options)
