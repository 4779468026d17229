"""What the workflows share: taking data in any form, and giving results that JSON can hold."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sts_nb import datasets
from sts_nb.datasets import ReadOptions
from sts_nb.ratings import MOST_UNBINNED_LABELS, Ratings

Source = str | Path | pd.DataFrame | Ratings
Report = dict[str, Any]

_ITEMS_SHOWN, _RATINGS_SHOWN, _LABELS_SHOWN = 3, 12, MOST_UNBINNED_LABELS


def as_ratings(data: Source, options: ReadOptions | None = None, **reading: Any) -> Ratings:
    return datasets.read(data, ReadOptions.of(options, **reading))


def what_was_read(ratings: Ratings) -> Report | None:
    """A report's `read` block, by which a user checks the reading. None unless a file was read."""
    if ratings.reading is None:
        return None
    texts = [] if ratings.hide_text else ratings.text_columns
    shown = ratings.select(range(min(_ITEMS_SHOWN, len(ratings))))
    first = []
    for position, item in enumerate(shown.ids):
        rows = np.flatnonzero(shown.item == position)
        first.append(
            {
                "item": item,
                **{column: shown.items[column].iloc[position] for column in texts},
                "n_ratings": len(rows),
                "ratings": [shown.scale.labels[at] for at in shown.label[rows[:_RATINGS_SHOWN]]],
                "raters": None if shown.rater is None else list(shown.rater[rows[:_RATINGS_SHOWN]]),
            }
        )
    block: Report = plain(
        {
            **{k: v for k, v in vars(ratings.reading).items() if k != "rows"},
            "flags": ratings.reading.flags,
            "items": len(ratings),
            "ratings": len(ratings.item),
            "raters": None if ratings.rater is None else ratings.rater.unique().size,
            "level": ratings.scale.level,
            "n_labels": len(ratings.scale),
            "labels": ratings.scale.labels[:_LABELS_SHOWN],
            "label_counts": np.bincount(ratings.label, minlength=len(ratings.scale))[
                :_LABELS_SHOWN
            ],
            "first_items": first,
        }
    )
    return block


def _plain_column(column: pd.Series) -> list[Any]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        is_plain = np.isfinite(column).all()
    else:
        is_plain = isinstance(column.dtype, pd.StringDtype) and not column.hasnans
    cells = column.tolist()
    return cells if is_plain else list(map(plain, cells))


def plain(value: Any) -> Any:
    """Built-in types throughout, with a frame as a list of rows and None for NaN."""
    if isinstance(value, pd.DataFrame):
        names, columns = list(value), (_plain_column(column) for _, column in value.items())
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    if isinstance(value, dict):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(entry) for entry in value]
    if isinstance(value, np.generic):
        return plain(value.item())
    return None if isinstance(value, float) and not math.isfinite(value) else value
