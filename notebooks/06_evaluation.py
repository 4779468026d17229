# ---
# jupyter:
#   jupytext:
#     notebook_metadata_filter: kernelspec,jupytext,-jupytext.text_representation.jupytext_version
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Evaluation: δ-EMD, RMSE and Spearman
#
# Does learning from the whole soft label pay? This chapter scores Hard and Soft as
# {cite:t}`benito2025` do, and puts their three research questions to our own runs. It ends with how
# to run the same comparison on an idea of yours.

# %% tags=["install", "remove-cell"]
# In Colab, this cell installs the book's package. Anywhere else it does nothing.
import sys
from importlib.util import find_spec

from IPython import get_ipython

_repository = ""
if "google.colab" in sys.modules and not find_spec("sts_nb"):
    _repository = _repository or input("This book's address (https://github.com/OWNER/NAME): ")
    get_ipython().run_line_magic("pip", f"install --quiet git+{_repository.strip()}")

# %% mystnb={"code_prompt_show": "Show the parameters"} tags=["parameters", "hide-input"]
profile = "laptop"  # smoke, laptop, frozen, authors or paper
dataset = None  # A data set's name or a file of ratings. None is the book's own data.
# For the rest, None keeps the profile's value. The reference lists further parameters.
backbone = None
seeds = None
epochs = None
learning_rate = None
batch_size = None
loss_exponent = None
device = None
show_text = False  # Show texts that may be offensive.

# %% mystnb={"code_prompt_show": "Show the set-up"} tags=["hide-input"]
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import linprog
from scipy.stats import spearmanr

from sts_nb import plots
from sts_nb.agreement import slice_grid
from sts_nb.calibration import GlobalWidth
from sts_nb.experiments import systems
from sts_nb.metrics import brier, emd_exact, emd_paper, rps
from sts_nb.page import bullets, figure, keep, open_study, say, tables

study = open_study(globals(), runs="live")
test, is_ordered = study.split.test, study.ratings.scale.is_ordered
proper, error, error_name = ("rps", rps, "RPS") if is_ordered else ("brier", brier, "Brier score")

# %% tags=["remove-input"]
if not study.ratings.scale.is_ordered:
    say(
        "These labels have no order, and so no mean. On this data the Brier score replaces RPS,",
        "and accuracy on the majority vote replaces RMSE and Spearman's ρ. Hard's width is a",
        "temperature. Every move costs 1, so both δ-EMDs are simply the share that has to move.",
    )

# %% [markdown]
# ## δ-EMD: the cost of moving a prediction
#
# Picture the prediction $p$ as piles of earth, one on each label, to be moved until they match the
# soft label $y$. Moving a unit between labels $j$ and $k$ costs $D_{jk}$. The *earth mover's
# distance* is the cost of the cheapest plan, and with these costs the paper calls it **δ-EMD**. If
# the plan $M$ moves the amount $M_{jk}$ from $k$ to $j$,
#
# $$
# \delta\text{-EMD}(y, p) = \min_{M \ge 0} \sum_{j,k} M_{jk} D_{jk},
# $$
#
# where the rows of $M$ must sum to $y$ and its columns to $p$.
#
# Take three labels with the cost $(j-k)^2$, $y = (.5, .5, 0)$ and $p = (0, .5, .5)$. One plan
# shifts both piles a step, and costs $.5 + .5 = 1$. Another leaves the middle pile where it is and
# carries the other two steps, which costs $.5 \times 4 = 2$. A linear programming solver,
# `linprog`, finds the cheapest. The two `kron` calls only write out the sums of $M$'s rows and
# columns for it.


# %%
def emd(y, p, cost):
    each, ones = np.eye(len(y)), np.ones(len(y))
    rows_and_columns = np.vstack([np.kron(each, ones), np.kron(ones, each)])
    return linprog(cost.ravel(), A_eq=rows_and_columns, b_eq=[*y, *p]).fun


y, p = np.array([0.5, 0.5, 0]), np.array([0, 0.5, 0.5])
cost = np.array([[0, 1, 4], [1, 0, 1], [4, 1, 0]])
emd(y, p, cost)

# %% [markdown]
# The solver behind the paper's figures first cancels whatever $y$ and $p$ have in common, and
# leaves it in place. That forces the second plan. Cancelling is harmless when no detour is
# cheaper than going direct, but with squared distances two short moves beat one long one.

# %%
common = np.minimum(y, p)
after_cancelling = emd(y - common, p - common, cost)

np.testing.assert_allclose(emd(y, p, cost), emd_exact(y, p, cost))
np.testing.assert_allclose(after_cancelling, emd_paper(y, p, cost))
after_cancelling

# %% [markdown]
# So there are two versions. *δ-EMD (exact)* is the formula. *δ-EMD (paper)* cancels first, is
# never smaller, and is the one to set beside published figures. Both are averaged by slice.
#
# ## The systems
#
# The paper has three. Hard gets a σ for each slice. Soft is left uncalibrated. **Soft-Cal** is Soft
# with a temperature for each slice. By default, `by_slice` repeats the paper's own searches for
# those widths ([the details](../book/reference/differences.md)). Those searches don't minimise the
# same cost as the last chapter's, so the scores will differ from the ones there.

# %%
hard = systems.by_slice(study, "hard", "Hard")
soft = systems.uncalibrated(study, "soft", "Soft")
soft_cal = systems.by_slice(study, "soft", "Soft-Cal")

# %% [markdown]
# A score means little until we know what is easy to get. So add two *controls*, which read no text.
# The **train prior** predicts the mean soft label of train for every item. The **text-blind**
# oracle predicts the mean soft label of the item's slice. Our reference to beat is a ready-made
# model where the data has one, and otherwise the train prior.

# %%
prior, blind, *other_controls = systems.controls(study.split, study.scorer)
ready_made = [systems.by_slice(study, m, m.title()) for m in study.models if m == "baseline"]
reference = [*ready_made, prior][0]

# %% tags=["remove-input"]
if ready_made:
    say(
        f"The ready-made model is the Baseline: {reference.backbone}, with no training of ours",
        "and a σ for each slice. The paper's is cross-encoder/stsb-roberta-large.",
    )
if reference.saw_test_pairs:
    say(
        "It was tuned on the STS benchmark (STS-B), which contains some of our test pairs, so it",
        "is marked “saw test pairs”. The next chapter measures that overlap.",
    )

# %% [markdown] tags=["ordered-labels"]
# ## Scoring the mean
#
# Many uses need only one number for an item. Each system gives a score $s$ from 0 to 1: Hard's is
# its sigmoid, and Soft's is the mean of its predicted distribution. Two metrics compare it with the
# mean rating $\bar y$. **RMSE** is the root of the mean squared error, and lower is better.
# **Spearman's ρ** (rho) is the correlation between their ranks, which we show in per cent, and
# higher is better.
#
# $$
# \text{RMSE} = \sqrt{\operatorname{mean}\,(s - \bar y)^2}, \qquad
# \rho = \operatorname{corr}(\operatorname{rank} s, \operatorname{rank} \bar y).
# $$

# %% tags=["ordered-labels"]
if is_ordered:
    score = soft.predictions[0].scores  # The first seed's.
    rmse = np.sqrt(np.mean((score - test.scores) ** 2))
    rho = spearmanr(score, test.scores).statistic

    theirs = soft.evaluation.by_seed.iloc[0]
    np.testing.assert_allclose([rmse, rho], theirs[["rmse_items", "spearman"]], atol=1e-6)
    say(f"Soft's RMSE is {figure('rmse', rmse)}, and its ρ is {figure('spearman', rho)}.")

# %% [markdown]
# ## The results
#
# Here are all the systems. We add a proper score to the paper's metrics.

# %%
rows = [*ready_made, hard, soft, soft_cal, prior, blind, *other_controls]
on_one_answer = ["rmse_items", "spearman"] if is_ordered else ["accuracy"]
metrics = ["emd_paper", "emd_exact", proper, *on_one_answer]
results = tables.scores(rows, metrics, "Scores on test.")
results

# %% [markdown]
# The next chapter explains the last row, the noise floor, and why the text-blind oracle is worth
# watching. The layout of the paper's Table 1 breaks the errors down by tercile, and averages them
# by slice.

# %%
trained = [*ready_made, hard, soft, soft_cal]
tables.table_one(trained, systems.benchmark_spearman(study), quoted=study.is_soft_sts)

# %% tags=["remove-input"]
if study.is_soft_sts:
    say(
        "STS-B gives only means, so it has no slices, and there Soft-Cal takes a global",
        "temperature.",
        "This build doesn't use the published split, so the quoted rows are on other test items."
        * (not study.has_published_split),
    )
if study.is_soft_sts and study.settings.profile not in ("authors", "paper"):
    say(
        f"Our Hard and Soft start from {hard.backbone}, and the quoted ones from roberta-large, so",
        "expect the digits to differ. The authors profile runs the recipe in the paper's code.",
    )

# %% [markdown]
# ## Is a difference real?
#
# Other test items would give other scores. To see by how much, use the *bootstrap*: draw as many
# items as we have, with replacement, score again, and repeat. Some items are hard for every system,
# so score both systems on the same draw and take the difference. The middle 95% of those
# differences is the **paired interval**.

# %%
errors = [error(test.distributions, one.predictions[0].probabilities) for one in (soft_cal, soft)]
gaps = errors[0] - errors[1]  # One for each item.

random = np.random.default_rng(0)
draws = [random.choice(gaps, len(gaps)).mean() for _ in range(1000)]
low, high = np.quantile(draws, [0.025, 0.975])
ends = f"from {low:+.4f} to {high:+.4f}"
say(f"In {error_name}, {soft_cal.label} minus Soft is {gaps.mean():+.4f}, {ends}.")

# %% [markdown]
# We call one system better than another only where this interval excludes 0. The package's `minus`
# adds two things: it draws slice by slice, as the split did, and with several seeds it includes
# their spread. With one seed, an interval says nothing about how another training run would do. Nor
# is it corrected for making many comparisons.

# %%
by_seed = soft_cal.evaluation.by_seed[proper] - soft.evaluation.by_seed[proper]
np.testing.assert_allclose(gaps.mean(), by_seed.iloc[0], atol=1e-9)
soft_cal.minus(soft, proper)

# %% [markdown]
# ## The three research questions
#
# ### 1. Does training on these ratings bring predictions closer to the raters?

# %%
bullets(tables.compare(system, reference, "emd_paper") for system in (hard, soft, soft_cal))

# %% [markdown]
# ### 2. Does learning the soft label cost accuracy on a single answer?

# %% [markdown] tags=["ordered-labels"]
# Soft against Hard is the cleanest test, because neither score uses a slice: Hard's σ changes its
# distribution and not its score. Soft-Cal's temperature does move its score.

# %%
pairs = [(soft, hard), (soft_cal, hard), (soft_cal, reference)]
caption = f"Accuracy on the {'mean' if is_ordered else 'majority vote'}, on test."
tables.differences(pairs, on_one_answer, caption)

# %% [markdown]
# ### 3. Is it better to train on soft labels, or to add the spread afterwards?
#
# The paper compares Soft and Soft-Cal with Hard, which has the slices' help. We add a comparison in
# which neither side has it.

# %%
width = "σ" if is_ordered else "T"
hard_global = systems.deployable(study, "hard", GlobalWidth(proper), f"Hard + global {width}")
soft_global = systems.deployable(study, "soft", GlobalWidth(proper), "Soft + global T")
pairs = [(soft, hard), (soft_cal, hard), (soft_global, hard_global)]
tables.differences(pairs, ["emd_paper", proper], "Soft against Hard, on test.")

# %% tags=["remove-input"]
answers = {"better": "So here soft labels pay.", "worse": "So here soft labels don't pay."}
say(
    "For new text, the last row is the one that counts.",
    tables.compare(*pairs[-1], proper),
    answers.get(soft_global.minus(hard_global, proper).verdict, "So these runs can't say."),
    "That is an answer about this backbone and this much training, and no other.",
)
if study.is_soft_sts:
    say(
        "The paper's answers, from the quoted rows, are these. (1) Hard and Soft-Cal both beat the",
        "Baseline on δ-EMD. (2) Both rank Soft-STS-15 better than it does, and STS-B worse. (3) On",
        "δ-EMD, Hard beats Soft, and Soft-Cal beats Hard.",
    )

# %% [markdown]
# ## Where it breaks
#
# δ-EMD isn't a proper score. On our three labels, suppose that people choose the middle one 60% of
# the time and each end 20%. One new rater comes. Which prediction has the lower expected δ-EMD: the
# truth, or certainty of the middle label?

# %%
truth, certain, each_rating = np.array([0.2, 0.6, 0.2]), np.array([0, 1, 0]), np.eye(3)
honest, sure = (truth @ emd_exact(each_rating, guess, cost) for guess in (truth, certain))
say(f"The truth costs {honest:.1f} on average, and certainty only {sure:.1f}.")

# %% [markdown]
# So with few raters, δ-EMD rewards a system for overstating how sure it is. That is why we put RPS
# beside it. Any average also hides how uneven the errors are, so look at the slices too.

# %%
by_slice = soft_cal.evaluation.by_slice["emd_paper"].unstack("mode")
by_slice = by_slice.reindex_like(slice_grid(test.scale))
title = f"{soft_cal.label}: the slices that one average sums up"
picture = plots.heatmap(by_slice, title, x="Mode", y="Tercile", unit="δ-EMD (paper)", style=".3f")
picture

# %% [markdown]
# ## Your own experiment
#
# This notebook takes [parameters](../book/reference/parameters.md). The `papermill` command runs a
# notebook, with each `-p` setting one parameter. Run it once for each setting that you want to try,
# and compare the results:
#
# ```sh
# papermill notebooks/06_evaluation.ipynb soft-ce.ipynb -p loss soft-ce
# papermill notebooks/06_evaluation.ipynb rps.ipynb -p loss rps
# sts-nb compare soft-ce.ipynb rps.ipynb
# ```
#
# `compare` gives each system's scores, and its paired interval against the first notebook. It reads
# what the chapter's last cell keeps. While you are still choosing among ideas, judge them on dev,
# as in [chapter 4](04_training.ipynb): a test set that picked the winner flatters it.
#
# For a paper, any table saves as LaTeX, Markdown or CSV, and any figure as PDF or SVG.

# %%
with TemporaryDirectory() as folder:  # Name a folder of your own to keep the files.
    table_file = results.save(Path(folder, "results.tex"))
    picture.save(Path(folder, "slices.pdf"), title=False)
    print(*table_file.read_text(encoding="utf-8").splitlines()[:6], "…", sep="\n")

# %% [markdown]
# ## Take-aways
#
# - There are two versions of δ-EMD. Say which you use, and never mix them.
# - Neither is a proper score, so report one that is, such as RPS.
# - Compare systems by the paired interval of their difference, and compare like with like: an
#   oracle has had help that a deployable system hasn't.
#
# ## Exercises
#
# **1.** Average Soft's δ-EMD (paper) over the items, and compare that with its average by slice.

# %% mystnb={"code_prompt_show": "Show a solution"} tags=["hide-cell"]
each = emd_paper(test.distributions, soft.predictions[0].probabilities, study.distances)
sliced = each @ study.slices("test").item_weights()
say(f"For the first seed: {each.mean():.4f} over items, and {sliced:.4f} by slice.")

# %% [markdown]
# **2.** What does pairing buy? Bootstrap the same difference with a separate draw for each
# system, and compare the intervals' lengths.

# %% mystnb={"code_prompt_show": "Show a solution"} tags=["hide-cell"]
first, second = (random.choice(one, (1000, len(one))).mean(axis=1) for one in errors)
unpaired = np.ptp(np.quantile(first - second, [0.025, 0.975]))
say(f"The paired interval is {high - low:.4f} long, and the unpaired one {unpaired:.4f}.")

# %% [markdown]
# Last, keep the systems in the executed notebook, for `sts-nb compare`.

# %% tags=["remove-output"]
keep(study, soft, soft_cal, soft_global, hard, hard_global)
