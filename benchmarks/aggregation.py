"""Dawid–Skene and MACE against crowd-kit, and whole commands against their limits."""

import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from crowdkit.aggregation import MACE, DawidSkene

from benchmarks.agreement import write_ratings
from benchmarks.measure import cold_seconds, report, seconds
from sts_nb import Ratings, Scale, aggregate, load

_LABELS, _RATINGS_AN_ITEM, _RATINGS_A_RATER = 5, 5, 500
_LEAST_SHARE_THE_SAME = 0.98
_MOST_SECONDS, _MOST_MEGABYTES, _MOST_SECONDS_BY_GROUP = 60, 2000, 5


def simulated(ratings: int) -> Ratings:
    """Each rater knows the label with a chance of their own, and otherwise guesses."""
    random = np.random.default_rng(0)
    items, raters = ratings // _RATINGS_AN_ITEM, ratings // _RATINGS_A_RATER
    item = np.arange(items).repeat(_RATINGS_AN_ITEM)
    steps = random.integers(1, raters // _RATINGS_AN_ITEM, (items, _RATINGS_AN_ITEM))
    who = (random.integers(raters, size=(items, 1)) + steps.cumsum(axis=1)).ravel() % raters
    knows = random.random(len(who)) < random.uniform(0.2, 0.95, raters)[who]
    truth, guess = random.integers(_LABELS, size=items), random.integers(_LABELS, size=len(who))
    scale = Scale.of_numbers(range(_LABELS), "nominal")
    index = pd.DataFrame(index=pd.RangeIndex(items).astype(str))
    label = np.where(knows, truth[item], guess)
    return Ratings(scale, index, item, label, pd.Categorical(who), f"{ratings:,} simulated ratings")


def compare(method: str, peer: DawidSkene | MACE, ratings: Ratings) -> None:
    frame = pd.DataFrame(
        {"task": ratings.item, "worker": ratings.rater.codes, "label": ratings.label}
    )
    start = time.perf_counter()
    theirs = peer.fit_predict(frame).sort_index().to_numpy()
    peers = time.perf_counter() - start

    def ours() -> pd.Series:
        return aggregate(replace(ratings), method=method).labels["label"]  # With nothing cached.

    assert (ours().astype(int) == theirs).mean() >= _LEAST_SHARE_THE_SAME
    name = "Dawid–Skene" if method == "dawid-skene" else "MACE"
    report(f"{name} on {ratings.name}", "crowd-kit", seconds(ours), peers, "s")


def whole_command(method: str, file: Path, ratings: int) -> None:
    """From a file to a file. Ordered labels and many raters make this the dearest kind of fit."""
    arguments = ["aggregate", file, "--method", method, "--out", file.with_name("labels.csv")]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "sts_nb", *arguments], stdout=DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):  # It has just ended.
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    assert process.returncode == 0
    work = f"`aggregate --method {method}`: {ratings:,} ratings, 20 a rater"
    report(work, "Its limit", time.perf_counter() - start, _MOST_SECONDS, "s")
    report("The same: peak memory", "Its limit", peak / 1e6, _MOST_MEGABYTES, "MB")


def agreement_by_group(file: Path, groups: int = 200, each: int = 250) -> None:
    frame = simulated(groups * each).to_frame()
    frame.assign(group=np.arange(len(frame)) // each).to_csv(file, index=False)
    took = cold_seconds("-m", "sts_nb", "agreement", str(file), "--by", "group")
    work = f"`agreement --by`: {groups} groups of {each} ratings"
    report(work, "Its limit", took, _MOST_SECONDS_BY_GROUP, "s")


def run(ratings: int = 1_000_000) -> None:
    rte = load("rte")
    compare("dawid-skene", DawidSkene(), rte)
    compare("dawid-skene", DawidSkene(), simulated(ratings))
    compare("mace", MACE(), rte)
    with TemporaryDirectory() as folder:
        write_ratings(file := Path(folder, "ratings.csv"), ratings // 20)
        for method in ("dawid-skene", "mace"):
            whole_command(method, file, ratings)
        agreement_by_group(file)
