"""Two commands from two terminals, on phones behind the real adb server whose app has one backend."""

import json
import os
import re
import signal
import subprocess
import sys
from functools import partial
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from device_farm.fleet.machine import machine_node
from device_farm.fleet.state import token_file
from device_farm.sim.serve import serve_android
from tests.processes import eventually, family, living

BACKEND = """
import time
from pathlib import Path

def _note(word, device, values):
    with Path(__file__).with_name("backend.log").open("a") as log:
        log.write(f"{word} {device.info().hardware_id} {values['who']}\\n")

def sign_in(device, values):
    _note("in", device, values)
    time.sleep(0.3)
    if Path(__file__).with_name("down").exists():
        raise RuntimeError("$(touch pwned) the backend is down")

def sign_out(device, values):
    _note("out", device, values)
"""
TASKS = """
needs: [com.android.settings]
templates:
  - id: WHO
    split: train
    instruction: Open Settings
    params: {who: [WHO], number: {range: [1, 9999]}}
    setup: [input keyevent KEYCODE_HOME, {call: "backend.py:sign_in"}]
    teardown: [{call: "backend.py:sign_out"}]
    checks: [{app: com.android.settings}]
    solution: [{open_app: com.android.settings}]
"""


@pytest.fixture
def terminal(tmp_path):
    (tmp_path / "backend.py").write_text(BACKEND)
    (tmp_path / "backend.log").touch()
    started = []

    def start(who, count, *settings):
        (tmp_path / f"{who}.yaml").write_text(TASKS.replace("WHO", who))
        command = ["rollout", f"tasks.files={who}.yaml", "farm.screenshots=false", *settings]
        with (tmp_path / f"{who}.err").open("w") as log:
            arguments = [sys.executable, "-m", "flywheel", *command, "--count", str(count), "--json"]
            # A test run that a shell put in the background would pass its deafness to Ctrl-C on.
            listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
            started.append(
                subprocess.Popen(
                    arguments,
                    cwd=tmp_path,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    process_group=0,
                    preexec_fn=listening,
                )
            )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
    if node := machine_node():
        node.stop()


@pytest.fixture
def accounts(flywheel, adb_server, spare_ports):
    """Three phones, of which two are signed in to one account."""
    with serve_android(3, spare_ports(3)) as addresses:
        flywheel("devices", "add", *addresses[:2], "--account", "alice", "--driver", "adb")
        flywheel("devices", "add", addresses[2], "--account", "bob", "--driver", "adb")
        yield {phone["hardware_id"]: phone["accounts"][0] for phone in flywheel("devices", "list", "--json")}
        for address in addresses:
            adb_server.disconnect(address)


def metrics():
    request = Request(
        machine_node().metrics_url, headers={"Authorization": f"Bearer {token_file().read_text().strip()}"}
    )
    with build_opener(ProxyHandler({})).open(request, timeout=30) as reply:
        return reply.read().decode()


def test_commands_share_the_farm_by_priority_and_never_a_phone_or_an_account(
    flywheel, terminal, accounts, tmp_path
):
    def sessions():
        return [line.split() for line in (tmp_path / "backend.log").read_text().splitlines()]

    def phones():
        return {phone["hardware_id"]: phone for phone in flywheel("devices", "list", "--json")}

    training = terminal(
        "training", 5000, "farm.brake.errors=2", 'farm.alarm=echo "$FLYWHEEL_MESSAGE" >>alarms'
    )
    eventually(lambda: len(sessions()) > 8)
    benchmark = terminal("benchmark", 12, "farm.priority=1")
    assert json.loads(benchmark.communicate(timeout=300)[0])["outcomes"] == {"pass": 12}
    starts = "".join(who[0] for word, _, who in sessions() if word == "in")
    # Once its last request has been met, the other command's may start a moment sooner.
    assert re.fullmatch("t+b{10}t?bt?bt*", re.sub("^(t+)bt", r"\1tb", starts)), starts

    eventually(lambda: any(str(phone["holder"]).startswith("rollout") for phone in phones().values()))
    assert all(0 < phone["busy_share"] <= 1 for phone in phones().values())
    eventually(lambda: re.search(r'^ray_flywheel_phone_episodes\w*\{.*phone="127.*\} [1-9]', metrics(), re.M))
    assert re.search(r'^ray_flywheel_phone_state\{.*holder="rollout.*state="busy"', metrics(), re.M)

    bobs = next(phone for phone, account in accounts.items() if account == "bob")
    flywheel("devices", "pause", bobs)
    eventually(lambda: phones()[bobs]["state"] == "paused")

    (tmp_path / "down").touch()
    eventually(
        lambda: (tmp_path / "alarms").exists() and "backend is down" in (tmp_path / "alarms").read_text()
    )
    assert not (tmp_path / "pwned").exists()
    (tmp_path / "down").unlink()
    before = len(sessions())
    flywheel("devices", "resume")
    eventually(lambda: ["in", bobs, "training"] in sessions()[before:])

    processes = family(machine_node().keeper)
    os.killpg(training.pid, signal.SIGINT)
    assert training.wait(timeout=120) == 130
    assert "Traceback" not in (tmp_path / "training.err").read_text()
    assert (living(processes), machine_node()) == ([], None)
    assert {(p["state"], p["holder"]) for p in phones().values()} == {("idle", None)}
    assert sum(phone["faults"].get("task", 0) for phone in phones().values()) >= 2

    signed_in, most = {}, 0
    for word, phone, who in sessions():
        if word == "in":
            assert accounts[phone] not in signed_in
            signed_in[accounts[phone]] = (phone, who)
        else:
            assert signed_in.pop(accounts[phone]) == (phone, who)
        most = max(most, len(signed_in))
    assert (signed_in, most) == ({}, 2)
