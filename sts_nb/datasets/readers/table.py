"""The streaming table that every format becomes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from sts_nb.arrays import Ints
from sts_nb.datasets.readers.cells import parse_number

Row = tuple[int, list[str]]
"""A row's place in the file, and its cells."""
Coded = tuple[Ints, list[tuple[Ints, list[str]]]]
"""Every row's place, and each column as positions among its distinct cells."""


@dataclass
class Table:
    """Named columns, and rows of text that can be read once.

    Attributes:
        name: The file's name.
        columns: Distinct names.
        rows: Each has a cell for every column.
        unit: What a row's number counts: line, row or record.
        notes: What was chosen or skipped. It is complete once the rows have been read.
        warnings: Doubts about the file, likewise.
        decimal_comma: Whether the file shows that its commas are decimal marks.
        tidy: What cleans a cell as this format gives it.
        at_once: A quicker way to all the rows, if the file turns out to allow one.
        header_repeats: How often the header has come again in the rows read so far.
    """

    name: str
    columns: list[str]
    rows: Iterator[Row]
    unit: str = "line"
    notes: list[str] = field(default_factory=list)
    decimal_comma: bool = False
    warnings: list[str] = field(default_factory=list)
    tidy: Callable[[str], str] = str
    at_once: Callable[[], Coded | None] = lambda: None
    header_repeats: int = 0

    def number(self, cell: str) -> float:
        """The finite number in a cell. Raises `ValueError` if it holds none."""
        number = parse_number(cell, self.decimal_comma)
        if number is None:
            raise ValueError(f"{cell!r} isn't a number")
        return number

    def where(self, line: int) -> str:
        """A row's place, to start an error with."""
        return f"{self.name}, {self.unit} {line}"

    def peek(self, count: int) -> list[Row]:
        """The next rows, which stay in `rows`."""
        head = list(islice(self.rows, count))
        self.rows = chain(head, self.rows)
        return head
