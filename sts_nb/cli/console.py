"""Output on a console or pipe that isn't Unicode, as Windows's often aren't."""

import codecs
import io
import sys

_SPELT = {"α": "alpha", "δ": "delta", "ε": "epsilon", "κ": "kappa", "ρ": "rho", "σ": "sigma"}
_SPELT |= {"−": "-", "–": "-", "→": "->", "≥": ">=", "≤": "<=", "∅": "tie", "…": "..."}
_SPELT |= {"×": "x", "│": "|"}


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letters = error.object[error.start : error.end]
    return "".join(_SPELT.get(one) or ascii(one)[1:-1] for one in letters), error.end


def spell_what_cannot_be_shown() -> None:
    codecs.register_error("sts-nb-spell", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="sts-nb-spell")
