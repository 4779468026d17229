"""A trained and calibrated model in a folder, and its predictions for new text."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from sts_nb.arrays import Bools, Floats, Ints
from sts_nb.calibration import (
    Calibrator,
    ConformalIntervals,
    ConformalSets,
    Logits,
    load_calibration,
    save_calibration,
)
from sts_nb.datasets.predictions import label_columns, prediction_table
from sts_nb.errors import StsNbError, suggest
from sts_nb.experiments.backbones import find_backbone
from sts_nb.experiments.states import StateCache
from sts_nb.files import files_in, read_document, sha256_of, write_document
from sts_nb.models.recipe import Recipe
from sts_nb.models.roster import Roster
from sts_nb.ratings import Scale, Texts
from sts_nb.sources import SHIPPED

if TYPE_CHECKING:
    from sts_nb.models.network import Network

MODEL_FORMAT = 3  # 2 added the raters, and 3 the alignment head. A model gets the least it needs.
NAMED_MODELS = ("large", "small", "original")
"""Those that ship with sts-nb. The first is the default."""
MANIFEST = "sts_nb.json"
_CALIBRATION = "calibration.json"
_SUFFIXES = {"panel": ".json", "rater": "-rater.json", "stranger": "-stranger.json"}
_RATERS_SUGGESTED = 20
_NETWORK = ("backbone", "architecture", "max_length", "frozen_layers", "both_orders", "prompt")


def _find(folder: str | Path | None) -> Path:
    if folder is None:
        return SHIPPED / NAMED_MODELS[0]
    if (Path(folder) / MANIFEST).is_file():
        return Path(folder)
    if folder in NAMED_MODELS:
        return SHIPPED / folder
    raise StsNbError(
        f"{folder} has no {MANIFEST}. Name a folder that `sts-nb train` wrote, or a shipped model: "
        f"{', '.join(NAMED_MODELS)}."
    )


class Calibration(NamedTuple):
    belief: Calibrator
    intervals: ConformalIntervals | None
    sets: ConformalSets | None = None

    def inside(self, logits: Logits) -> Bools:
        """Items × labels: those in each interval or set. A model with neither rules none out."""
        if self.intervals:
            return self.intervals.inside(logits)
        shares = self.belief.predict(logits)
        # The sets' own belief saw half of dev. No label is left out for one that is less likely.
        least = np.where(self.sets.predict(logits) if self.sets else True, shares, 1).min(axis=1)
        return np.asarray(shares >= least[:, None])


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts how people would rate new text. `train` makes one, and `Model.load` opens it."""

    _network: "Network"
    _recipe: Recipe
    _calibrations: Mapping[str, Calibration]
    texts_per_item: int
    lower_case: bool
    _roster: Roster | None = None

    @classmethod
    def load(cls, folder: str | Path | None = None, device: str = "auto") -> Self:
        """Open a model's folder. Every file is checked first, and none is unpickled or run.

        In place of a folder, name a shipped model of English sentence similarity: `large` (the
        default), `small` or `original`. A model of your own in a folder of that name comes first.
        """
        home = _find(folder)
        manifest = read_document(home / MANIFEST, "model", MODEL_FORMAT)
        checksums, texts = manifest.get("files"), manifest.get("texts_per_item")
        if not isinstance(checksums, dict) or _CALIBRATION not in checksums or texts not in (1, 2):
            raise StsNbError(f"{home / MANIFEST} is damaged. Restore the folder, or train again.")
        present = files_in(home)
        for name, checksum in checksums.items():
            if name not in present or sha256_of(home / name) != checksum:
                raise StsNbError(
                    f"The model in {home} is damaged: {name} is missing or has changed. Restore "
                    "the folder, or train again."
                )
        lower = bool(manifest.get("lower_case"))
        stored = {
            name: load_calibration(home / name)
            for name in checksums
            if name.startswith(("calibration", "intervals", "sets"))
        }
        try:
            recipe, revision = Recipe(**manifest["network"]), manifest["training"]["revision"]
            roster = Roster.from_json(manifest["raters"]) if manifest["version"] == 2 else None
            calibrations = {
                whom: Calibration(
                    stored[f"calibration{end}"],
                    stored.get(f"intervals{end}"),
                    stored.get(f"sets{end}"),
                )
                for whom, end in _SUFFIXES.items()
                if roster or whom == "panel"
            }
        except (AttributeError, KeyError, TypeError, ValueError):
            raise StsNbError(f"{home / MANIFEST} is damaged. Restore it, or train again.") from None

        from sts_nb.models.assembly import load_network
        from sts_nb.models.devices import pick_device

        states = None
        if recipe.frozen_layers:
            backbone = find_backbone(recipe.backbone)
            if backbone.revision != revision:
                raise StsNbError(
                    f"The backbone in {recipe.backbone} has changed since the model in {home} was "
                    "trained on it. Restore it, or train again."
                )
            states = StateCache(None, backbone, recipe, device)
        network = load_network(home, states, recipe, pick_device(device))
        if roster and network.outputs != len(roster) * len(calibrations["panel"].belief.scale):
            raise StsNbError(f"{home / MANIFEST} is damaged. Restore it, or train again.")
        return cls(network, recipe, calibrations, texts, lower, roster)

    def __repr__(self) -> str:
        reads = ("one text", "a pair of texts")[self.texts_per_item - 1]
        kind = ("frozen " if self._recipe.frozen_layers else "") + self._recipe.architecture
        labels = shorten(", ".join(self.scale.labels), 60, placeholder=" …")
        answers = f"{len(self.scale)} labels ({labels})"
        raters = f", for {len(self.raters):,} raters" * bool(self.raters)
        return f"<Model: a {kind}-encoder from {reads} to {answers}{raters}>"

    @property
    def scale(self) -> Scale:
        return self._calibrations["panel"].belief.scale

    @property
    def raters(self) -> list[str]:
        """The raters that it can predict for by name. Only a rater-aware model has any."""
        return list(self._roster.names) if self._roster else []

    @property
    def label_columns(self) -> dict[str, str]:
        """The label that each of `p0`, `p1` and so on stands for."""
        return label_columns(self.scale)

    @property
    def columns(self) -> list[str]:
        """The columns that `predict` gives."""
        summary = ["mean", "spread", "low", "high"] if self._calibrations["panel"].intervals else []
        summary += ["label_set", "set_size"] if self._calibrations["panel"].sets else []
        return [*self.label_columns, "label", "contested", *summary]

    def predict(
        self,
        items: Iterable[str | Sequence[str]],
        *,
        rater: str | Iterable[str] | None = None,
        stranger: bool = False,
    ) -> pd.DataFrame:
        """A row for each text, or each pair of texts. It warns if it has to cut any.

        `p0`, `p1` and so on are the shares of raters expected to give each of `label_columns`, and
        `label` is the likeliest. `contested` is the chance that two raters would give different
        labels. Where labels are ordered, `mean` and `spread` (the standard deviation) are in
        the scale's units, and `low` to `high` is the conformal interval for one new rating.
        Otherwise `label_set` is the conformal set, which is the `set_size` likeliest labels.

        Args:
            items: Texts, or pairs of texts.
            rater: For a rater-aware model, one of its `raters` in place of the whole panel. Or a
                name for each item, where any that it doesn't know is a stranger.
            stranger: For a rater-aware model, someone who wasn't among its raters.
        """
        texts = self._as_texts(items)
        table = self._predict(texts, rater, stranger)
        if cut := self.count_cut(texts):
            warnings.warn(self._cut_warning(cut, len(texts)), stacklevel=2)
        return table

    def _cut_warning(self, cut: int, items: int) -> str:
        limit = self._network.encoder.tokenizer.model_max_length
        return (
            f"Items longer than the {limit} tokens that the model reads, and cut off: {cut:,} of "
            f"{items:,}. To read more, train with a higher max_length."
        )

    def _predict(
        self, texts: Texts, rater: str | Iterable[str] | None, stranger: bool
    ) -> pd.DataFrame:
        slots = self._slots(len(texts), rater, stranger)
        if not texts:
            return pd.DataFrame(columns=self.columns)
        logits, roster = self._network.predict(self._network.prepare(texts)), self._roster
        if roster is None or slots is None:
            table = self._table("panel", roster.whole_panel(logits) if roster else logits)
        else:
            logits = roster.by_slot(logits)[np.arange(len(texts)), slots]
            table = self._table("rater", logits)
            table.loc[slots == 0] = self._table("stranger", logits)
        table.attrs["label_columns"] = self.label_columns
        return table

    def _slots(self, items: int, rater: str | Iterable[str] | None, stranger: bool) -> Ints | None:
        if rater is None and not stranger:
            return None
        if self._roster is None:
            raise StsNbError(
                "This model doesn't tell raters apart, so its one answer serves for anyone. For "
                "one that does, train with --loss rater-embeddings."
            )
        if rater is None:
            return np.zeros(items, dtype=np.int64)
        if stranger:
            raise StsNbError("Predict for a named rater or for a stranger, and not for both.")
        if isinstance(rater, str) or not isinstance(rater, Iterable):
            if str(rater) not in (names := self.raters):
                hint = suggest(str(rater), names) if len(names) <= _RATERS_SUGGESTED else ""
                raise StsNbError(
                    f"The model has no rater {rater!r}: they gave too few train ratings, or none. "
                    f"Predict for a stranger, or name one of its {len(names):,}. {hint}".strip()
                )
            rater = [rater] * items
        if len(slots := self._roster.slots_of(list(rater))) != items:
            raise StsNbError(f"There are {items:,} items and {len(slots):,} raters. Give one each.")
        return slots

    def _table(self, whom: str, values: Floats) -> pd.DataFrame:
        calibration, logits = self._calibrations[whom], Logits(values)
        inside = calibration.inside(logits) if calibration.intervals or calibration.sets else None
        return prediction_table(self.scale, calibration.belief.predict(logits), inside)

    def count_cut(self, items: Iterable[str | Sequence[str]]) -> int:
        """How many of these items are longer than the model reads."""
        texts = self._as_texts(items)
        passes = self._recipe.passes(texts) if texts else []
        return int(np.any([self._network.encoder.is_cut(one) for one in passes], axis=0).sum())

    def _as_texts(self, items: Iterable[str | Sequence[str]]) -> list[tuple[str, ...]]:
        texts = [(item,) if isinstance(item, str) else tuple(item) for item in items]
        is_text = all(isinstance(text, str) for item in texts for text in item)
        if isinstance(items, str) or not is_text or {len(t) for t in texts} - {self.texts_per_item}:
            wanted = '["a text"]' if self.texts_per_item == 1 else '[("a text", "another")]'
            raise StsNbError(
                f"This model reads {('one text', 'a pair of texts')[self.texts_per_item - 1]} an "
                f"item. Pass a list such as {wanted}."
            )
        return [tuple(map(str.lower, item)) for item in texts] if self.lower_case else texts

    def _write(self, folder: Path, facts: dict[str, Any]) -> None:
        """Fill an empty folder. The manifest comes last, and holds the other files' checksums."""
        self._network.save(folder, portable=True)
        for whom, parts in self._calibrations.items():
            for stem, part in zip(("calibration", "intervals", "sets"), parts, strict=True):
                if part:
                    save_calibration(part, folder / f"{stem}{_SUFFIXES[whom]}")
        network = [*_NETWORK, *["decoder_reads_text"] * self._recipe.decoder_reads_text]
        manifest = {
            "texts_per_item": self.texts_per_item,
            "lower_case": self.lower_case,
            "scale": {name: getattr(self.scale, name) for name in ("labels", "values", "level")},
            "network": {name: getattr(self._recipe, name) for name in network},
            "files": {name: sha256_of(folder / name) for name in sorted(files_in(folder))},
            "training": facts,
        }
        if self._roster:
            manifest["raters"] = self._roster.to_json()
        version = 2 if self._roster else 3 if (folder / "alignment.safetensors").exists() else 1
        write_document(folder / MANIFEST, "model", version, manifest)
