"""A reader's copies of a release's chapters still run."""

import zipfile
from pathlib import Path

import nbformat
import pytest

from sts_nb.publish.execution import execute_chapter

RESET = "%reset -f\n__import__('gc').freeze()"
QUICK = 'profile = "smoke"; resamples = 100'


def chapters_of(release):
    with zipfile.ZipFile(Path(__file__).parent / release / "chapters.zip") as archive:
        return [nbformat.reads(archive.read(name).decode(), 4) for name in archive.namelist()]


@pytest.mark.usefixtures("sts", "more_data", "tasks", "chaos", "real_sts3k")
def test_a_readers_copies_still_run(tmp_path, monkeypatch):
    """They share one kernel, since starting it takes longer than most of them do."""
    monkeypatch.chdir(tmp_path)
    chapters, count = chapters_of("stored") + chapters_of("stored-d37c63e"), 9 + 19
    together = nbformat.v4.new_notebook(metadata=chapters[0].metadata)
    for chapter in chapters:
        sources = [cell.source for cell in chapter.cells if cell.cell_type == "code"]
        together.cells += [
            nbformat.v4.new_code_cell(source.replace('profile = "laptop"', QUICK))
            for source in [RESET, *sources, "print('Chapter', 'ended')"]
        ]
    nbformat.write(together, "copies.ipynb")
    execute_chapter(tmp_path / "copies.ipynb", tmp_path / "executed.ipynb", {})
    assert (tmp_path / "executed.ipynb").read_text(encoding="utf-8").count("Chapter ended") == count
