"""Writes `stored/` with release 7b9d828's own code. It is never written again.

PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/release/make_7b9d828.py tests/release/stored
"""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import observe
import torch
from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

import sts_nb
from sts_nb import calibration as methods
from sts_nb.agreement import split
from sts_nb.experiments.recorded import Record
from sts_nb.experiments.settings import PARAMETERS

RELEASE = Path(sts_nb.__file__).parents[1]
PACKAGES = ("", ".agreement", ".calibration", ".datasets", ".metrics")


def backbone():
    words = sorted({word for item in observe.SAMPLE.texts for word in " ".join(item).split()})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 40}
    layers = {"num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.5}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(vocabulary), num_labels=1, **sizes, **layers)
    BertForSequenceClassification(config).save_pretrained("backbone")
    BertTokenizer({word: i for i, word in enumerate(vocabulary)}).save_pretrained("backbone")


def models():
    for name, parameters in observe.MODELS.items():
        sts_nb.train(observe.SAMPLE, f"models/{name}", **observe.QUICK, **parameters)
        manifest = Path(f"models/{name}/sts_nb.json")
        # A frozen model names its backbone's folder in full, which only this machine has.
        manifest.write_text(manifest.read_text().replace(f"{Path.cwd()}/", ""))
        yield name, sts_nb.Model.load(manifest.parent).predict(observe.PAIRS).to_dict("list")


def calibrations():
    parts = split(observe.SAMPLE)
    Path("calibrations").mkdir()
    for outputs in (1, 6):
        for method in (
            methods.GlobalWidth(),
            methods.PredictedSlices(),
            methods.EnsembleWidth(),
            methods.SmoothWidth(),
            methods.LabelRegression(),
            methods.EmdDecision(methods.GlobalWidth()),
            methods.ConformalIntervals(methods.SmoothWidth(), 0.8),
            methods.SliceOracle.published(outputs),
        ):
            name = f"{type(method).__name__}-{outputs}"
            method.fit(observe.logits(parts.dev, outputs), parts.dev, parts.known)
            methods.save_calibration(method, f"calibrations/{name}.json")
            yield name, observe.calibrated(method)


def run_and_record():
    study = observe.study()
    [run], [logits] = study.runs("soft"), study.logits("soft", "test")
    shutil.rmtree("runs/locks")
    facts = json.loads((RELEASE / "book/results/soft-sts-15/soft/record.json").read_text())
    arrays = {"test": logits.values[None].astype("float32"), "test_ids": study.split.test.ids}
    Record(Path("record")).write(facts, arrays)
    shutil.copy(RELEASE / "book/results/paraphrase/scores.json", "scores.json")
    return {"losses": run.losses, "logits": logits.values.tolist(), "ids": study.split.test.ids}


if __name__ == "__main__":
    stored = Path(sys.argv[1]).resolve()
    stored.mkdir()
    os.chdir(stored)
    backbone()
    notebooks = sorted((RELEASE / "notebooks").glob("*.ipynb"))
    with zipfile.ZipFile("chapters.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for notebook in [*notebooks[:8], notebooks[9]]:
            archive.write(notebook, notebook.name)
    expected = {
        "models": dict(models()),
        "calibrations": dict(calibrations()),
        "run": run_and_record(),
        "names": dict(observe.names(observe.exported(*PACKAGES))),
        "flags": observe.flags(),
        "json_keys": observe.all_json_keys(stored, observe.COMMANDS),
        "notebooks": [notebook.name for notebook in notebooks],
        "parameters": list(PARAMETERS),
    }
    Path("expected.json").write_text(json.dumps(expected, indent=0) + "\n")
