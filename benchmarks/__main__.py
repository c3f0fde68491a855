"""`scripts/benchmark NAME`: prints one JSON document, with progress on standard error."""

import argparse
import sys
import tempfile
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from device_farm.errors import InputError
from flywheel.cli.output import print_json

BENCHMARKS = {
    "demo": "time and memory of `flywheel run`",
    "learning": "the loop with and without corrections",
    "rl": "each RL stage alone against a bad habit",
    "correction": "detection, diagnosis, replay, mining, learning and returns",
    "evolution": "six rounds against an improving policy, and the scale's intervals",
    "maps": "crawling, replay, tiers, and a run on an app with no templates",
    "console": "the console's pages with 100,000 episodes, while a run writes",
    "start": "how soon `--help` and a few commands answer",
    "step": "the time of one step through the real adb server",
    "fleet": "how busy the farm keeps its phones, and how it and the store scale",
    "faults": "episodes on two Ray nodes while everything fails",
    "vision": "whether SmolVLM learns from pixels",
    "trainer": "the agentic update beside a plain transformers loop",
}

parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
parser.add_argument("name", choices=BENCHMARKS, help="; ".join(f"{k}: {v}" for k, v in BENCHMARKS.items()))
parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="evolution takes the first alone")
parser.add_argument(
    "--keep", type=Path, metavar="DIR", help="work here, so that a stopped benchmark carries on"
)
parser.add_argument("--screens", type=Path, default=Path("../shared/data/screens"), help="for correction")
parser.add_argument("--short", action="store_true", help="a smaller form, where there is one")
parser.add_argument("--only", nargs="+", default=[], metavar="PART", help="of fleet, correction or maps")
parser.add_argument("--json", action="store_true", help="the default")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    folder = arguments.keep or Path(scratch)
    module = import_module(f"benchmarks.{'learning' if arguments.name == 'demo' else arguments.name}")
    measurements = {
        "demo": lambda: module.timed_run(Path(scratch), []),
        "learning": lambda: module.measure(folder, arguments.seeds),
        "rl": lambda: module.measure(folder, arguments.seeds),
        "correction": lambda: module.measure(folder, arguments.screens, arguments.seeds, arguments.only),
        "evolution": lambda: module.measure(Path(scratch), arguments.short, arguments.seeds[0]),
        "maps": lambda: module.measure(folder, arguments.short, arguments.seeds, arguments.only),
        "console": lambda: module.measure(folder, arguments.short),
        "start": lambda: module.measure(Path(scratch), arguments.short),
        "step": lambda: module.measure(),
        "fleet": lambda: module.measure(Path(scratch), arguments.short, arguments.only),
        "faults": lambda: module.measure(Path(scratch), arguments.short),
        "vision": lambda: module.measure(folder, arguments.short),
        "trainer": lambda: module.measure(Path(scratch), arguments.short),
    }
    try:
        with redirect_stdout(sys.stderr):
            result = measurements[arguments.name]()
    except InputError as error:
        parser.exit(2, f"{error}\n")
print_json(result)
