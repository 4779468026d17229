"""What a record says of how it was made."""

from collections.abc import Sequence
from typing import Any

from sts_nb.experiments.runs import Job
from sts_nb.experiments.store import RunStore

Made = tuple[dict[str, Any], dict[str, Any]]
"""A record's facts, and its arrays."""


def training_facts(store: RunStore, jobs: Sequence[Job]) -> dict[str, Any]:
    """What a record says of one recipe's finished runs. A head's time includes its encoding."""
    first, runs = jobs[0], [store.run(job) for job in jobs]
    encoding = store.states(first).seconds(first.split.known.texts) if first.is_frozen else 0
    return {
        "objective": first.objective,
        "backbone": first.backbone.name,
        "revision": first.backbone.revision,
        "recipe": first.recipe.settings_for(first.objective),
        "seeds": [job.seed for job in jobs],
        "training_seconds": [round(encoding + run.seconds) for run in runs],
        "hardware": runs[0].record["hardware"],
        "versions": runs[0].record["versions"],
    }


def starting_from(name: str, facts: dict[str, Any]) -> dict[str, Any]:
    """A folder in the run store would mean nothing on another machine."""
    return facts | {"backbone": name, "recipe": facts["recipe"] | {"backbone": name}}
