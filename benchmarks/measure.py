"""Timing, peak memory, and one row of the results."""

import subprocess
import sys
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def cold_seconds(*arguments: str) -> float:
    """The time of a new Python process with these arguments, imports included."""
    command = [sys.executable, *arguments]
    return seconds(partial(subprocess.run, command, check=True, capture_output=True))


def megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def report(work: str, peer: str, ours: float, theirs: float, unit: str) -> None:
    """The ratio is above 1 where ours is better: a higher rate, or less time or memory."""
    ratio = ours / theirs if unit.endswith("/s") else theirs / ours
    figures = " | ".join(f"{float(f'{value:.3g}'):,g} {unit}" for value in (ours, theirs))
    print(f"| {work} | {peer} | {figures} | {ratio:,.1f}× |", flush=True)
