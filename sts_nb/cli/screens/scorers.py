"""What `calibrate` and `rank` print."""

from sts_nb.cli.screens.terminal import number, say, show_each, show_notes, show_read, show_table
from sts_nb.formatting import listed
from sts_nb.workflows.common import Report

_ITEMS_SHOWN = 10


def show_calibrations(report: Report) -> None:
    show_each(report, _show_calibration)
    say(f"\nWrote {report['out']}." if report["out"] else "\n--out FILE writes every item's row.")
    if report["save"]:
        say(f"Saved. For later scores: sts-nb calibrate {report['save']} SCORES --out FILE")


def _show_calibration(report: Report) -> None:
    show_read(report)
    say(
        f"{report['items']:,} items scored by {listed(report['scorers'], 6)}, and "
        f"{report['rated_items']:,} of them rated. Calibrator: {report['method'].lower()}."
    )
    say(", ".join(f"{column} is {label}" for column, label in report["label_columns"].items()))
    if report["scores"]:
        rows = ([r["system"], number(r["score"]), _span(r, ".3f")] for r in report["scores"])
        title = "On rated items that the fit didn't see. Lower is better"
        show_table(title, ["", report["metric"], "95% interval"], rows)
    if doubtful := report["worth_rating"][:_ITEMS_SHOWN]:
        rows = (
            [
                r["item"],
                r["label"],
                r.get("label_set") or f"{r['low']} to {r['high']}",
                number(r["contested"], ".2f"),
            ]
            for r in doubtful
        )
        header = ["Item", "Likeliest", f"{report['coverage']:.0%} of raters", "Contested"]
        show_table("Where a person's time is best spent", header, rows)
    show_notes(report)


def show_ranking(report: Report) -> None:
    show_read(report)
    say(report["verdict"], "bold")
    model = report["model"]
    header = ["System", "Mean", "95% interval", "Rank", "Rated"]
    rows = (
        [r["system"], number(r["mean"], ".2f"), _span(r), _ranks(r), f"{r['rated_items']:,}"]
        + ([r["model_rank"], number(r["bias"], "+.2f")] if model else [])
        for r in report["systems"]
    )
    show_table("Systems", header + ["Model's rank", "Its bias"] * bool(model), rows)
    leader = report["systems"][0]["system"]
    rows = (
        [
            r["second"],
            number(r["gap"], ".2f"),
            _span(r),
            number(r["p"]),
            ("No", "Yes")[r["is_clear"]],
        ]
        for r in report["pairs"]
        if r["first"] == leader
    )
    title = f"{leader}'s lead. p allows for all {len(report['pairs']):,} comparisons"
    show_table(title, ["Over", "Gap", "95% interval", "p", "Clear"], rows)
    if model:
        say(
            f"\nThe model's Spearman correlation with people is {number(model['by_item'], '.2f')} "
            f"by item and {number(model['by_system'], '.2f')} by system. With a weight of "
            f"{model['weight']:.2f}, it made their ratings go {model['worth']:.2f} times as far: "
            f"it was worth {model['worth_in_ratings']:,} more."
        )
    show_notes(report)


def _span(row: Report, style: str = ".2f") -> str:
    return f"{number(row['low'], style)} to {number(row['high'], style)}"


def _ranks(row: Report) -> str:
    return "–".join(map(str, dict.fromkeys([row["best_rank"], row["worst_rank"]])))
