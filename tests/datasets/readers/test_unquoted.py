"""Arrow's reading of a CSV is the row-by-row reading, or it declines."""

import random

import pytest

from sts_nb.datasets.readers import ReadOptions
from sts_nb.datasets.readers.sheet import _row_by_row
from sts_nb.datasets.readers.sources import open_part

CELLS = ["1", "2.5", "007", "", "NA", "null", "Café", "two words", "x ", "'=1", "\\", "#", "a\x0bb"]
ODD_LINES = {
    "none": None,
    "empty": "",
    "blank cells": "{0}\t{0}",
    "the header again": "item{0}rater  id{0}rating",
    "short": "a{0}b",
    "empty cells beyond": "a{0}b{0}c{0}{0}",
    "quoted": '"a"{0}b{0}c',
    "a space first": "a{0} '=b{0}c",
    "a fence": "```",
}


def cells_of(table, coded):
    lines, columns = coded
    return lines.tolist(), [[table.tidy(cells[n]) for n in codes] for codes, cells in columns]


@pytest.mark.parametrize("odd", ODD_LINES)
def test_both_ways_give_the_same_rows(odd, save, monkeypatch):
    monkeypatch.setattr("sts_nb.datasets.readers.delimited._SAMPLE_CHARACTERS", 400)
    for seed in range(12):
        draw = random.Random(seed)
        mark, end = draw.choice(",;|"), draw.choice(["\n", "\r\n", "\r"])
        lines = [f"i{n // 3}{mark}{mark.join(draw.choices(CELLS, k=2))}" for n in range(150)]
        if ODD_LINES[odd] is not None:
            lines.insert(draw.randint(60, 150), ODD_LINES[odd].format(mark))
        above = draw.choice([[], ["Round 2", ""], [f"sep={mark}"]])
        text = end.join([*above, ODD_LINES["the header again"].format(mark), *lines]) + end
        path = save(text.encode(draw.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
        with open_part(path, ReadOptions()) as table:
            at_once = table.at_once()
            expected = cells_of(table, _row_by_row(table))
        assert (at_once is not None) == (odd == "none")
        assert len(expected[0]) >= 150
        assert at_once is None or cells_of(table, at_once) == expected


@pytest.mark.parametrize("position", [0, 1, 100, 150])
def test_a_repeated_header_is_noted_wherever_it_stands(position, save):
    header, lines = "item,rater,rating", [f"i{n // 3},r{n % 3},{n % 5}" for n in range(150)]
    lines.insert(position, header)
    with open_part(save("\n".join([header, *lines, ""]).encode()), ReadOptions()) as table:
        rows, _ = table.at_once() or _row_by_row(table)
    assert len(rows) == 150
    assert table.notes == ["Skipped 1 repeat of the header."]
