"""roberta-large, fine-tuned on MD-Agreement and then on ConvAbuse."""

from dataclasses import replace

from sts_nb.experiments.backbones import find_backbone
from sts_nb.experiments.runs import Job
from sts_nb.experiments.settings import PAPER_SEEDS, Settings
from sts_nb.experiments.study import Study
from sts_nb.lewidi.entry import with_even_checks
from sts_nb.lewidi.unseen_raters import validated_on_unseen_raters
from sts_nb.models.recipe import Recipe

RECIPE = Recipe(
    "FacebookAI/roberta-large", learning_rate=2e-5, batch_size=32, max_length=128, clip_norm=1.0
)
FIRST = "md-agreement"  # The other starts from its model.
EPOCHS = {FIRST: 2, "convabuse": 3}
HELD_OUT = 0.2  # Of dev's ratings.


def fine_tuning(dataset: str, holds_raters_out: bool = True) -> Job:
    """This data set's run. Asking for ConvAbuse's trains MD-Agreement's, if that is still to do."""
    study = Study(Settings.from_parameters({"dataset": dataset}))
    recipe = replace(RECIPE, epochs=EPOCHS[dataset])
    if dataset != FIRST:
        recipe = replace(recipe, backbone=str(study.store.model_folder(fine_tuning(FIRST))))
    split = validated_on_unseen_raters(study.split, HELD_OUT) if holds_raters_out else study.split
    recipe = with_even_checks(recipe, len(split.train))
    return Job("soft-ce", find_backbone(recipe.backbone), recipe, PAPER_SEEDS[0], split)
