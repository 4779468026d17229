"""From a grid of cells to a table: finding the header below any title, and squaring the rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, pairwise

from sts_nb.datasets.readers import limits
from sts_nb.datasets.readers.cells import is_bracketed, is_number, parse_number, tidy
from sts_nb.datasets.readers.names import known_count
from sts_nb.datasets.readers.options import NONE, ReadOptions
from sts_nb.datasets.readers.table import Row, Table
from sts_nb.errors import StsNbError
from sts_nb.formatting import counted, listed

HEAD_ROWS = 50
QUALTRICS_START = "StartDate"
_LONGEST_NAME = 30


def fill_from_grid(table: Table, grid: Iterable[Row], options: ReadOptions) -> Table:
    """Give an empty table its columns and rows."""
    start = 0 if options.header in (None, NONE) else int(str(options.header))
    rows = dropwhile(lambda row: row[0] < start, grid)
    tidied = ((line, list(map(tidy, cells))) for line, cells in rows if not _is_fence(cells))
    head = list(islice((row for row in tidied if any(row[1])), HEAD_ROWS))
    if not head:
        hint = "Check --header." if start else "Check that it was saved in full."
        raise StsNbError(f"{table.name} has no table to read. {hint}")
    header: list[str] = []
    if options.header != NONE:
        position = 0 if options.header else _find_header([cells for _, cells in head], options)
        (line, header), head = head[position], head[position + 1 :]
        if not options.header and not known_count(header, options) and _is_data(header, head):
            raise StsNbError(
                f"{table.where(line)}: this looks like data, not a header: {listed(header, 5)}. "
                f"Pass --header {NONE} if the file has no header, or --header {line} if this is it."
            )
        if position or start > 1:
            above = f"{counted(line - 1, table.unit)} above the header"
            table.notes.append(f"Skipped {above}, which is on {table.unit} {line}.")
    width = max(_filled_width(cells) for cells in (header, *(cells for _, cells in head)))
    if table.unit == "line":  # In a text file, a cell past the header is a quoting mistake.
        # With no header, the last raters may start further down.
        is_long = len(head) == HEAD_ROWS
        width = min(width, len(header)) if header else max(width, is_long * len(head[0][1]))
    header = (header + [""] * width)[:width]
    table.columns = distinct_names(table.name, header)
    repeat = header if width > 1 and known_count(header, options) else None
    table.rows = _squared(table, width, chain(head, rows), repeat)
    return table


def distinct_names(name: str, header: Sequence[str]) -> list[str]:
    """A name of its own for each column.

    >>> distinct_names("ratings.csv", ["", "rating", "rating"])
    ['column1', 'rating', 'rating (2)']
    """
    limits.check(name, len(header), limits.COLUMNS, "columns", "Save it with a row a rating.")
    names: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for position, cell in enumerate(header, 1):
        column = stem = " ".join(cell.split()) or f"column{position}"
        while column in names:
            uses[stem] += 1
            column = f"{stem} ({uses[stem] + 1})"
        names[column] = None
    return list(names)


def _is_fence(cells: list[str]) -> bool:
    """Whether a row is the mark around a pasted code block."""
    return len(cells) == 1 and cells[0].startswith("```")


def _filled_width(cells: list[str]) -> int:
    return max((position for position, cell in enumerate(cells, 1) if cell), default=0)


def _find_header(head: list[list[str]], options: ReadOptions) -> int:
    """The first row about as full as the table, unless another has more of the usual names."""
    # A column of row labels often has no name.
    sizes = [1 + sum(map(bool, cells[1:])) for cells in head]
    first = next(position for position, size in enumerate(sizes) if 3 * size > 2 * max(sizes))
    if head[first][0] == QUALTRICS_START:
        return first
    known = [known_count(cells, options) for cells in head]
    best = known.index(max(known))
    is_convincing = known[best] >= min(2, sizes[first]) or (best < first and sizes[best] > 2)
    return best if known[best] > known[first] and is_convincing else first


def _is_data(header: list[str], below: list[Row]) -> bool:
    """Whether a row has numbers that don't run as labels do, or words that recur below it."""
    if header[0] == QUALTRICS_START or any(map(is_bracketed, header[1:])):
        return header[0] != QUALTRICS_START
    numbers = [number for number in map(parse_number, header) if number is not None]
    steps = {round(high - low, 6) for low, high in pairwise(numbers)}
    if numbers and (len(steps) != 1 or 0 in steps or max(map(len, header)) > _LONGEST_NAME):
        return True
    pairs = (pair for _, cells in below for pair in zip(header, cells, strict=False))
    recurs = any(name == cell != "" and not is_number(name) for name, cell in pairs)
    return len(header) > 1 and recurs


def _squared(
    table: Table, width: int, rows: Iterable[Row], header: list[str] | None
) -> Iterator[Row]:
    for line, cells in rows:
        if len(cells) != width:
            if _is_fence(cells):
                continue
            if beyond := [cell for cell in cells[width:] if tidy(cell)]:
                raise StsNbError(
                    f"{table.where(line)}: {listed(beyond, 1)} lies beyond "
                    f"the table's {counted(width, 'column')}. Put quotes around a cell that holds "
                    "the separator, name the column, or give the header's line with --header."
                )
            cells = cells[:width] + [""] * (width - len(cells))
        if cells == header:
            table.header_repeats += 1
        elif cells[0].strip() or any(map(str.strip, cells)):
            yield line, cells
    if table.header_repeats:
        table.notes.append(f"Skipped {counted(table.header_repeats, 'repeat')} of the header.")
