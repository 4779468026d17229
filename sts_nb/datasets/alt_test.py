"""People's and six language models' ratings of the same items, gathered by Calderon et al. (2025).

The people's ratings are from CEBaB (Abraham et al. 2022) and SummEval (Fabbri et al. 2021). The
files hold no texts.
"""

import json

import numpy as np
import pandas as pd

from sts_nb.datasets.download import PinnedFile, fetch
from sts_nb.ratings import Ratings, Scale

MODELS = "-llms"
"""Added to a data set's name, it names the language models' answers."""
_SOURCE = (
    "https://raw.githubusercontent.com/nitaytech/AltTest/"
    "18428b1f4f34ac61c4978bc180263b90111e7337/data"
)
_CHECKSUMS = {
    "cebab-stars": "c8005bb4beebc0f61e30f66ae3ae225bddb691c68645c453a23363004da13dd0",
    "cebab-stars-llms": "63b80b13cddad15f4accbc865332b38276cd4bf978ac0fec0e70cd8c6578a658",
    "cebab-aspects": "fe1e537aadd2c1c81dd79c2defd83e27676f4992bb19f7a015bf2a26b822bea8",
    "cebab-aspects-llms": "439f0bf0e56fc8d25cd2dabcb938c8cffade773d762a3bb658f77296106442e0",
    "summeval": "2e641f502678ea8c7344ed137bca58a12525bfcf69bc068e580b236ce2b17519",
    "summeval-llms": "a6200543db890e4691eca3620ad6f1627fc7a22fee5a0139bc9805e388fb1d90",
}
NAMES = tuple(_CHECKSUMS)


def file(name: str) -> PinnedFile:
    folder = name.removesuffix(MODELS).replace("-", "_")
    path = f"{folder}/{'llm' if name.endswith(MODELS) else 'human'}_annotations.json"
    return PinnedFile(f"alt-test/{path}", _CHECKSUMS[name], f"{_SOURCE}/{path}")


def load(name: str) -> Ratings:
    """One of `NAMES`. The items' column `aspect` is the question that was asked.

    SummEval's items also have the `article` that was summarised and the `system` that did it.
    """
    by_rater = json.loads(fetch(file(name)).read_text(encoding="utf-8"))
    rows = [(rater, *answer) for rater, answers in by_rater.items() for answer in answers.items()]
    rater, given_ids, given = zip(*rows, strict=True)
    if name.startswith("cebab-aspects"):
        scale = Scale.of_words(["Negative", "Positive", "unknown"], "nominal")
    else:
        scale = Scale.of_numbers(range(1, 6))
    item, ids = pd.Index(given_ids).factorize()
    items = pd.DataFrame({"aspect": [one.rpartition("__")[2] for one in ids]}, ids)
    if name.startswith("summeval"):
        items["article"], items["system"], _ = zip(*(one.split("__") for one in ids), strict=True)
    label = np.array([scale.labels.index(str(answer)) for answer in given])
    return Ratings(scale, items, item, label, pd.Categorical(rater, list(by_rater)), name)
