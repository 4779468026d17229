"""Progress and notices, on standard error so that standard output stays machine-readable."""

import sys
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

from sts_nb.formatting import printable

Thing = TypeVar("Thing")


def notify(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def progress_bar(
    title: str, total: int | None, unit: str, done: int = 0, hidden: bool = False
) -> Any:
    """A plain-text bar with the time left. Quick work shows none, and a log gets few updates."""
    interval = 0.5 if sys.stderr.isatty() else 30.0
    return tqdm(
        desc=title,
        total=total,
        initial=done,
        unit=unit,
        disable=hidden,
        mininterval=interval,
        maxinterval=2 * interval,
        delay=3,
        smoothing=0.05,
    )


def counting(things: Collection[Thing], title: str) -> Iterator[Thing]:
    with progress_bar(title, len(things), "part") as bar:
        for thing in things:
            yield thing
            bar.update()
