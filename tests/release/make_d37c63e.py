"""Writes `stored-d37c63e/` with that release's own code. It is never written again.

PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/release/make_d37c63e.py tests/release/stored-d37c63e
"""

import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import observe
import pandas as pd

import sts_nb
from sts_nb import calibration as methods
from sts_nb.agreement import split
from sts_nb.datasets import NAMED
from sts_nb.datasets.sample import write_example_reviews
from sts_nb.experiments.settings import PARAMETERS, PROFILES
from sts_nb.publish.book import install
from sts_nb.publish.execution import execute_chapters
from sts_nb.workflows.ship import ship

RELEASE = Path(sts_nb.__file__).parents[1]
NOTEBOOKS = sorted((RELEASE / "notebooks").glob("*.ipynb"))
PACKAGES = ("", ".agreement", ".calibration", ".datasets", ".metrics")
NAMED_IN_THE_REFERENCE = {
    "experiments.systems": "System uncalibrated deployable by_slice controls dev_scores fitted",
    "publish.page": "Table keep",
    "plots": "Picture figure distributions intervals diagram Box Arrow COLOURS",
    "agreement.simulation": "simulated_panel",
    "agreement.allocation": "replay",
    "datasets.download": "PinnedFile fetch",
    "datasets.readers": "read_ratings",
    "arrays": "Floats",
    "recorded": "Recorded.open Recorded.logits Recorded.facts Recorded.uncalibrated "
    "Recorded.calibrated Recorded.for_emd Recorded.by_slice",
}
KEEP = """\
import observe
from sts_nb.calibration import GlobalWidth
from sts_nb.experiments.systems import System
from sts_nb.publish.page import keep

study = observe.study().variant(resamples=100, epochs={outputs})
dev, test = (observe.logits(part, {outputs}) for part in (study.split.dev, study.split.test))
belief = GlobalWidth().fit(dev, study.split.dev, study.split.known)
keep(study, System("Soft", [belief.prediction(test)], study.scorer), outputs={outputs})
"""


def public_names():
    """A class's member counts if the reference or a chapter has its name after a dot or a tick."""
    pages = [*RELEASE.glob("book/reference/*.md"), *RELEASE.glob("notebooks/*.py")]
    used = set(re.findall(r"[.`](\w+)", " ".join(page.read_text() for page in pages)))
    paths = observe.exported(*PACKAGES) + [
        f"sts_nb.{module}:{name}"
        for module, names in NAMED_IN_THE_REFERENCE.items()
        for name in names.split()
    ]
    return {
        path: arguments
        for path, arguments in observe.names(paths)
        if path in paths or path.rpartition(".")[2] in used
    }


def models(scratch):
    reviews = pd.read_csv(write_example_reviews(scratch / "reviews.csv", 60), sep=";")
    reviews["Text"] = [observe.SAMPLE.texts[row // 6][0] for row in reviews.index]
    labels = ("awful", "poor", "fair", "good", "superb")
    quick = observe.QUICK | {"labels": labels, "resamples": 100, "compare_ids": False}
    for name, parameters in {
        "raters": {"loss": "rater-embeddings"},
        "rater-heads": {"loss": "rater-heads"},
        "rater-models": {"loss": "rater-models"},
        "unordered": {"level": "nominal"},
    }.items():
        sts_nb.train(reviews, f"models/{name}", **quick, **parameters, store=scratch / "runs")
    Path("models/aligned").mkdir()
    ship(blueprints_run(), Path("models/aligned"))
    for manifest in Path("models").glob("*/sts_nb.json"):
        # A frozen model names its backbone's folder in full, which only this machine has.
        manifest.write_text(manifest.read_text().replace(f"{Path.cwd()}/", ""))
    return {name: observe.answers(name) for name in observe.LATER_MODELS}


def blueprints_run():
    from sts_nb.experiments.aligned_runs import AlignedRun, Blueprint
    from sts_nb.experiments.store import RunStore
    from sts_nb.models.recipe import Layers, Recipe

    layers = Layers(1, (1, 2), (2,))
    recipe = Recipe("backbone", 1, 1e-3, max_length=40, frozen_layers=layers.all, both_orders=True)
    plan = Blueprint(recipe, layers, ("generated-sample",), most_items=32)
    return AlignedRun(plan, RunStore.open("runs", "cpu"))


def aligned_run():
    run = blueprints_run()
    found = {"logits": run.logits(observe.PAIRS).tolist(), "dev_checks": run.facts["dev_checks"]}
    for made_again in ("runs/locks", *Path("runs").glob("tokens-*")):
        shutil.rmtree(made_again)
    return found


def conformal_sets():
    parts, method = split(observe.SAMPLE), methods.ConformalSets(methods.GlobalWidth(), 0.8)
    method.fit(observe.logits(parts.dev, 6), parts.dev, parts.known)
    Path("calibrations").mkdir()
    methods.save_calibration(method, "calibrations/ConformalSets-6.json")
    return {"ConformalSets-6": observe.calibrated(method)}


def kept_results():
    os.environ["PYTHONPATH"] += f"{os.pathsep}{Path(observe.__file__).parent}"
    metadata = nbformat.read(NOTEBOOKS[0], 4).metadata
    names = [Path("kept-a.ipynb"), Path("kept-b.ipynb")]
    for name, outputs in zip(names, (1, 6), strict=True):
        cell = nbformat.v4.new_code_cell(KEEP.format(outputs=outputs))
        nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=metadata), name)
    execute_chapters(names, Path(), {})
    for name in names:  # Warnings name this machine's folders.
        notebook = nbformat.read(name, 4)
        notebook.cells[0].outputs = [o for o in notebook.cells[0].outputs if "data" in o]
        nbformat.write(notebook, name)
    return sts_nb.compare_report(*names)


def export_and_book(scratch):
    sts_nb.export_splits(observe.SAMPLE, scratch / "exported")
    shutil.copy(scratch / "exported/label_columns.json", ".")
    (scratch / "site").mkdir()
    for page in ("index.html", "stale.html"):
        (scratch / "site" / page).write_text("old")
    install(scratch / "site", Path("book").resolve())


if __name__ == "__main__":
    stored = Path(sys.argv[1]).resolve()
    shutil.copytree(Path(__file__).parent / "stored/backbone", stored / "backbone")
    os.chdir(stored)
    with zipfile.ZipFile("chapters.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for notebook in NOTEBOOKS:
            archive.write(notebook, notebook.name)
    with TemporaryDirectory() as scratch:
        export_and_book(Path(scratch))
        expected = {
            "models": models(Path(scratch)),
            "aligned_run": aligned_run(),
            "calibrations": conformal_sets(),
            "compared": kept_results(),
            "names": public_names(),
            "flags": observe.flags(),
            "json_keys": observe.all_json_keys(stored, observe.LATER_COMMANDS),
            "notebooks": [notebook.name for notebook in NOTEBOOKS],
            "parameters": list(PARAMETERS),
            "profiles": list(PROFILES),
            "datasets": list(NAMED),
        }
    Path("expected.json").write_text(json.dumps(expected, indent=0) + "\n")
