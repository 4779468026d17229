"""Learning from annotator disagreement: the tested helpers behind the book."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING

from sts_nb.errors import StsNbError

if TYPE_CHECKING:
    from sts_nb.datasets import ReadOptions, load
    from sts_nb.experiments.study import Study
    from sts_nb.publish.book import build_book
    from sts_nb.publish.comparison import compare
    from sts_nb.ratings import Ratings, Scale
    from sts_nb.workflows.aggregate import Aggregation, aggregate
    from sts_nb.workflows.agreement import agreement_report
    from sts_nb.workflows.compare import compare_report
    from sts_nb.workflows.export import export_splits
    from sts_nb.workflows.judge import Judgement, judge
    from sts_nb.workflows.model import Model
    from sts_nb.workflows.predict import predict_file
    from sts_nb.workflows.results import recorded_results
    from sts_nb.workflows.score import score_report
    from sts_nb.workflows.train import train

# In a notebook, Hugging Face's libraries have tqdm look for widgets, and it warns if there are
# none. We want none: a widget on a page would load scripts from another host.
warnings.filterwarnings("ignore", "IProgress not found")

__all__ = [
    "Aggregation",
    "Judgement",
    "Model",
    "Ratings",
    "ReadOptions",
    "Scale",
    "StsNbError",
    "Study",
    "aggregate",
    "agreement_report",
    "build_book",
    "compare",
    "compare_report",
    "export_splits",
    "judge",
    "load",
    "predict_file",
    "recorded_results",
    "score_report",
    "train",
]

# Each loads on first use, so that `sts-nb --help` doesn't wait for pandas.
_HOMES = {
    "Aggregation": "workflows.aggregate",
    "Judgement": "workflows.judge",
    "Model": "workflows.model",
    "Ratings": "ratings",
    "ReadOptions": "datasets",
    "Scale": "ratings",
    "Study": "experiments.study",
    "aggregate": "workflows.aggregate",
    "agreement_report": "workflows.agreement",
    "build_book": "publish.book",
    "compare": "publish.comparison",
    "compare_report": "workflows.compare",
    "export_splits": "workflows.export",
    "judge": "workflows.judge",
    "load": "datasets",
    "predict_file": "workflows.predict",
    "recorded_results": "workflows.results",
    "score_report": "workflows.score",
    "train": "workflows.train",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
