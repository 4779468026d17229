"""The screens of `aggregate` and `judge`."""

from sts_nb.cli.screens.terminal import (
    number,
    say,
    show_each,
    show_gold,
    show_notes,
    show_read,
    show_table,
)
from sts_nb.workflows.common import Report

_RATERS_SHOWN, _LABELS_SHOWN, _IDS_SHOWN = 15, 21, 5


def show_aggregations(report: Report) -> None:
    show_each(report, _show_aggregation)
    waiting = sum(one["to_review"] for one in report.get("reports", {"": report}).values())
    say(f"\nWrote {report['out']}" if report["out"] else "\nPass --out FILE to write the labels.")
    if review := report["review"]:
        say(
            f"Wrote {review}, with {waiting:,} to decide. Fill in its column decision, and pass it "
            "as --decisions."
        )


def _show_aggregation(report: Report) -> None:
    show_read(report)
    say(f"{report['dataset']}: {report['items']:,} items, labelled by {report['method']}", "bold")
    say(f"Ties: {report['ties']:,}. Labels that another outvotes: {report['against_the_vote']:,}.")
    say(f"Decided by a person: {report['decided']:,}. In need of one: {report['to_review']:,}.")
    totals = report["items_by_label"]
    rows = [
        [label, column, f"{totals[label]:,}"] for column, label in report["label_columns"].items()
    ]
    show_table("The labels", ["Label", "Its probability", "Items"], rows[:_LABELS_SHOWN], left=2)
    _say_how_many_more(len(rows), _LABELS_SHOWN)
    doubtful = (
        [r["item"], r["label"] + " (tie)" * r["tie"], number(r["probability"]), r["n_ratings"]]
        for r in report["least_certain"]
    )
    show_table("The least certain items", ["Item", "Label", "Probability", "Ratings"], doubtful, 2)
    if raters := report["raters"]:
        more = {
            k: style for k, style in (("bias", "+.2f"), ("competence", ".2f")) if k in raters[0]
        }
        skills = (
            [r["rater"], f"{r['ratings']:,}", _estimate(r, "skill", "skill", ".2f")]
            + [number(r[key], style) for key, style in more.items()]
            for r in raters[:_RATERS_SHOWN]
        )
        is_vote = report["method"] in ("majority", "mean")
        name, order = ("Matches", "least matching") if is_vote else ("Skill", "least skilled")
        header = ["Rater", "Ratings", f"{name} [95% interval]", *map(str.title, more)]
        show_table(f"Raters, from the {order}", header, skills)
        _say_how_many_more(len(raters), _RATERS_SHOWN)
        say(
            f"Matches is how often a rater gives the {report['method']} of the other ratings. It "
            "isn't their accuracy, since the others err too."
            if is_vote
            else "Skill is the share of a rater's ratings that the model takes to be right."
        )
    show_gold(report)
    show_notes(report)


def show_judgement(report: Report) -> None:
    show_read(report | {"warnings": []})
    if report["judges_read"]:
        say("The judges", "bold")
    show_read(report | {"read": report["judges_read"]})
    judges, everyone = report["judges"], [*report["judges"], *report["controls"]]
    passed = [one["judge"] for one in judges if one["passes"]]
    say(f"{report['dataset']}, with ε = {report['epsilon']:g}")
    say(f"Judges that pass: {', '.join(passed) or 'none'} ({len(passed)} of {len(judges)})", "bold")
    verdicts = (
        [
            r["judge"],
            f"{r['winning_rate']:.2f} of {r['raters']:,}",
            _estimate(r, "advantage_probability", "advantage", ".2f"),
            "yes" if r["passes"] else "no",
        ]
        for r in everyone
    )
    header = ["Judge", "Winning rate", "Advantage [95% interval]", "Passes"]
    show_table("The judges, and constant answers as controls", header, verdicts)
    say("The winning rate is the share of raters that the judge could replace. It passes at 0.5.")
    say("Advantage is the chance that it is at least as close as a rater is to the other raters.")
    effects = (
        [
            r["judge"],
            f"{r['items']:,}",
            _estimate(r, "bias", "bias", "+.2f"),
            number(r["alpha_without"]),
            number(r["alpha_with"]),
        ]
        for r in everyone
    )
    header = ["Judge", "Items", "Bias [95% interval]", "α without", "α with"]
    show_table("As one more rater", header, effects)
    say("\nSkipped" if report["skipped"] else "\nNo item or rater was skipped.", "bold")
    for one in report["skipped"]:
        count, whose = one["count"], f" for {one['judge']}" if one["judge"] else ""
        ids = ", ".join(one["ids"][:_IDS_SHOWN]) + ", …" * (count > _IDS_SHOWN)
        say(f"- {count:,} {one['what']}{'s' * (count > 1)}{whose} ({one['reason']}): {ids}")
    show_notes(report)


def _estimate(row: Report, key: str, stem: str, style: str) -> str:
    if row[key] is None:
        return number(None)
    return f"{row[key]:{style}} [{row[f'{stem}_low']:{style}}, {row[f'{stem}_high']:{style}}]"


def _say_how_many_more(total: int, shown: int) -> None:
    if total > shown:
        say(f"{total - shown:,} more are in the output of --json.")


def show_plan(report: Report) -> None:
    show_read(report)
    low, high = report["alpha_interval"]
    say(f"The pilot's α is {report['alpha']:.2f}, 95% interval {low:.2f} to {high:.2f}.", "bold")
    for sentence in report["advice"]:
        say(sentence)
    rows = (
        [
            row["raters"],
            "{reliability:.2f} ({reliability_low:.2f} to {reliability_high:.2f})".format(**row),
            "{items:,} ({items_low:,} to {items_high:,})".format(**row),
            f"{row['ratings']:,}",
        ]
        for row in report["trade"]
    )
    items = f"Items for α ± {report['width'] / 2:g}"
    header = ["Raters an item", "Label's reliability", items, "Ratings"]
    show_table("The trade, with the pilot's doubt in brackets", header, rows, left=0)
    show_notes(report)
