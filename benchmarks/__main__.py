"""`scripts/benchmark NAME`: prints one JSON document, with progress on standard error."""

import argparse
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks import detection, learning, rl, step
from device_farm.errors import InputError
from flywheel.cli.output import print_json

parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
parser.add_argument(
    "name",
    choices=["demo", "learning", "rl", "detection", "step"],
    help="demo: time and memory of `flywheel run`; learning: the loop with and without corrections; "
    "rl: each RL stage alone against a bad habit; detection: the detector on real trees; "
    "step: the time of one step through the real adb server",
)
parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="for learning and rl")
parser.add_argument(
    "--keep", type=Path, metavar="DIR", help="work here, so that a stopped benchmark carries on"
)
parser.add_argument("--screens", type=Path, default=Path("../shared/data/screens"), help="for detection")
parser.add_argument("--json", action="store_true", help="the default")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    folder = arguments.keep or Path(scratch)
    measurements = {
        "demo": lambda: learning.timed_run(Path(scratch), []),
        "learning": lambda: learning.measure(folder, arguments.seeds),
        "rl": lambda: rl.measure(folder, arguments.seeds),
        "step": step.measure,
        "detection": lambda: detection.measure(arguments.screens),
    }
    try:
        with redirect_stdout(sys.stderr):
            result = measurements[arguments.name]()
    except InputError as error:
        parser.exit(2, f"{error}\n")
print_json(result)
