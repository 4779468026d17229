"""The commands that follow a pilot: a report to send, and a plan for the main study."""

from typing import Any

import click

import sts_nb
from sts_nb.cli.options import (
    by_option,
    json_option,
    own_options,
    print_json,
    reading_options,
    scores_options,
)


@click.command()
@click.argument("data", metavar="DATASET")
@click.argument("scores", required=False)
@click.option(
    "--out",
    metavar="FILE",
    default="report.html",
    help="A page to send (report.html, by default), or with .ipynb the notebook to edit.",
)
@click.option("--system", metavar="COLUMN", help="Rank the systems that this column names.")
@click.option("--source", metavar="COLUMN", help="What the systems share, such as the article.")
@scores_options
@by_option
@json_option
@reading_options()
def report(pairs: tuple[tuple[str, str], ...], as_json: bool, **asked: Any) -> None:
    """Write a report that can be sent: one page, which opens offline.

    It covers every question of DATASET, a file of ratings or a data set's name. SCORES is a file
    of a model's answers, and adds what judge and calibrate find.
    """
    from sts_nb.cli.screens.terminal import say

    written = sts_nb.write_report(**asked, scores_options=own_options("--scores-option", pairs))
    if as_json:
        print_json({"out": str(written)})
    else:
        say(f"Wrote {written}. Check what it says was read before you send it.")


@click.command()
@click.argument("data", metavar="DATASET")
@click.option(
    "--width",
    type=float,
    metavar="W",
    default=0.1,
    help="The wanted width of α's 95% interval, from end to end (default 0.1).",
)
@click.option(
    "--above",
    type=float,
    metavar="A",
    default=0.667,
    help="A threshold that α should be shown to clear (default 0.667).",
)
@click.option(
    "--reliability",
    type=float,
    metavar="R",
    default=0.8,
    help="The wanted reliability of the final label (default 0.8).",
)
@click.option("--picture", metavar="FILE", help="Draw the trade: .png, .svg or .pdf.")
@by_option
@json_option
@reading_options()
def plan(as_json: bool, **asked: Any) -> None:
    """Say how many items and raters the main study needs.

    DATASET is the pilot: a file of ratings, or a data set's name.
    """
    from sts_nb.cli.screens.terminal import show_each
    from sts_nb.cli.screens.trust import show_plan

    found = sts_nb.plan(**asked).report()
    print_json(found) if as_json else show_each(found, show_plan)
