"""Records of models that answer on more than one data set: the shipped ones, and their rivals.

Each is calibrated on its own data set's dev part, so what is recorded is the logarithm of its
belief, stretched to the scale of the data set in hand.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sts_nb.arrays import Floats
from sts_nb.calibration import Calibrator, LabelRegression, Logits, load_calibration
from sts_nb.datasets import soft_sts_15, sts3k
from sts_nb.datasets.minimal_pairs import load_suite
from sts_nb.experiments.aligned_runs import AlignedRun, Blueprint
from sts_nb.experiments.backbones import find_backbone
from sts_nb.experiments.pooled_pairs import lowered, rescaled
from sts_nb.experiments.settings import PROFILES
from sts_nb.experiments.states import StateCache
from sts_nb.experiments.store import RunStore
from sts_nb.experiments.study import Study
from sts_nb.files import read_document
from sts_nb.ratings import Texts
from sts_nb.recorded.kinds import Entry
from sts_nb.sources import SHIPPED, sources

SUITE_LABELS = 6


@dataclass(frozen=True)
class Similarity(Entry):
    """An alignment head's run. With no blueprint it is the shipped `original`, as it is stored."""

    blueprint: Blueprint | None = None

    def made(self, study: Study) -> tuple[dict[str, Any], dict[str, Any]]:
        """Its facts and its arrays. On STS3k, those include its beliefs about the suite."""
        logits: Callable[[Texts], Floats]
        if self.blueprint:
            run = AlignedRun(self.blueprint, study.store)
            facts, logits, belief = run.facts, run.logits, calibration_of(run)
        else:
            facts, logits, belief = _original(study.store)

        def recorded(texts: Texts, labels: int) -> Any:
            shares = rescaled(belief.predict(Logits(logits(texts))), labels)
            return np.log(shares)[None].astype(np.float32)

        labels = len(study.ratings.scale)
        parts = (
            ("dev", "test") if self.blueprint else ("test",)
        )  # Nothing is chosen for `original`.
        arrays = {part: recorded(study.split[part].texts, labels) for part in parts}
        if study.ratings.name == sts3k.NAME:
            suite = load_suite()
            pairs = list(zip(suite["text_a"], suite["text_b"], strict=True))
            arrays["suite"] = recorded(pairs, SUITE_LABELS)
        saw = study.is_soft_sts and self.blueprint and self.blueprint.saw_sts_benchmark
        return facts | {"saw_test_pairs": bool(saw)}, arrays


def suite_ratings(recorded: Floats) -> Floats:
    """From a record's `suite`, the mean rating of each pair, from 0 to 5."""
    return np.asarray(np.exp(recorded[0]) @ np.arange(SUITE_LABELS))


def calibration_of(run: AlignedRun) -> Calibrator:
    home = run.splits[run.blueprint.datasets[0]]
    return LabelRegression().fit(Logits(run.logits(home.dev.texts)), home.dev, home.known)


def _original(store: RunStore) -> tuple[dict[str, Any], Callable[[Texts], Floats], Calibrator]:
    from sts_nb.models.frozen import FrozenHead
    from sts_nb.models.head import Head

    folder, recipe = SHIPPED / "original", PROFILES["frozen"].recipe
    record = sources() / "book" / "results" / soft_sts_15.NAME / "frozen" / "record.json"
    facts = read_document(record, "record", 1)
    backbone = find_backbone(f"{facts['backbone']}@{facts['revision']}")
    network = FrozenHead(Head.load(folder), StateCache(store.root, backbone, recipe, store.device))
    return (
        {name: fact for name, fact in facts.items() if name not in ("format", "version")},
        lambda texts: network.predict(network.prepare(lowered(texts))),
        load_calibration(folder / "calibration.json"),
    )
