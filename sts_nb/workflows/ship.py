"""`python -m sts_nb.workflows.ship NAME...` remakes shipped models' folders from their runs."""

from dataclasses import replace
from pathlib import Path

import click

from sts_nb.calibration import ConformalIntervals, LabelRegression, Logits
from sts_nb.calibration.conformal import coverage
from sts_nb.errors import StsNbError
from sts_nb.experiments.aligned_runs import AlignedRun
from sts_nb.experiments.store import RunStore
from sts_nb.files import atomic_file, atomic_folder
from sts_nb.recorded.catalogue import BLUEPRINTS
from sts_nb.recorded.similarity import calibration_of
from sts_nb.sources import SHIPPED
from sts_nb.workflows.common import plain
from sts_nb.workflows.fitted import NAMED_MODELS, Calibration, Fitted
from sts_nb.workflows.shipped_card import shipped_card


def ship(run: AlignedRun, folder: Path) -> None:
    """Fill an empty folder with a run's weights, its calibration and its intervals."""
    plan = run.blueprint
    home = run.splits[plan.datasets[0]]
    dev, test = (Logits(run.logits(part.texts)) for part in (home.dev, home.test))
    intervals = ConformalIntervals(LabelRegression()).fit(dev, home.dev, home.known)
    held = coverage(intervals.predict(test), home.test.distributions).mean()
    recipe = replace(plan.recipe, backbone=run.backbone.address)
    model = Fitted(
        run.network, recipe, {"panel": Calibration(calibration_of(run), intervals)}, 2, True
    )
    promise = {"level": intervals.level, "test_coverage": held, "exact": False}
    model.write(folder, plain(run.facts | {"interval": promise}))


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(NAMED_MODELS))
def main(names: tuple[str, ...]) -> None:
    """Remake these models. Their cards are written from the records, so record those first."""
    try:
        for name in names:
            if name in BLUEPRINTS:  # Of `original`, only the card is remade.
                with atomic_folder(SHIPPED / name) as draft:
                    ship(AlignedRun(BLUEPRINTS[name], RunStore.open()), draft)
            with atomic_file(SHIPPED / name / "README.md") as card:
                card.write_text(shipped_card(name), encoding="utf-8")
    except StsNbError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
