"""Training while another process keeps one core busy, beside training on an idle machine."""

import subprocess
import sys
from tempfile import TemporaryDirectory

from benchmarks.measure import report
from sts_nb import Study


def _training_seconds() -> float:
    with TemporaryDirectory() as store:
        [run] = Study.of("soft-sts-15", max_items=1000, epochs=1, store=store).runs("soft-ce")
        return run.seconds


def run() -> None:
    idle = _training_seconds()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
        try:
            busy = _training_seconds()
        finally:
            other.kill()
    report("Training on an idle machine", "Ours, with one core kept busy", idle, busy, "s")
