"""Opening a file or a data frame as a table. The content decides the format, not the extension."""

import gzip
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import filterfalse, islice
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sts_nb.datasets.readers import limits
from sts_nb.datasets.readers.cells import cell_text, shows_decimal_comma, tidy
from sts_nb.datasets.readers.delimited import read_delimited
from sts_nb.datasets.readers.header import HEAD_ROWS, distinct_names, fill_from_grid
from sts_nb.datasets.readers.names import known_count
from sts_nb.datasets.readers.options import DEFAULTS, ReadOptions
from sts_nb.datasets.readers.records import GAP, fill_from_records, read_json
from sts_nb.datasets.readers.table import Table
from sts_nb.datasets.writing import from_text
from sts_nb.errors import StsNbError
from sts_nb.formatting import listed

Source = str | Path | pd.DataFrame

_ZIP, _XLS, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (*_JSON_SUFFIXES, ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".gz")
_JSON_START = re.compile(GAP.pattern + r'(\[\s*)?\{\s*"')
_DAMAGE = (EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, CalamineError)
_SMALL_BYTES = 10_000_000


@contextmanager
def open_table(source: Source, options: ReadOptions = DEFAULTS) -> Iterator[Table]:
    """Stream the rows of one file or data frame, each cell without the spaces around it."""
    with parts_of(source) as parts:
        if parts[1:]:
            raise StsNbError(f"{source} holds several files. Give the path of one of them.")
        with open_part(parts[0], options) as table:
            table.rows = ((line, list(map(table.tidy, cells))) for line, cells in table.rows)
            yield table


@contextmanager
def parts_of(source: Source) -> Iterator[Sequence[Path | pd.DataFrame]]:
    """The data frame or the file itself, or the files in a folder, with archives unpacked."""
    if isinstance(source, pd.DataFrame):
        yield [source]
        return
    if not isinstance(source, str | Path):
        raise StsNbError(f"Give a file's path or a data frame, not a {type(source).__name__}.")
    path = Path(source).expanduser() if str(source).startswith("~/") else Path(source)
    with ExitStack() as stack:
        with _reporting_damage(path):
            files = _files(path, stack)
        yield files


@contextmanager
def open_part(part: Path | pd.DataFrame, options: ReadOptions) -> Iterator[Table]:
    """A table whose cells have yet to pass through its `tidy`."""
    with ExitStack() as stack:
        if isinstance(part, pd.DataFrame):
            table = _read_frame(part)
        else:
            with _reporting_damage(part):
                table = _open_file(part, options, stack)
        cells = (cell for _, row in table.peek(HEAD_ROWS) for cell in row)
        table.decimal_comma |= any(map(shows_decimal_comma, cells))
        yield table


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise StsNbError(f"Can't read {path}: {cause}. Check the path and the file.") from None
    except _DAMAGE as error:
        raise StsNbError(
            f"{path.name} isn't a readable xlsx, xls or ods workbook, nor an archive ({error}). "
            "Save it again, with no password, or as CSV."
        ) from None


def _files(path: Path, stack: ExitStack) -> list[Path]:
    if path.is_dir():
        found = [file for file in sorted(path.iterdir()) if _is_data(file) and file.is_file()]
        if not found:
            raise StsNbError(f"The folder {path} has no file of ratings. Check the path.")
        return [each for file in found for each in _files(file, stack)]
    if not path.is_file():
        cause = "is a pipe" if path.exists() else "doesn't exist"
        raise StsNbError(f"{path} {cause}. Give the path of a CSV, TSV, xlsx or JSON file.")
    limits.check(path.name, path.stat().st_size, limits.FILE_BYTES, "bytes")
    magic = _start(path)
    members: dict[PurePath, IO[bytes] | gzip.GzipFile] = {}
    if magic.startswith(b"\x1f\x8b"):
        members = {PurePath(path.stem): stack.enter_context(gzip.GzipFile(path))}
    if magic == _ZIP:
        archive = stack.enter_context(zipfile.ZipFile(path))
        # The declared sizes can be trusted: zipfile never unpacks past them.
        size, fix = sum(part.file_size for part in archive.infolist()), "Save it as plain CSV."
        limits.check(path.name, size, limits.UNPACKED_BYTES, "bytes unpacked", fix)
        ratio = (size > _SMALL_BYTES) * size / path.stat().st_size
        limits.check(path.name, ratio, limits.PACKING_RATIO, "times its size when unpacked", fix)
        data = (PurePath(name) for name in sorted(archive.namelist()) if _is_data(PurePath(name)))
        members = {name: archive.open(name.as_posix()) for name in data}
    return [_unpacked(name, stream, stack) for name, stream in members.items()] or [path]


def _is_data(path: PurePath) -> bool:
    is_aside = re.match(r"[.~]|readme|licen[cs]e", path.name, re.IGNORECASE)
    return path.suffix.lower() in _SUFFIXES and not is_aside


def _start(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(4)


def _unpacked(name: PurePath, stream: IO[bytes] | gzip.GzipFile, stack: ExitStack) -> Path:
    target = Path(stack.enter_context(TemporaryDirectory()), name.name)
    with target.open("wb") as copy:
        while copy.write(stream.read(1 << 20)):
            limits.check(name.name, copy.tell(), limits.FILE_BYTES, "bytes unpacked")
    return target


def _open_file(path: Path, options: ReadOptions, stack: ExitStack) -> Table:
    table, magic = Table(path.name, [], iter(()), "row"), _start(path)
    if magic in (_ZIP, _XLS):
        return _read_workbook(table, path, options)
    if magic == _PARQUET:
        return fill_from_records(table, lambda: enumerate(_parquet_records(path), 1), options)
    if magic == b"%PDF":
        raise StsNbError(f"{path.name} is a PDF. Save its table as CSV, xlsx or JSON.")
    table.unit, encoding = "line", _encoding(path, options.encoding)
    if encoding == "cp1252" and not options.encoding:
        table.notes.append("Read it as Windows-1252. If its letters look wrong, pass --encoding.")
    stack.enter_context(_reporting_encoding(path, encoding))
    stream = stack.enter_context(path.open(encoding=encoding))
    if _JSON_START.match(stream.read(4096)) or path.suffix.lower() in _JSON_SUFFIXES:
        stream.seek(0)
        return read_json(table, stream, options)
    stream.seek(0)
    table.tidy = lambda cell: tidy(from_text(cell))
    return read_delimited(table, stream, options)


def _encoding(path: Path, given: str | None) -> str:
    """The Unicode form that the first bytes show, or what suits the lines that aren't ASCII."""
    shown = json.detect_encoding(_start(path))
    if shown != "utf-8" or given:
        return shown if shown in ("utf-8-sig", "utf-16", "utf-32") else given or shown
    with path.open("rb") as stream:
        lines = list(islice(filterfalse(bytes.isascii, stream), HEAD_ROWS))
    if not lines or lines[0].decode(errors="ignore").encode() == lines[0]:
        return shown
    from charset_normalizer import from_bytes

    return "cp1252" if from_bytes(b"".join(lines), cp_isolation=["cp1252"]) else shown


@contextmanager
def _reporting_encoding(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        if isinstance(error, UnicodeEncodeError):
            raise
        line = 1
        with suppress(UnicodeError), path.open(encoding=encoding, errors="replace") as stream:
            line = next((at for at, text in enumerate(stream, 1) if "\ufffd" in text), 1)
        raise StsNbError(
            f"{path.name}, line {line}: this isn't {encoding} text. Save the file as UTF-8, or "
            "pass its --encoding, such as cp1252, cp1251, gb18030 or shift_jis."
        ) from None


def _read_workbook(table: Table, path: Path, options: ReadOptions) -> Table:
    """The sheet that is named, or the visible one that looks most like a table."""

    def merit(title: str) -> tuple[int, int]:
        rows = book.get_sheet_by_name(title).to_python(nrows=HEAD_ROWS)
        head = [list(map(cell_text, row)) for row in rows]
        return max(((known_count(r, options), sum(map(bool, r))) for r in head), default=(0, 0))

    with path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    every = [sheet.name for sheet in sheets]
    titles = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if options.sheet:
        titles = [title for title in every if title.casefold() == options.sheet.casefold()]
    elif titles[1:]:
        merits = {title: merit(title) for title in titles}
        titles = [title for title in titles if merits[title] == max(merits.values())]
    if len(titles) != 1:
        raise StsNbError(f"{table.name} has the sheets {listed(every)}. Name one with --sheet.")
    if every[1:]:
        table.notes.append(f"Read the sheet {titles[0]!r} of {listed(every)}.")
    sheet = book.get_sheet_by_name(titles[0])
    rows = (list(map(cell_text, row)) for row in (sheet.iter_rows() if sheet.height else ()))
    return fill_from_grid(table, enumerate(rows, 1), options)


def _parquet_records(path: Path) -> Iterator[dict[str, Any]]:
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(4096):
                yield from batch.to_pylist()
    except (ArrowException, OSError) as error:
        raise StsNbError(f"{path.name} isn't readable Parquet ({error}). Save it again.") from None


def _read_frame(frame: pd.DataFrame) -> Table:
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    levels = (name if isinstance(name, tuple) else (name,) for name in list(frame.columns))
    header = [".".join(filter(None, map(cell_text, name))) for name in levels]
    # As Python floats, float32 values would gain digits: 0.1 becomes 0.10000000149.
    columns = (iter(c.to_numpy() if c.dtype == np.float32 else c) for _, c in frame.items())
    grid = (list(map(_frame_text, row)) for row in zip(*columns, strict=True))
    rows = (row for row in enumerate(grid) if any(row[1]))
    return Table("data frame", distinct_names("The data frame", header), rows, "row")


def _frame_text(value: object) -> str:
    if isinstance(value, np.floating):
        value = float(str(value))
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return "" if value is pd.NA or value is pd.NaT else cell_text(value)
