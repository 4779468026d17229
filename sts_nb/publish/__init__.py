"""What the chapters show, and the building of the book."""

from pathlib import Path

__path__.append(str(Path(__file__).parents[1] / "_compat" / "publish"))
