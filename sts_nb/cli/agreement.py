"""The command that reports how well raters agree."""

from typing import TYPE_CHECKING

import click

import sts_nb
from sts_nb.cli.options import by_option, json_option, print_json, reading_options
from sts_nb.errors import StsNbError

if TYPE_CHECKING:
    from sts_nb.datasets import ReadOptions


@click.command()
@click.argument("dataset")
@by_option
@click.option(
    "--group",
    "named_groups",
    metavar="NAME=A,B",
    multiple=True,
    help="A group of raters to compare with the others, by ids or patterns. May be repeated.",
)
@click.option(
    "--weights",
    metavar="KIND",
    default="quadratic",
    help="Of κ on ordered labels: quadratic (default) or linear.",
)
@click.option("--full", is_flag=True, help="Show every table in full.")
@click.option("--out", metavar="FILE", help="Write a row an item: .csv, .tsv, .jsonl or .xlsx.")
@json_option
@reading_options()
def agreement(
    dataset: str,
    by: str | None,
    named_groups: tuple[str, ...],
    weights: str,
    full: bool,
    out: str | None,
    as_json: bool,
    options: "ReadOptions",
) -> None:
    """Report how well raters agree, which raters to look at, and which items.

    DATASET is a name such as soft-sts-15, or a file of ratings.
    """
    groups: dict[str, list[str]] = {}
    for named in named_groups:
        name, _, members = named.partition("=")
        if not name or not members:
            raise StsNbError(f"--group takes a name and raters, as in staff=r1,r2, not {named!r}.")
        groups.setdefault(name, []).extend(member.strip() for member in members.split(","))
    if by and not (full or as_json or out or groups):
        from sts_nb.workflows.agreement import overview

        report = overview(dataset, options, by, weights)
    else:
        report = sts_nb.agreement_report(
            dataset, options, out=out, by=by, groups=groups, weights=weights
        )
    if as_json:
        print_json(report)
        return
    from sts_nb.cli.screens.agreement import show_agreement, show_side_by_side

    (show_agreement if by is None else show_side_by_side)(report, full)
