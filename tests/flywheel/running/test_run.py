"""`flywheel run` as a process of its own: through adb and facebook-wda, and under `kill -9`."""

import json
import subprocess
import sys
from pathlib import Path

import psutil

from flywheel.api import Workspace, list_episodes
from tests.kit import EXAMPLE_TASKS

FLYWHEEL = [sys.executable, "-m", "flywheel"]


def finish(*arguments):
    done = subprocess.run([*FLYWHEEL, *arguments, "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def kill_at(stage, *arguments):
    """Kill the command when its progress first names the stage. Its helpers must die with it."""
    with psutil.Popen([*FLYWHEEL, *arguments], stderr=subprocess.PIPE, text=True) as process:
        assert any(f"/{stage}: " in line for line in process.stderr), f"the run never reached {stage}"
        helpers = process.children(recursive=True)
        process.kill()
    # Registered phones are torn down first, once the command's leases have expired.
    _, alive = psutil.wait_procs(helpers, timeout=120)
    assert [helper.cmdline() for helper in alive if helper.status() != psutil.STATUS_ZOMBIE] == []


def stored():
    with Workspace() as workspace:
        return set(workspace.database.run("SELECT key, stored_at FROM episodes"))


def test_a_users_own_tasks_make_a_turn_on_android_and_ios_phones_together(adb_server, spare_ports):
    port = spare_ports(4)
    serve = [*FLYWHEEL, "sim", "serve", "--android", "2", "--ios", "2", "--port", str(port)]
    addresses = [f"{'http://' * (n >= 2)}127.0.0.1:{port + n}" for n in range(4)]
    with subprocess.Popen(serve, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline()
            phones = finish("devices", "add", *addresses)
            files = f"tasks.files=[{EXAMPLE_TASKS}, {EXAMPLE_TASKS.with_name('both.yaml')}]"
            settings = ["smoke", files, "farm.screenshots=true"]
            kill_at("demonstrations", "run", *settings)
            result = finish("run", *settings)
        finally:
            server.terminate()
    first, second = result["turns"]
    assert first["samples"] == {"demonstration": first["phone_steps"]}
    assert second["phone_steps"] >= 30 and second["held_out_tasks"] == 4 and second["held_out_unscored"] == 0
    assert Path(result["chart"]).read_bytes().startswith(b"\x89PNG")
    with Workspace() as workspace:
        episodes = list_episodes(workspace)
        assert {episode.device for episode in episodes} == {phone["hardware_id"] for phone in phones}
        assert all(path.exists() for path in workspace.episodes.screenshot_paths(episodes[0].key))
        played = [workspace.ledger.of(workspace.episodes.get(episode.key)) for episode in episodes]
    assert [a.verdict.reason for a in played if not a.verdict.scored] == []
    passed = {(a.episode.platform, a.episode.task.template) for a in played if a.verdict.outcome == "pass"}
    assert {("android", "both.device_name"), ("ios", "both.device_name")} <= passed
    assert {a.episode.platform for a in played if "/turn-1/" in a.episode.key} == {"android", "ios"}
    assert {a.episode.platform for a in played if a.episode.task.template.startswith("example.")} == {
        "android"
    }


def test_a_run_killed_in_every_stage_carries_on_with_no_episode_lost_or_doubled():
    settings = [
        "smoke",
        "name=r",
        "demonstrations.episodes=60",
        "collect.phone_steps=200",
        "step_rl.updates=8",
    ]
    settings += [
        "agentic_rl.iterations=2",
        "agentic_rl.phone_steps=60",
        "evaluation.held_out=40",
        "promotion.margin=1",
    ]
    kept = set()
    for stage in ("demonstrations", "turn-0/sft", "collect", "step-rl", "agentic-rl", "turn-1/held-out"):
        kill_at(stage, "run", *settings)
        assert kept <= stored()
        kept = stored()
    turns = finish("run", *settings)["turns"]
    assert kept < stored()

    with Workspace() as workspace:
        sizes = {
            "turn-0/demonstrations": 60,
            "turn-0/held-out": 40,
            "turn-1/held-out": 40,
            "turn-1/validation": 4,
        }
        assert {scope: len(workspace.episodes.keys(f"r/{scope}")) for scope in sizes} == sizes
        for scope, members in {"collect": 1, "agentic-rl": 2}.items():
            keys = sorted(workspace.episodes.keys(f"r/turn-1/{scope}"))
            assert keys == [f"r/turn-1/{scope}/{n // members:06d}/{n % members}/0" for n in range(len(keys))]
        assert workspace.database.value("SELECT count(*) FROM verdicts WHERE NOT pending") == len(stored())
        failed = [e for e in list_episodes(workspace, "r/turn-1") if e.split == "train" and e.cause]
    assert [turn["held_out_tasks"] for turn in turns] == [40, 40]
    assert turns[0]["samples"] == {"demonstration": turns[0]["phone_steps"]}
    assert sum(turns[1]["causes"].values()) == len(failed)
