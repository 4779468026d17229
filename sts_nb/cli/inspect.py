"""The command that shows a file, and helps to declare its layout."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from sts_nb.cli.options import json_option, print_json, reading_options

if TYPE_CHECKING:
    from sts_nb.datasets import ReadOptions

_ITEM, _RATER = "Which column names the item?", "Which column names the rater?"
_ONE, _SEVERAL = (
    "Which column holds the ratings?",
    "Which columns hold the {}? (a,b or first..last)",
)
_QUESTIONS = {
    "long": {"item": _ITEM, "rater": _RATER, "rating": _ONE},
    "wide": {"item": _ITEM, "rating": _SEVERAL.format("ratings")},
    "transposed": {"rater": _RATER, "rating": _SEVERAL.format("ratings")},
    "list": {"item": _ITEM, "rating": _ONE},
    "counts": {"item": _ITEM, "rating": _SEVERAL.format("counts")},
    "one-hot": {"item": _ITEM, "rater": _RATER, "rating": _SEVERAL.format("ticks")},
    "batch": {"item": _ITEM, "rater": _RATER, "rating": _SEVERAL.format("ratings")},
    "cross-table": {},
}


@click.command()
@click.argument("file")
@click.option("--full", is_flag=True, help="List every column.")
@click.option(
    "--ask/--no-ask", default=None, help="Ask how it is laid out. Default: in a terminal."
)
@json_option
@reading_options()
def inspect(file: str, full: bool, ask: bool | None, as_json: bool, options: "ReadOptions") -> None:
    """Show a file's columns, and how it would be read.

    Where that would be a guess, it can ask two or three questions, and print the options to keep.
    """
    from sts_nb.cli.screens.terminal import say, show_read
    from sts_nb.workflows.inspect import inspect_file

    report = inspect_file(file, options, full)
    if as_json:
        print_json(report)
        return
    say(f"{report['overview']}\n")
    ask = sys.stdin.isatty() and sys.stdout.isatty() if ask is None else ask
    if ask and (report["refusal"] or (report["read"] or {}).get("basis") == "assumed"):
        options = _asked(options)
        report = inspect_file(file, options)
        if "--level nominal" in (report["refusal"] or ""):
            order = click.prompt("The labels from lowest to highest, or none", default="none")
            scale: Any = {"level": "nominal"} if order == "none" else {"labels": order.split(",")}
            report = inspect_file(file, replace(options, **scale))
    show_read(report)
    if report["refusal"]:
        say(f"It can't be read yet. {report['refusal']}")


def _asked(options: "ReadOptions") -> "ReadOptions":
    layout = options.layout or click.prompt("Which layout?", type=click.Choice(list(_QUESTIONS)))
    answers: dict[str, Any] = {"layout": layout}
    for name, question in _QUESTIONS[layout].items():
        if not getattr(options, name):
            answer = click.prompt(question, default=None if name == "rating" else "none")
            answers[name] = answer if name == "rater" else answer.split(",")
    return replace(options, **answers)
