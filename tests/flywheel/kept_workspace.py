"""`python -m tests.flywheel.kept_workspace` makes this release's fixture, for later releases to open.

Once a release is out, its fixture is never made again.
"""

import gzip
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from importlib.metadata import version
from pathlib import Path

from pydantic_core import to_jsonable_python

from device_farm.sim.private_adb import spare_ports
from flywheel import api
from flywheel.bench.exchange import read_round
from flywheel.collecting.detection import ScreenLabels
from flywheel.labelling.labels import Labels
from flywheel.learning.checkpoints import settings_for
from flywheel.learning.models import lineage_of
from flywheel.maps.files import list_maps
from flywheel.running.timings import Timings
from training.metrics import read_log

FIXTURES = Path(__file__).parents[1] / "fixtures"
CONTENTS = "contents.json.gz"
RUN, TASKS = "kept", "tasks.files=tasks/settings.yaml"

_CONFIG = f"""\
version: 1
preset: demo
name: {RUN}
turns: 1
farm: {{virtual: 2}}
model: {{layers: 1, width: 16, vocabulary: 300, max_reply_tokens: 8}}
demonstrations: {{episodes: 2}}
collect: {{phone_steps: 2}}
corrections: {{replay_steps: 2}}
first_sft: {{updates: 1}}
sft: {{updates: 1}}
step_rl: {{updates: 1}}
agentic_rl: {{iterations: 1, phone_steps: 2, group_size: 2}}
evaluation: {{validation: 1, held_out: 1, unseen: 0}}
bench: {{size: 1, trials: 1}}
"""
_CUES = (
    "version: 1\ncues: {shift: {says: Shift * has ended}}\nrules: [{cause: LOGIN_REQUIRED, when: shift}]\n"
)
_TREE = '<hierarchy><node text="Scan your badge to go on" bounds="[0,0][1080,2400]"/></hierarchy>'


def contents(workspace):
    """All that it holds, as this release reads it. It names no path, so it is the same wherever that lies."""
    keys = [episode.key for episode in api.list_episodes(workspace)]
    models, rounds = api.list_models(workspace), api.list_rounds(workspace)
    found = {
        "devices": [(phone.name, phone.tags, phone.info) for phone in api.list_devices(workspace)],
        "cases": {key: api.get_case(workspace, key) for key in keys},
        "labels": {key: Labels(workspace, "test").standing(key, screenshots=False).label for key in keys},
        "screen labels": ScreenLabels(workspace.database).packed(),
        "screenshots": {key: workspace.episodes.screenshot_names(key) for key in keys},
        "turns": workspace.history.turns(RUN),
        "promotions": workspace.history.promotions(RUN),
        "timings": Timings(workspace).spent(RUN),
        "metrics": read_log(workspace.runs / RUN),
        "lineages": {model.name: lineage_of(workspace, model.name) for model in models},
        "model": settings_for(workspace.runs / models[-1].name, api.Config()).model,
        "config": workspace.config().model_dump(exclude_unset=True),
        "rounds": [workspace.benches.round(one.bench, one.round) for one in rounds],
        "results": api.read_trials([RUN], folder=workspace.folder),
        "jobs": api.list_jobs(workspace),
        "maps": {path.name: app_map for path, app_map in list_maps(workspace).items()},
        "exported round": read_round(workspace.folder / "exports/round.json"),
        "exported results": api.read_trials([workspace.folder / "exports/results.json"]),
    }
    return to_jsonable_python(found, bytes_mode="base64")


def _flywheel(command):
    print(f"flywheel {command}", flush=True)
    subprocess.run([sys.executable, "-m", "flywheel", *shlex.split(command)], check=True)


def _use():
    Path("flywheel.yaml").write_text(_CONFIG)
    Path("cues.yaml").write_text(_CUES)
    Path("badge.xml").write_text(_TREE)
    _flywheel("init")
    _flywheel(f"run {TASKS}")
    _flywheel(f"jobs submit rollout {TASKS} --model {RUN} --count 1 farm.screenshots=true")
    _flywheel("jobs logs --follow")
    with api.Workspace() as workspace:
        [failed] = api.list_episodes(workspace, RUN, outcome="fail", split="train", limit=1)
    _flywheel(f"anomalies label {failed.key} --step 0 --cause wrong_target --action wait --reviewer script")
    _flywheel("anomalies label-screen badge.xml LOGIN_REQUIRED --by script")
    _flywheel("map crawl Clock")
    with api.serve_phones(ios=1, port=spare_ports(1)) as served:
        _flywheel(f"devices add {served['ios'][0]} --tag shelf")
    _flywheel("anomalies export-labels exports/labels.csv")
    _flywheel("bench export exports/round.json")
    _flywheel("bench report --results exports/results.json")
    _flywheel(f"data export exports/samples --samples {failed.key} --format sharegpt")


def _tidy(folder):
    """The folder's path gives way to one as long, which leaves the database sound."""
    with closing(sqlite3.connect(folder / "flywheel.db")) as database:
        database.executescript("PRAGMA page_size = 512; PRAGMA journal_mode = DELETE; VACUUM")
    own = os.fsencode(folder)
    for path in filter(Path.is_file, list(folder.rglob("*"))):
        if path.suffix == ".lock":
            path.unlink()
        else:
            path.write_bytes(path.read_bytes().replace(own, b"/workspace".ljust(len(own), b"_")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (made := Path(scratch).resolve() / "workspace").mkdir()
        os.environ.update(FLYWHEEL_WORKSPACE=str(made), XDG_STATE_HOME=f"{scratch}/state")
        with chdir(made):
            _use()
        _tidy(made)
        shutil.rmtree(kept := FIXTURES / f"workspace-{version('phone-flywheel')}", ignore_errors=True)
        shutil.copytree(made, kept)
        with api.Workspace() as opened:
            (kept / CONTENTS).write_bytes(gzip.compress(json.dumps(contents(opened)).encode(), mtime=0))
