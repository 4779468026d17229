"""The writer and the reader together, in a folder of their own."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import minimize

from sts_nb import StsNbError
from sts_nb.experiments.settings import PROFILES, Settings
from sts_nb.metrics import rps
from sts_nb.recorded import CATALOGUE, Recorded, reader
from sts_nb.recorded.catalogue import MAIN
from sts_nb.recorded.kinds import Collection, Contender, Mixture, Trained
from sts_nb.recorded.writer import best_shares, record
from sts_nb.workflows.record import main
from sts_nb.workflows.results import computed_scores, stored_scores

REAL = reader.results_folder().parent


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "sources", lambda: tmp_path)
    return tmp_path / "book" / "results"


def test_the_large_runs_are_the_paper_profile_with_one_seed():
    for name in ("large-hard", "large-soft"):
        settings = Settings.from_parameters(CATALOGUE[MAIN].entries[name].parameters)
        assert settings.recipe == replace(PROFILES["paper"].recipe, bf16=True)
        assert settings.seeds == (12345,)


def test_the_large_runs_are_listed_once_their_folders_exist(sts, results):
    with pytest.raises(StsNbError, match=r"isn't recorded yet.*record large-soft"):
        Recorded.open().calibrated("large-soft")
    for name in ("hard", "soft"):  # Made up: another backbone's logits.
        shutil.copytree(REAL / MAIN / name, results / MAIN / f"large-{name}")
    listed = {one["system"]: one["oracle"] for one in computed_scores(MAIN, 100)["systems"]}
    assert listed == {
        "large-hard": True,
        "large-hard-belief": False,
        "large-soft": False,
        "large-soft-cal": True,
        "large-soft-belief": False,
    }


def test_a_head_on_a_recorded_run_reads_through_its_tuned_encoder(sts, results, monkeypatch):
    tiny = {"profile": "smoke", "max_items": 200, "epochs": 1, "max_length": 16}
    entries, head = CATALOGUE[MAIN].entries, tiny | {"frozen_layers": (1,)}
    monkeypatch.setitem(entries, "first", Trained("First", "hard", tiny))
    monkeypatch.setitem(entries, "tuned", Trained("Tuned", "soft-ce", head, starts_from="first"))
    monkeypatch.setitem(entries, "plain", Trained("Plain", "soft-ce", head))
    for name in ("tuned", "plain"):
        record(name)
    tuned, plain = (reader.Record(results / MAIN / name) for name in ("tuned", "plain"))
    assert not np.allclose(tuned.logits("dev"), plain.logits("dev"), atol=1e-4)
    assert tuned.facts["starts_from"] == "first"
    for fact in ("backbone", "revision", "recipe", "saw_test_pairs"):
        assert tuned.facts[fact] == plain.facts[fact]


def test_best_follows_from_its_members(sts, results):
    shutil.copytree(REAL / MAIN, results / MAIN, ignore=shutil.ignore_patterns("best"))
    record("best")
    made, kept = (reader.Record(root / MAIN / "best") for root in (results, REAL))
    assert made.facts["mixture"] == kept.facts["mixture"]
    assert made.facts["saw_test_pairs"]
    for part in ("dev", "test", "stsb"):
        np.testing.assert_allclose(made.logits(part), kept.logits(part), atol=1e-5)


def test_shares_chosen_on_dev_beat_each_member_there(sts, results, monkeypatch):
    members = ("hard", "fine-tuned/bi")
    for folder in (f"{MAIN}/hard", "fine-tuned/bi"):
        shutil.copytree(REAL / folder, results / folder)
    monkeypatch.setitem(CATALOGUE[MAIN].entries, "mine", Mixture("Mine", members))
    record("mine")
    facts = Recorded.open().facts("mine")
    assert facts["dev_rps"][0] < min(facts["members_dev_rps"].values())
    assert sum(facts["mixture"].values()) == pytest.approx(1)
    kept = reader.Record(REAL / MAIN / "best-unseen").facts
    for name in members:
        assert facts["members_dev_rps"][name] == pytest.approx(kept["members_dev_rps"][name], 1e-3)


def test_a_run_and_its_head_cost_a_mixture_no_more_than_the_head(sts, results, monkeypatch):
    members = ("large-soft", "large-head", "soft")
    for name in members:
        shutil.copytree(REAL / MAIN / name, results / MAIN / name)
    monkeypatch.setitem(CATALOGUE[MAIN].entries, "mine", Mixture("Mine", members, (0.2, 0.5, 0.3)))
    record("mine")
    [mine], [head], [soft] = (
        Recorded.open().facts(name)["training_seconds"] for name in ("mine", *members[1:])
    )
    assert mine == head + soft


def test_a_mixture_of_all_runs_is_no_worse_on_dev_than_one_of_some():
    every, some = (reader.records()[name].facts for name in ("best-all", "best-unseen"))
    assert tuple(every["members_dev_rps"]) == CATALOGUE[MAIN].entries["best-all"].members
    assert every["dev_rps"] <= some["dev_rps"]


def test_best_unseen_drew_on_no_run_that_saw_test_pairs():
    facts = reader.records()["best-unseen"].facts
    assert tuple(facts["members_dev_rps"]) == CATALOGUE[MAIN].entries["best-unseen"].members
    for name in facts["members_dev_rps"]:
        folder = REAL / name if "/" in name else REAL / MAIN / name
        assert not reader.Record(folder).facts["saw_test_pairs"]


def test_the_shares_are_those_of_a_general_optimiser():
    random = np.random.default_rng(0)
    members, gold = random.dirichlet(np.ones(4), (5, 30)), random.dirichlet(np.ones(4), 30)
    found = minimize(
        lambda shares: rps(gold, np.tensordot(shares, members, 1) / shares.sum()).mean(),
        np.full(5, 0.2),
        bounds=[(0, 1)] * 5,
    ).x
    assert best_shares(members, gold) == pytest.approx(found / found.sum(), abs=0.021)


def test_a_sweep_is_tuned_recorded_and_scored(results, monkeypatch):
    recipe = replace(PROFILES["smoke"].recipe, epochs=1, batch_size=256, max_length=16)
    entries = {"ce": Contender("Cross-entropy", "soft-ce", recipe)}
    sweep = Collection("generated-sample", entries, rates=(1e-9, 1e-2), seeds=(1, 2))
    monkeypatch.setitem(CATALOGUE, "losses", sweep)
    assert CliRunner().invoke(main, ["losses"]).exit_code == 0
    facts = Recorded.open("losses").facts("ce")
    best = min(facts["tuning"], key=lambda trial: trial["dev_rps"])
    assert facts["recipe"]["learning_rate"] == best["learning_rate"]
    assert facts["dev_rps"][0] == best["dev_rps"]
    assert [one["system"] for one in stored_scores("losses")] == ["ce-1", "ce-2"]


def test_the_lewidi_entry_follows_from_its_members(tasks, results):
    folder = results / "convabuse"
    for name in ("without-large", "roberta-large-all-raters"):
        shutil.copytree(REAL / "convabuse" / name, folder / name)
    assert CliRunner().invoke(main, ["convabuse", "--only", "best"]).exit_code == 0
    assert not (folder / "baseline").exists()
    made, kept = (reader.Record(root / "convabuse" / "best") for root in (results, REAL))
    assert made.facts["large_share"] == pytest.approx(kept.facts["large_share"], abs=2e-3)
    for part in ("dev", "test"):
        np.testing.assert_allclose(made.logits(part), kept.logits(part), atol=0.02)


def test_a_run_that_the_collection_lacks_is_refused(results):
    done = CliRunner().invoke(main, ["armis", "--only", "roberta-large"])
    assert done.exit_code == 1
    assert "roberta-large" in done.output
    assert "soft-loss" in done.output
