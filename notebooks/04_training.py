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
# # Training: Hard and Soft
#
# Should a model learn each item's mean rating, or its whole soft label? To find out, the paper
# {cite:p}`benito2025` trains two models that differ in little else. **Hard** learns the mean, and
# **Soft** learns the soft label. This chapter builds both.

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
import numpy as np
import pandas as pd
import torch
from scipy.special import entr, softmax

from sts_nb import Scale, losses, plots
from sts_nb.agreement import distance_matrix
from sts_nb.metrics import cross_entropy
from sts_nb.page import Table, keep, open_study, say

study = open_study(globals(), runs="live")
train, dev = study.split.train, study.split.dev
scale, recipe = study.ratings.scale, study.settings.recipe

# %% tags=["remove-input"]
if not study.ratings.scale.is_ordered:
    say(
        "These labels have no order, so there is no mean to learn, and no miss is nearer than",
        "another. The small examples below follow the paper. In the full runs on this data, both",
        "models have a logit for each label and use cross-entropy: Hard against the majority vote,",
        "and Soft against the soft label.",
    )

# %% [markdown]
# ## The model
#
# Both models read with a *Transformer*: a neural network that cuts a text into *tokens*, which are
# words or pieces of words, and gives each token a vector that depends on all the others. A network
# that turns text into vectors is called an *encoder*.
#
# Each model is a **cross-encoder** {cite:p}`reimers2019`: a Transformer that reads all of an item's
# text at once, whether that is one text or a pair. It starts from a pretrained **backbone**: an
# encoder that someone has already trained on a great deal of text. Training it further on our task
# is called *fine-tuning*. The first token is a marker whose vector stands for the whole input. A
# small new layer, the **head**, turns that vector into **logits**: raw outputs that may be any
# number. Hard has one logit, and Soft has one for each of the $K$ labels.

# %% tags=["remove-input"]
plots.cross_encoder()

# %% [markdown]
# ## Two losses
#
# A *loss* is the number that training tries to make small. Take an item on a scale of three labels,
# rated 0, 1, 1, 1, 2. Its soft label is $y = (.2, .6, .2)$. Its mean, rescaled to run from 0 to 1,
# is $\bar y = .5$. And take an untrained model, whose logits are all 0.

# %%
counts = torch.tensor([[1.0, 3.0, 1.0]])
positions = torch.tensor([0.0, 0.5, 1.0])  # The labels, rescaled.
steps_squared = (positions[:, None] - positions) ** 2  # D for equal steps.

# %% [markdown]
# The sigmoid function squeezes Hard's logit into a *score* $s$ from 0 to 1. The loss is binary
# cross-entropy, which is least where $s = \bar y$:
#
# $$
# L_\text{Hard} = -\bar y \ln s - (1 - \bar y) \ln (1 - s).
# $$
#
# A logit of 0 gives $s = .5$, so our item's loss is $-\ln .5 = .693$.


# %%
def hard_loss(logits, counts, positions):
    mean = counts @ positions / counts.sum(dim=1)
    score = logits[:, 0].sigmoid()
    return -mean * score.log() - (1 - mean) * (1 - score).log()


hard_loss(torch.zeros(1, 1), counts, positions)

# %% [markdown]
# The softmax function turns Soft's logits into probabilities $p$, one for each label. Soft is
# trained on the **ordinal log-loss** {cite:p}`castagnos2022`, which charges for the probability on
# each label by how far that label lies from the ratings:
#
# $$
# L_\text{Soft} = -\sum_k w_k \ln (1 - p_k), \qquad w = (yD)^{\gamma}.
# $$
#
# $yD$ is each label's mean distance from the ratings, here $(.35, .1, .35)$. The paper sets the
# exponent $\gamma$ to 1.5, which gives $w = (.207, .032, .207)$. Every $p_k$ is $1/3$, so the loss
# is $-.446 \ln (2/3) = .181$.


# %%
def soft_loss(logits, counts, distances, exponent=1.5):
    y = counts / counts.sum(dim=1, keepdim=True)
    weights = (y @ distances) ** exponent
    return -(weights * (1 - logits.softmax(dim=1)).log()).sum(dim=1)


soft_loss(torch.zeros(1, 3), counts, steps_squared)

# %% [markdown]
# The package's versions are arranged to survive very large logits, and otherwise agree.

# %%
one, three = torch.tensor([[0.7]]), torch.tensor([[0.7, -1.0, 2.0]])
torch.testing.assert_close(
    hard_loss(one, counts, positions), losses.mean_bce(one, counts, positions)
)
torch.testing.assert_close(
    soft_loss(three, counts, steps_squared), losses.ordinal_log_loss(three, counts, steps_squared)
)

# %% [markdown]
# ## A bare training loop
#
# Training repeats one step: take a *batch* of items, compute their mean loss, and move every weight
# a little in the direction that lowers it. One pass over the items is an *epoch*. Here is Soft on
# two small batches of real items. $D$ comes from train and dev, which together we call `known`, so
# that nothing is learned from test.

# %%
network = study.untrained("soft")
optimizer = torch.optim.AdamW(network.parameters(), lr=recipe.learning_rate)
between = torch.tensor(distance_matrix(study.split.known), dtype=torch.float32)
some = np.random.default_rng(0).permutation(len(train))[:16]
batches = [train.select(half) for half in np.array_split(some, 2)]

for epoch in range(1, 4):
    total = 0
    for batch in batches:
        logits = network(batch.texts).cpu()
        loss_value = soft_loss(logits, torch.tensor(batch.counts).float(), between).mean()
        optimizer.zero_grad()
        loss_value.backward()
        optimizer.step()
        total += loss_value.item()
    print(f"Epoch {epoch}: loss {total / len(batches):.3f}")

# %% [markdown]
# ## The full runs
#
# The package's trainer is that loop on all of train, with three additions. It raises the learning
# rate from 0 over the first steps, and then lowers it again. It checks the model on dev every so
# often, and keeps the best **checkpoint**: the weights as they were at that step. And it saves each
# finished run in the **run store**, under a name made from its inputs, so that asking for the same
# run again trains nothing.
#
# There is one run for each *seed*, the number that fixes the random start and the order of the
# batches.

# %%
runs = {"Hard": study.runs("hard"), "Soft": study.runs("soft")}
plots.learning_curves(runs, "Dev picks the checkpoint to keep")

# %% tags=["remove-input"]
steps, first = recipe.steps(len(train)), {name: each[0] for name, each in runs.items()}
say(
    f"The backbone is {study.jobs('hard')[0].backbone.name}. The recipe is {recipe.epochs} epochs",
    f"in batches of {recipe.batch_size}, which makes {steps} steps, at a peak learning rate of",
    f"{recipe.learning_rate:g}. Seeds: {', '.join(map(str, study.settings.seeds))}.",
    "The backbone is frozen, so only the head is trained." * bool(recipe.frozen_layers),
    "This build uses a bi-encoder, which reads each text alone." * (recipe.architecture == "bi"),
    *(
        f"{name}'s first run took {run.seconds / 60:.1f} minutes on {run.record['hardware']}, and "
        f"its checkpoint was picked by {run.record['monitor']} on dev."
        for name, run in first.items()
    ),
)
if steps < 100:
    say("So few steps are seldom enough. Raise the epochs parameter, or lower batch_size.")

# %% [markdown] tags=["ordered-labels"]
# The two losses are on different scales, so compare each curve only with itself. The star marks the
# checkpoint that was kept. It needn't be at the lowest dev loss, because the paper picks
# checkpoints by other measures. Pearson is the correlation between Hard's score and the mean
# rating, and [chapter 6](06_evaluation.ipynb) explains δ-EMD.

# %% [markdown]
# ## Where it breaks
#
# What would Soft learn if it had unlimited data and time? Forget the encoder, and adjust one item's
# logits directly until the loss is as small as it can be. Try our item, and a second one whose
# raters are split between the two ends.


# %%
def best_prediction(counts, exponent=1.5):
    logits = torch.zeros_like(counts, requires_grad=True)
    optimizer = torch.optim.Adam([logits], lr=0.1)
    for _ in range(200):
        optimizer.zero_grad()
        soft_loss(logits, counts, steps_squared, exponent).sum().backward()
        optimizer.step()
    return logits.detach().softmax(dim=1).numpy()


two_items = torch.tensor([[1.0, 3.0, 1.0], [2.0, 0.0, 2.0]])
best = best_prediction(two_items)

# %%
panels = {
    name: {"Raters": item / item.sum(), "The loss's best prediction": p}
    for name, item, p in zip(("Our item", "A split item"), two_items.numpy(), best, strict=True)
}
title = "The ordinal log-loss piles probability on the label nearest to everyone"
plots.distributions(panels, Scale.of_numbers([0, 1, 2]), title)

# %% [markdown]
# On the split item it puts most of the probability on a label that nobody chose. A loss or a metric
# is a **proper score** if its best prediction is the true distribution of the ratings. The ordinal
# log-loss isn't proper. Plain **cross-entropy**, $-\sum_k y_k \ln p_k$, is. Later chapters call it
# *soft cross-entropy*, since $y$ is a soft label. Hard has a different limit: these two items have
# the same mean, so it is taught nothing that tells them apart.
#
# In an undertrained model this can go further. The loss pushes outlying labels down early, and the
# gradient that could bring a label back shrinks with its probability. We call it **label collapse**
# when a model ends up almost never predicting a label that the raters use. To check for it, compare
# Soft's mean prediction on dev with the raters' shares.

# %%
real = dev.distributions.mean(axis=0)
predicted = [softmax(one.values, axis=1).mean(axis=0) for one in study.logits("soft", "dev")]
collapsed = (np.min(predicted, axis=0) < real / 4) & (real > 0.02)  # In any seed.

lost = np.array(scale.labels)[collapsed]
title = f"Soft all but drops {' and '.join(lost)}" if len(lost) else "Soft still uses every label"
series = {"Raters": real, "Soft, mean over seeds": np.mean(predicted, axis=0)}
plots.distributions({"Dev": series}, scale, title)

# %% [markdown] tags=["public-data"]
# A label counts as dropped here if some seed gives it under a quarter of its real share. At full
# size, that happens with the learning rate in the paper's text, and not with the higher one in its
# code ([chapter 9](09_past_the_paper.ipynb)).

# %% [markdown]
# ## Try a loss of your own
#
# Any function of the logits and the counts that returns one value for each item can be trained on.
# Here is the **Brier score**, the squared gap between $p$ and $y$, which is proper too.


# %%
def brier(logits, counts):
    y = counts / counts.sum(dim=1, keepdim=True)
    return ((logits.softmax(dim=1) - y) ** 2).sum(dim=1)


# %% [markdown]
# `study.runs(brier)` would fine-tune the whole model on it. For a quick first look, *freeze* the
# backbone: leave its weights as they are, so that it needs to read each text only once. Then train
# just a head, on the vectors from one of its middle layers. If you edit `brier` and run the cells
# again, the store sees the change and trains a new run.

# %%
depth, _ = study.jobs("soft")[0].backbone.shape
layers = recipe.frozen_layers or [(depth + 1) // 2]
quick = study.variant(frozen_layers=layers, learning_rate=3e-3, epochs=4, seeds=1)

predictions = {"Train's mean soft label": train.distributions.mean(axis=0)}
usual = {"Ordinal log-loss": "ordinal-log"} if scale.is_ordered else {"Cross-entropy": "soft-ce"}
for name, objective in (usual | {"Brier": brier}).items():
    predictions[name] = softmax(quick.logits(objective, "dev")[0].values, axis=1)

# %%
on_dev = {name: cross_entropy(dev.distributions, p).mean() for name, p in predictions.items()}
caption = "Heads on a frozen backbone, and a guess that reads no text. Dev, one seed."
Table(pd.DataFrame({"Cross-entropy": on_dev}), caption, best={"Cross-entropy": "min"})

# %% [markdown]
# Lower is better. Cross-entropy charges heavily when a rater chooses a label that was given almost
# no probability, so a model that is too sure can lose to the guess that reads no text. This is one
# seed with no interval, so it can suggest an idea and can't settle it. [Chapter
# 6](06_evaluation.ipynb) shows how to run the full comparison.
#
# ## Take-aways
#
# - Hard predicts a mean. Anything that it says about disagreement must be added afterwards.
# - Soft predicts a distribution, but the ordinal log-loss doesn't aim at the raters' own.
# - Training ends at logits. The next chapter turns them into better predictions, with no further
#   training of the model.
#
# ## Exercises
#
# **1.** Hard's loss was .693 on our item although its score was exactly right. Find the least mean
# loss that any model could reach on dev.

# %% mystnb={"code_prompt_show": "Show a solution"} tags=["hide-cell"]
if scale.is_ordered:
    mean = (dev.distributions @ scale.positions).clip(0, 1)
    least = (entr(mean) + entr(1 - mean)).mean()
    say(f"With every score equal to its mean, the loss is the mean's entropy: {least:.3f}.")
else:
    least = np.log((dev.counts == dev.counts.max(axis=1, keepdims=True)).sum(axis=1)).mean()
    say(f"Here Hard learns the vote, which costs something only where labels tie: {least:.3f}.")

# %% [markdown]
# **2.** Does a smaller exponent make the ordinal log-loss proper? Try .5 on the two items.

# %% mystnb={"code_prompt_show": "Show a solution"} tags=["hide-cell"]
ours, divided = best_prediction(two_items, exponent=0.5)[:, 1]
say(
    f"No. On our item the middle label now gets {ours:.0%}, close to the raters' 60%.",
    f"But on the split item it still gets {divided:.0%}, where the raters gave it nothing.",
)

# %% tags=["remove-cell"]
keep(study, dev_cross_entropy=on_dev, collapsed_labels=collapsed.sum())
