"""A file of many simulated ratings, and the replay of `next_ratings` on real data."""

from pathlib import Path

import numpy as np

from sts_nb import load
from sts_nb.agreement.allocation import STRATEGIES, replay
from sts_nb.agreement.simulation import simulated_panel
from sts_nb.datasets import usts


def write_ratings(path: Path, raters: int) -> None:
    """Twenty ratings a rater, and five an item."""
    kinds = {"honest": raters - raters // 10, "random": raters // 10}
    simulated_panel(kinds, each=20).to_frame().astype({"rating": int}).to_csv(path, index=False)


def run_replay(repeats: int = 20) -> None:
    unselected = usts.panel(load("usts-c"), np.arange(usts.UNSELECTED_RATINGS))
    errors = replay(unselected, repeats=repeats).round({"ratings_per_item": 2})
    errors = errors.pivot(index=["ratings_per_item", "repeat"], columns="strategy", values="rmse")
    names = [*STRATEGIES, *(f"by gain minus {other}" for other in STRATEGIES[1:])]
    print(f"\n| Ratings an item | {' | '.join(map(str.capitalize, names))} |\n{'|---' * 6}|")
    for budget in (2.5, 3, 4, 5):
        rows = errors.loc[budget]
        cells = [f"{rows[name].mean():.4f}" for name in STRATEGIES]
        gaps = (rows["by gain"] - rows[other] for other in STRATEGIES[1:])
        cells += [f"{gap.mean():+.4f} ± {2 * gap.sem():.4f}" for gap in gaps]
        print(f"| {budget} | {' | '.join(cells)} |")
