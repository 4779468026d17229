"""The shipped models' pairs a second, and one pair from a cold start."""

import time

from scipy.stats import spearmanr

from benchmarks.measure import cold_seconds, report
from sts_nb import Model, load
from sts_nb.agreement import split
from sts_nb.experiments.backbones import find_backbone

_PEER = """
import sys
from sentence_transformers import CrossEncoder
CrossEncoder(sys.argv[1]).predict([("a", "b")])
"""


def run(device: str) -> None:
    dev, rates = split(load("soft-sts-15")).dev, {}
    for name, step in (("small", 1), ("large", 8)):
        pairs, means, rho, shares = dev.texts[::step], dev.means[::step], {}, {}
        for precision in ("auto", "fp32"):
            model = Model.load(name, device, precision)
            model.predict(pairs[:8])  # The first call sets things up.
            start, found = time.perf_counter(), model.predict(pairs)
            rates[name, precision] = len(pairs) / (time.perf_counter() - start)
            rho[precision] = 100 * spearmanr(found["mean"], means).statistic
            shares[precision] = found.filter(regex=r"^p_?\d").to_numpy()
        moved = abs(shares["auto"] - shares["fp32"]).mean()
        work = f"`{name}` (ρ {rho['auto']:.2f}; a share moves by {moved:.4f} on average)"
        peer = f"Ours in fp32 (ρ {rho['fp32']:.2f})"
        report(work, peer, rates[name, "auto"], rates[name, "fp32"], "pairs/s")
    ours = cold_seconds("-m", "sts_nb", "predict", "--model", "small", "--pair", "a", "b")
    theirs = cold_seconds(
        "-c", _PEER, str(find_backbone("cross-encoder/ms-marco-MiniLM-L6-v2").folder())
    )
    report("`small` on one pair, from a cold start", "CrossEncoder", ours, theirs, "s")
