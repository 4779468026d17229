"""A CSV with a row on each line and no quotes, which Arrow splits several times as fast."""

from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow
from pyarrow import compute, csv

from sts_nb.datasets.readers import limits
from sts_nb.datasets.readers.cells import tidy
from sts_nb.datasets.readers.table import Coded, Table

_MOST_BYTES = 250_000_000  # Arrow holds a text again each time that it recurs.


def read_unquoted(table: Table, stream: TextIO, separator: str) -> Coded | None:
    """What `table.rows` would give, or None at any sign that it might give something else."""
    head, is_large = table.peek(1), Path(stream.name).stat().st_size > _MOST_BYTES
    if not head or table.header_repeats or len(table.columns) < 2 or is_large:
        return None
    first = head[0][0]
    try:
        found = csv.read_csv(
            pyarrow.input_stream(stream.name, compression=None),
            csv.ReadOptions(
                skip_rows=first - 1, column_names=table.columns, encoding=stream.encoding
            ),
            csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(table.columns, pyarrow.string())),
        )
    except ValueError:
        return None
    limits.check(table.name, len(found), limits.RATINGS, "rows")
    coded = [column.combine_chunks().dictionary_encode() for column in found.columns]
    odd = (compute.match_substring_regex(column.dictionary, '"|^ ') for column in coded)
    if any(compute.any(cells).as_py() for cells in odd):
        return None
    columns = [
        (each.indices.to_numpy(), each.dictionary.to_numpy(False).tolist()) for each in coded
    ]
    # An empty row, or the header again, would leave its trace in every column.
    by_size = sorted(zip(table.columns, columns, strict=True), key=lambda named: len(named[1][1]))
    if all(_may_be_no_data(name, cells) for name, (_, cells) in by_size):
        return None
    return np.arange(first, first + len(found)), columns


def _may_be_no_data(name: str, cells: list[str]) -> bool:
    return any(name.startswith(" ".join(tidy(cell).split())) for cell in cells)
