"""What the light install can do, with every other package hidden."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
LIGHT = re.findall(r"^\w.*", (ROOT / "requirements-light.txt").read_text(encoding="utf-8"), re.M)
HIDING = """
import sys
from importlib.machinery import PathFinder

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {hidden} else find(name, *rest)
from sts_nb.cli import main
main()
"""


def with_their_needs(lines):
    for one in map(Requirement, lines):
        if one.marker is None or one.marker.evaluate({"extra": ""}):
            yield canonicalize_name(one.name)
            yield from with_their_needs(requires(one.name) or ())


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    kept, folder = {"sts-nb", *with_their_needs(LIGHT)}, tmp_path_factory.mktemp("light")
    hidden = [
        module
        for module, owners in packages_distributions().items()
        if kept.isdisjoint(map(canonicalize_name, owners))
    ]
    assert {"torch", "IPython", "matplotlib"} <= set(hidden)
    program = HIDING.format(hidden=hidden)
    rows = [(item, who, (item + (item % 7 == who)) % 3) for item in range(60) for who in range(4)]
    for name, raters in (("people.csv", {0, 1, 2}), ("model.csv", {3})):
        lines = (f"i{item},r{who},{said}\n" for item, who, said in rows if who in raters)
        (folder / name).write_text("item,rater,rating\n" + "".join(lines))
    return lambda line: subprocess.run(
        [sys.executable, "-c", program, *line.split()], cwd=folder, capture_output=True, text=True
    )


def test_its_bounds_are_the_packages():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert set(LIGHT) < set(project["dependencies"])


@pytest.mark.parametrize(
    "line",
    [
        "agreement people.csv",
        "aggregate people.csv --method dawid-skene --out labels.xlsx",
        "judge people.csv model.csv",
        "inspect people.csv",
        "plan people.csv",
    ],
)
def test_the_light_commands_work(run, line):
    done = run(line)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("line", ["predict --pair a b", "report people.csv", "book"])
def test_another_command_says_what_to_add(run, line):
    said = run(line).stderr
    assert "run `pip install .`" in said
    assert "Traceback" not in said
