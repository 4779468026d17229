"""A notebook's parameters cell: reading what was typed or injected there, and filling it in.

A running kernel knows no cell's tags, only the sources that it has run, which IPython keeps in
`In`. The parameters cell is the one that sets `profile`. The parameters are what is set from there
up to the call of `open_study`, so a later variable named `loss` or `labels` is just a variable.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

import numpy as np

from sts_nb.errors import StsNbError, check_choice
from sts_nb.experiments.settings import PARAMETERS, PROFILES
from sts_nb.progress import notify

_INJECTED_CELL = "# Parameters\n"
_NEAR = 0.7
_OTHER_NAMES = {
    "lr": "learning_rate",
    "model": "backbone",
    "data": "dataset",
    "batch": "batch_size",
}
# Each value, by its cell's number and source and its name, in case the chapter reuses that name.
_as_set: dict[tuple[int, str, str], object] = {}


def parameters_in(namespace: Mapping[str, Any]) -> dict[str, object]:
    """The parameters of the notebook or script whose `globals()` these are."""
    history: Sequence[str] = namespace.get("In", [])
    cells = [_statements(source) for source in history]
    starts = [
        n for n, cell in enumerate(cells) if _is_parameters(cell) and not _is_injected(history[n])
    ]
    if not starts:
        plain = (str, int, float, list, tuple)
        _check_spelling({name for name, value in namespace.items() if isinstance(value, plain)})
        _check_injected(history, set())
        return {name: namespace[name] for name in PARAMETERS if name in namespace}
    opening = _opening(history, cells, starts)
    setters = {
        name: (n, statement) for n, statement in opening for name in _names_set_by(statement)
    }
    used = {name for _, statement in opening for name in _names(statement, ast.Load)}
    own = set(_names_set_by(*cells[starts[-1]]))
    _check_injected([history[n] for n in {n for n, _ in opening}], own)
    _check_spelling(set(setters) - used)
    # The last cell is the one now running, and has got no further than `open_study`.
    last_set = {name: n for n, cell in enumerate(cells[:-1]) for name in _names_set_by(*cell)}
    reused = [
        name for name in PARAMETERS if last_set.get(name, 0) > setters.get(name, starts[-1:])[0]
    ]
    if reused:
        notify(f"Set outside the parameters cell, and so not parameters: {', '.join(reused)}.")
    return {
        name: _value(namespace, (n, history[n], name), statement, name in reused)
        for name, (n, statement) in setters.items()
        if name in PARAMETERS
    }


def _statements(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except SyntaxError:  # The history holds cells that never ran, too.
        return []


def _is_injected(source: str) -> bool:
    return source.startswith(_INJECTED_CELL)


def _is_parameters(cell: list[ast.stmt]) -> bool:
    setters = {name: statement for statement in cell for name in _names_set_by(statement)}
    return "profile" in setters and (
        "dataset" in setters or any(repr(p) in ast.unparse(setters["profile"]) for p in PROFILES)
    )


def _opening(
    history: Sequence[str], cells: list[list[ast.stmt]], starts: list[int]
) -> list[tuple[int, ast.stmt]]:
    """The statements from the last parameters cell up to `open_study`, with their cells' numbers.

    A cell that has ever run after `open_study` is the chapter's, whenever it is run again.
    """
    opening: list[tuple[int, ast.stmt]] = []
    is_open, later = False, set()
    for n, cell in enumerate(cells):
        calls = ["open_study" in _names(statement, ast.Load) for statement in cell]
        if n in starts:
            opening, is_open = [], False
        if is_open and not any(calls):
            later.add(history[n])
        elif not is_open and (n in starts or history[n] not in later):
            opening += [(n, one) for one in cell[: [*calls, True].index(True)]]
            is_open = any(calls)
    return opening


def _names(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def _names_set_by(*nodes: ast.AST) -> Iterator[str]:
    """Global variables only, so not those within a function or a comprehension."""
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.alias) and node.asname:
            yield node.asname
        elif not isinstance(node, ast.comprehension):
            yield from _names_set_by(*ast.iter_child_nodes(node))


def _value(
    namespace: Mapping[str, Any], key: tuple[int, str, str], statement: ast.stmt, is_reused: bool
) -> object:
    name = key[-1]
    if not is_reused:
        _as_set[key] = namespace.get(name)
    if key in _as_set:
        return _as_set[key]
    match statement:
        case ast.Assign(targets=[ast.Name()], value=value):
            with suppress(ValueError, TypeError):
                return ast.literal_eval(value)
    raise StsNbError(
        f"A later cell has reused the name {name}. Run the parameters cell again, then this one."
    )


def _check_injected(sources: Sequence[str], own: set[str]) -> None:
    """papermill only warns of a name that nothing knows."""
    for source in filter(_is_injected, sources):
        for name in sorted(_names(ast.parse(source), ast.Store) - own):
            check_choice("parameter", name, PARAMETERS)


def _check_spelling(names: set[str]) -> None:
    for name in sorted(names - set(PARAMETERS)):
        near = get_close_matches(name.lower(), PARAMETERS, 1, _NEAR)
        if not name.startswith("_") and (meant := _OTHER_NAMES.get(name) or "".join(near)):
            raise StsNbError(
                f"Unknown parameter {name!r}. Did you mean {meant!r}? Correct it, or start a "
                "variable of your own with an underscore, and run the parameters cell again."
            )


def filled_in(cell: str, parameters: Mapping[str, object]) -> str:
    """A parameters cell's source, with these values in place of its own.

    >>> print(filled_in('profile = "laptop"  # Which.', {"profile": "smoke", "seeds": (1, 2)}))
    profile = 'smoke'  # Which.
    seeds = [1, 2]
    """
    lines = {
        name: f"{name} = {_literal(name, value)!r}"
        for name, value in parameters.items()
        if value is not None
    }
    kept = re.sub(r"(?m)^(\w+) = .*?(?=  #|$)", lambda old: lines.pop(old[1], old[0]), cell)
    return "\n".join([kept, *lines.values()])


def _literal(name: str, value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_literal(name, part) for part in value]
    if isinstance(value, dict):
        return {key: _literal(name, part) for key, part in value.items()}
    if callable(value):
        raise StsNbError(
            f"A book can't pass a function to its chapters. Give {name} as FILE.py:name."
        )
    return value if isinstance(value, bool | int | float) else str(value)
