"""What the chapter's text claims. The build runs this after its last cell."""

assert abs(released.evaluation["emd_paper"] - TABLE_1["Baseline"].emd_paper[-1]) < 5e-5, (
    "the Baseline's row reproduces"
)
assert all(
    one.evaluation.interval("emd_paper")[0] > TABLE_1[row].emd_paper[-1]
    for one, row in zip(by_the_text, ("Hard", "Soft", "Soft-Cal"), strict=True)
), "the text's recipe falls clearly short on δ-EMD"

for ours, name, within in (
    (hard, "Hard", 0.075),
    (soft, "Soft", 0.02),
    (soft_cal, "Soft-Cal", 0.02),
):
    row = TABLE_1[name]
    assert abs(ours.evaluation["emd_paper"] / row.emd_paper[-1] - 1) < within, "δ-EMD reproduces"
    assert abs(100 * ours.evaluation["spearman"] - row.spearman) < 0.5, "ρ reproduces"

kept = averages["The text's"] / averages["Raters"]
assert list(np.flatnonzero(kept < 0.1)) == [0, 5], "the text's recipe drops labels 0 and 5"
assert min(averages["The code's recipe"] / averages["Raters"]) > 0.1, "the code's drops none"


def verdicts_of(pairs):
    return [[first.minus(second, m).verdict for m in metrics] for first, second in pairs]


verdicts = verdicts_of(claims)
assert verdicts[1] == verdicts[3] == ["better", "worse", "better"], "Soft-Cal wins on δ-EMD and ρ"
assert verdicts[0][2] == "better", "Hard beats the Baseline on ρ"
assert verdicts[0][0] == verdicts[2][0] == "unclear", "Hard's leads on δ-EMD are unconfirmed"

verdicts = verdicts_of(no_oracle)
assert verdicts[0] == ["unclear", "better", "better"], "with no oracle, Soft wins on RPS and ρ"
assert set(verdicts[1]) == {"unclear"}, "with no oracle, nothing tells Soft from Hard"

verdicts = verdicts_of(soft_and_hard)
assert (d < 0).sum() == 3 and d.mean() > 0, "Soft-Cal wins on three seeds"
assert {*verdicts[0], *verdicts[1]} == {"unclear"}, "MiniLM's seeds decide nothing"

verdicts = verdicts_of(on_frozen)
assert {*verdicts[0], *verdicts[1]} == {"better"}, "each new head beats its model"
assert set(verdicts[2]) == {"unclear"}, "the two heads can't be told apart"

assert on_dev[8] < min(min(on_dev) + 0.001, on_dev[-1]), "a share of .8 is near the best"

verdicts = verdicts_of(pairs)
assert {*verdicts[0][1:], *verdicts[2][1:]} == {"better"}, "both mixtures win on RPS and ρ"
assert verdicts[1][0] == verdicts[3][0] == "better", "both decisions win on δ-EMD"
assert (
    best_emd.evaluation["emd_paper"] < quoted.emd_paper[-1] < unseen_emd.evaluation["emd_paper"]
), "the quoted Soft-Cal lies between the two decisions"

assert frozen.evaluation["rps"] < unseen.evaluation["rps"], "best-unseen doesn't beat the head"
