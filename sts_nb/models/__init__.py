"""Encoders, losses and the trainer: the only package that imports torch."""

from pathlib import Path

__path__.append(str(Path(__file__).parents[1] / "_compat" / "models"))
