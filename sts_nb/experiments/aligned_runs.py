"""Training an alignment head on one data set or several, through the run store."""

import shutil
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import softmax

from sts_nb import datasets
from sts_nb.agreement import Split, split
from sts_nb.arrays import Floats
from sts_nb.datasets.overlap import contained_in
from sts_nb.experiments.backbones import Backbone, find_backbone
from sts_nb.experiments.pooled_pairs import generated_pairs, lowered, pooled
from sts_nb.experiments.settings import PAPER_SEEDS
from sts_nb.experiments.store import RunStore
from sts_nb.experiments.token_states import TokenCache
from sts_nb.files import atomic_folder, fingerprint, read_document, write_document
from sts_nb.models.recipe import TRAINER_VERSION, Layers, Recipe
from sts_nb.ratings import Ratings, Texts
from sts_nb.sources import SHIPPED

if TYPE_CHECKING:
    from sts_nb.models.aligned import Aligned
    from sts_nb.models.encoder import Encoder

_FORMAT = 1
_TEACHERS_SHARE = 0.5


@dataclass(frozen=True)
class Blueprint:
    """What to train, with soft cross-entropy. It predicts on the first data set's scale.

    Attributes:
        recipe: Its `frozen_layers` are those to cache. `both_orders` applies once it is trained.
        layers: What the head reads.
        datasets: Their train parts are learned, and their dev parts pick the checkpoint.
        generated: How many generated minimal pairs join them.
        most_items: The most train items to draw from the first data set.
        teacher: A model whose beliefs are mixed, half and half, into the targets of the pairs that
            both learn from.
        anchor: A shipped model with a plain head, whose answers are mixed with this head's.
    """

    recipe: Recipe
    layers: Layers
    datasets: tuple[str, ...]
    generated: int = 0
    most_items: int | None = None
    teacher: "Blueprint | None" = None
    anchor: str | None = None
    seed: int = PAPER_SEEDS[0]

    @property
    def inputs(self) -> dict[str, Any]:
        """What names its run. `clip_norm` is newer than stored runs, so it counts only if set."""
        return asdict(
            self, dict_factory=lambda pairs: dict(p for p in pairs if p != ("clip_norm", 0))
        )

    @property
    def saw_sts_benchmark(self) -> bool:
        """What a teacher saw counts too."""
        inherited = self.teacher is not None and self.teacher.saw_sts_benchmark
        return inherited or find_backbone(self.recipe.backbone).saw_sts_benchmark


@dataclass(eq=False)
class AlignedRun:
    """A blueprint's run, which is trained or resumed when it is first needed."""

    blueprint: Blueprint
    store: RunStore

    @cached_property
    def splits(self) -> dict[str, Split]:
        return {name: split(datasets.load(name)) for name in self.blueprint.datasets}

    @cached_property
    def backbone(self) -> Backbone:
        return find_backbone(self.blueprint.recipe.backbone)

    @cached_property
    def folder(self) -> Path:
        """The kept weights, and `run.json`."""
        inputs = [TRAINER_VERSION, self.blueprint.inputs, self.backbone.revision]
        name = f"aligned-{fingerprint([*inputs, self._train.texts, self._train.counts.tolist()])}"
        with self.store._locked(name):
            if not (self.store.root / name / "model").exists():
                self._fit(self.store.root / name)
        return self.store.root / name / "model"

    @property
    def facts(self) -> dict[str, Any]:
        return dict(read_document(self.folder / "run.json", "aligned-run", _FORMAT)["facts"])

    @cached_property
    def network(self) -> "Aligned":
        """As it was stored, so that what is recorded is what ships."""
        from sts_nb.models.aligned import Aligned

        both_orders = self.blueprint.recipe.both_orders
        return Aligned.load(self.folder, self._load_encoder(), self._cache, both_orders)

    def logits(self, texts: Texts) -> Floats:
        items = self.network.prepare(lowered(texts))
        self._cache.fill(self.network.encoder, [one for item in items for one in item])
        return self.network.predict(items)

    @cached_property
    def _train(self) -> Ratings:
        plan = self.blueprint
        first, *others = (one.train for one in self.splits.values())
        drawn = first.select(np.random.default_rng(0).permutation(len(first))[: plan.most_items])
        sources = [(one.texts, one.distributions) for one in (drawn, *others)]
        labels = len(first.scale)
        if plan.generated:
            sources.append(generated_pairs(plan.generated, labels))
        return pooled(sources, labels)

    def teach(self, train: Ratings) -> Ratings:
        """A student's train data, with this model's beliefs mixed in."""
        from sts_nb.models.aligned import orders_of

        known, shares = contained_in(train.texts, self._train.texts), train.distributions
        items = orders_of(self.network.encoder, train.select(known).texts)  # One order is cached.
        self._cache.fill(self.network.encoder, [one for [one] in items])
        taught = softmax(self.network.predict(items), axis=1)
        shares[known] += _TEACHERS_SHARE * (taught - shares[known])
        return pooled([(train.texts, shares)], len(train.scale))

    @cached_property
    def _cache(self) -> TokenCache:
        layers = self.blueprint.recipe.frozen_layers
        return TokenCache(self.store.root, self.backbone.revision, layers)

    def _load_encoder(self) -> "Encoder":
        from sts_nb.models.devices import pick_device
        from sts_nb.models.encoder import Encoder

        device = pick_device(self.store.device)
        return Encoder.load(self.backbone.folder(), device, self.blueprint.recipe.max_length, 1)

    def _fit(self, home: Path) -> None:
        from sts_nb.models.aligned import Aligned, orders_of
        from sts_nb.models.devices import describe
        from sts_nb.models.head import Head
        from sts_nb.models.losses import soft_cross_entropy
        from sts_nb.models.objectives import Objective
        from sts_nb.models.processes import Processes
        from sts_nb.models.training import Trainer

        plan, train, processes = self.blueprint, self._train, Processes(self.store.device)
        labels, encoder = len(train.scale), self._load_encoder()
        dev = pooled(
            [(one.dev.texts, one.dev.distributions) for one in self.splits.values()], labels
        )
        if plan.teacher:
            train = AlignedRun(plan.teacher, self.store).teach(train)
        items = [one for [one] in orders_of(encoder, [*train.texts, *dev.texts])]
        self._cache.fill(encoder, items)

        def start() -> Aligned:
            network = Aligned.start(encoder, plan.layers, train.texts, labels, self._cache)
            if plan.anchor:
                network.model.anchor_to(Head.load(SHIPPED / plan.anchor))
                network.model.to(processes.device)
            return network

        trainer = Trainer(Objective(labels, soft_cross_entropy), plan.recipe, plan.seed, processes)
        network, history = trainer.fit(start, train, dev, home / "checkpoints")
        facts = {
            "objective": "soft-ce",
            "backbone": self.backbone.name,
            "revision": self.backbone.revision,
            "blueprint": plan.inputs,
            "seeds": [plan.seed],
            "dev_checks": history.checks,
            "training_seconds": [round(self._cache.seconds(items) + history.seconds)],
            "hardware": describe(processes.device),
            "versions": {name: version(name) for name in ("sts-nb", "torch", "transformers")},
        }
        with atomic_folder(home / "model") as draft:
            network.save(draft)
            write_document(draft / "run.json", "aligned-run", _FORMAT, {"facts": facts})
        shutil.rmtree(home / "checkpoints", ignore_errors=True)
