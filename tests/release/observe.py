"""What a user of a release could rely on, observed in the same way under any version."""

import inspect
import json
import shutil
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from click.testing import CliRunner

import sts_nb
from sts_nb.agreement import Stratifier, split
from sts_nb.calibration import Logits, SliceOracle
from sts_nb.cli import main
from sts_nb.experiments.settings import Settings
from sts_nb.experiments.study import Study

PAIRS = [("a tall pilot finds a map", "a tall pilot sells a map"), ("at night", "a violin")]
QUICK = {"profile": "smoke", "backbone": "backbone", "epochs": 2, "max_items": 100}
MODELS = {
    "cross": {},
    "bi": {"architecture": "bi"},
    "linked": {"loss": "coral"},
    "frozen": {"frozen_layers": "1,2"},
}
COMMANDS = {
    "agreement": "agreement reviews.csv --labels awful,poor,fair,good,superb --json",
    "export": "export generated-sample --out exported --json",
    "score": "score generated-sample predictions.csv --against predictions.csv --json",
    "train": "train generated-sample --out trained --profile smoke --backbone backbone --epochs 1 "
    "-p max_items 100 --json",
    "results": "results hs-brexit --json",
}
_REVIEWS = "reviews.csv --labels awful,poor,fair,good,superb"
_TRAIN = "--profile smoke --backbone backbone --epochs 1 -p max_items 60 -p resamples 100 --json"
LATER_COMMANDS = COMMANDS | {
    "agreement-groups": f"agreement {_REVIEWS} --group a=r1,r2,r3 --group b=r4,r5,r6 --full --json",
    "agreement-by": "agreement parts.csv --labels awful,poor,fair,good,superb --by Part --json",
    "aggregate": f"aggregate {_REVIEWS} --method dawid-skene --out labels.csv --json",
    "aggregate-mace": f"aggregate {_REVIEWS} --method mace --json",
    "judge": f"judge {_REVIEWS} judges.csv --json",
    "compare": "compare kept-a.ipynb kept-b.ipynb --json",
    "train-raters": f"train {_REVIEWS} --out by-rater --loss rater-embeddings {_TRAIN}",
    "train-unordered": f"train {_REVIEWS} --level nominal --out unordered {_TRAIN}",
    "predict": "predict texts.csv --model models/raters --out predicted.csv --json",
}
TEXTS = ["a tall pilot finds a map", "at night"]
LATER_MODELS = {
    "raters": [{}, {"rater": "r5"}, {"stranger": True}],
    "rater-heads": [{}, {"rater": "r5"}],
    "rater-models": [{}, {"rater": "r5"}],
    "unordered": [{}],
    "aligned": [{}],
}
"""Each stored model, and the ways to ask it."""
SAMPLE = sts_nb.load("generated-sample")


def study():
    return Study(Settings.from_parameters(QUICK | {"store": "runs"}), SAMPLE)


def logits(ratings, outputs):
    """Noisy logits that follow the ratings, with an ensemble of three."""
    signal = np.log(ratings.counts + 0.5) if outputs > 1 else ratings.means[:, None] - 2.5
    members = signal + np.sin(np.arange(3 * signal.size)).reshape(3, *signal.shape)
    return Logits(members[0], members)


def calibrated(calibration):
    items = SAMPLE.select(np.arange(4))
    slices = [Stratifier.fit(SAMPLE).slices(items.counts)] * isinstance(calibration, SliceOracle)
    return calibration.predict(logits(items, calibration.outputs), *slices).tolist()


def write_inputs(folder):
    from sts_nb.datasets.sample import write_example_reviews

    write_example_reviews(folder / "reviews.csv", 60)
    test = split(SAMPLE).test
    shares = (test.counts + 1) / 11
    rows = [",".join([item, *map(str, row)]) for item, row in zip(test.ids, shares, strict=True)]
    (folder / "predictions.csv").write_text("\n".join(["item,p0,p1,p2,p3,p4,p5", *rows]))
    reviews = pd.read_csv(folder / "reviews.csv", sep=";")
    parts = reviews.assign(Part=np.where(reviews.index < 180, "early", "late"))
    parts.to_csv(folder / "parts.csv", index=False)
    judges = reviews[reviews["Rater"].isin(["r1", "r6"])].drop(columns="Text")
    judges.assign(Rater="like-" + judges["Rater"]).to_csv(folder / "judges.csv", index=False)
    pd.DataFrame({"text": TEXTS}).to_csv(folder / "texts.csv", index=False)


def answers(name):
    model = sts_nb.Model.load(f"models/{name}")
    items = PAIRS if model.texts_per_item == 2 else TEXTS
    return [model.predict(items, **asked).to_dict("list") for asked in LATER_MODELS[name]]


def all_json_keys(stored, commands):
    with TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(stored, ".", dirs_exist_ok=True)
        write_inputs(Path())
        return {name: json_keys(line) for name, line in commands.items()}


def json_keys(command):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return sorted(set(_paths(json.loads(result.stdout))))


def _paths(value, prefix=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{prefix}{key}"
            yield from _paths(inner, f"{prefix}{key}.")
    elif isinstance(value, list):
        for inner in value:
            yield from _paths(inner, prefix)


def flags():
    return {
        name: sorted(option for one in command.params for option in one.opts if option[0] == "-")
        for name, command in main.commands.items()
    }


def exported(*packages):
    modules = [import_module(f"sts_nb{package}") for package in packages]
    return [f"{module.__name__}:{name}" for module in modules for name in module.__all__]


def names(paths):
    """Each of these names, and each public member of a class, with its arguments if it has any."""
    for path in paths:
        value = find(path)
        is_error = inspect.isclass(value) and issubclass(value, Exception)
        is_called = (inspect.isclass(value) and not is_error) or inspect.isroutine(value)
        yield path, " ".join(arguments(value)) if is_called else None
        for member in dir(value) if inspect.isclass(value) and not is_error else ():
            if not member.startswith("_"):
                inner = getattr(value, member)
                is_method = inspect.isfunction(inner) or inspect.ismethod(inner)
                yield f"{path}.{member}", " ".join(arguments(inner)) if is_method else None


def find(path):
    module, _, names = path.partition(":")
    found = import_module(module)
    for name in names.split("."):
        found = getattr(found, name)
    return found


def arguments(function):
    """Each argument as `name`, with `*` if only a keyword can give it and `=` if it is optional."""
    return [
        "*" * (one.kind >= one.KEYWORD_ONLY)
        + name
        + "=" * (one.default is not one.empty or one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD))
        for name, one in inspect.signature(function).parameters.items()
    ]
