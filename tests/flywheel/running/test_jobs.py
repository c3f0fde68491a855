import asyncio
import json
import os
import secrets
import signal
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest

from device_farm.fleet.machine import machine_node, using_machine_node
from device_farm.fleet.state import token
from flywheel.running.jobs import submit_job
from flywheel.workspace import Workspace
from tests.processes import eventually, family, listening_addresses, living

FLYWHEEL = [sys.executable, "-m", "flywheel"]


@pytest.fixture(autouse=True)
def _leave_no_node(monkeypatch):
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    token(save=True)
    yield
    if node := machine_node():
        node.kill()


def serving(flywheel, number):
    eventually(lambda: "Serving until" in flywheel("jobs", "logs", number))


def command_of(processes):
    [command] = [p for p in living(processes) if p.cmdline()[2:5] == ["flywheel", "sim", "serve"]]
    return command


def statuses(flywheel):
    return [(job["status"], job["exit_status"]) for job in flywheel("jobs", "list", "--json")]


def test_job_outlives_its_submitter_and_its_record_outlives_the_cluster(flywheel, spare_ports, tmp_path):
    key = secrets.token_hex()
    folder = tmp_path / "it's a $folder"
    folder.mkdir()
    submit = [*FLYWHEEL, "jobs", "submit", "--json", "sim", "serve", "--port", str(spare_ports(1))]
    environment = os.environ | {"MODEL_KEY": key, "LONG": "x" * 100_000}
    submitted = subprocess.run(submit, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True)
    assert json.loads(submitted.stdout)["status"] == "running"
    serving(flywheel, 1)

    node = machine_node()
    command = command_of(family(node.keeper))
    assert command.cwd() == str(folder)
    assert {name: command.environ()[name] for name in ("MODEL_KEY", "HOME", "RAY_ADDRESS")} == {
        "MODEL_KEY": key,
        "HOME": os.environ["HOME"],
        "RAY_ADDRESS": node.address,
    }
    files = [
        Path(top, name) for at in (tmp_path, node.folder) for top, _, names in os.walk(at) for name in names
    ]
    assert not [file for file in files if file.is_file() and key.encode() in file.read_bytes()]

    awkward = "it's $HOME; `no` file"
    flywheel("jobs", "submit", "screen", "show", f"{awkward}.xml")
    assert awkward in flywheel("jobs", "logs", "--follow", status=1)
    flywheel("jobs", "submit", "flywheel", "sim", "quirks")
    assert "Job 3: succeeded." in flywheel("jobs", "logs", "--follow")

    processes = family(node.keeper)
    assert flywheel("jobs", "stop", 1, "--json")["status"] == "stopped"
    assert machine_node() is None
    eventually(lambda: not living(processes), patience_s=5)
    assert statuses(flywheel)[1:] == [("failed", 2), ("succeeded", 0)]
    assert "Serving until" in flywheel("jobs", "logs", 1, "--json")["log"]
    assert "Job 3: succeeded." in flywheel("jobs", "stop", 3)


def test_job_that_went_down_with_its_cluster_is_listed_as_failed(flywheel, spare_ports):
    async def as_in_a_notebook():
        with Workspace() as workspace:
            submit_job(workspace, ["sim", "serve", "--port", str(spare_ports(1))])

    asyncio.run(as_in_a_notebook())
    machine_node().kill()
    eventually(lambda: statuses(flywheel) == [("failed", None)])
    assert "went down" in flywheel("jobs", "logs")


def test_mistakes_start_nothing(flywheel):
    assert "rollout" in flywheel("jobs", "submit", "rolout", status=2)
    assert "has no job 7" in flywheel("jobs", "stop", 7, status=2)
    assert "No cluster is running" in flywheel("cluster", "status", status=1)
    assert flywheel("jobs", "list", "--json") == []


def test_hosts_come_and_go_and_stopping_the_head_stops_its_jobs(
    flywheel, spare_ports, served_phones, adb_server, tmp_path, request
):
    for address in served_phones:
        adb_server.connect(address)
    port = spare_ports(1)
    head = flywheel("cluster", "start", "--port", 0, "--metrics-port", port, "--json")
    assert "already the head" in flywheel("cluster", "start", status=2)

    def join(name, *options):
        host = subprocess.Popen(
            [sys.executable, "-m", *head["join"].split(), "--workspace", tmp_path / name, *options],
            env=os.environ | {"XDG_STATE_HOME": str(tmp_path / name), "RAY_AUTH_TOKEN": token()},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        request.addfinalizer(host.kill)
        return host

    def roles():
        return [node["role"] for node in flywheel("cluster", "status", "--json")["nodes"]]

    def scrape(**headers):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request("GET", "/metrics", headers=headers)
        return connection.getresponse().status

    leaver, stayer = join("leaver", "--metrics-port=0"), join("stayer", "--metrics-port=0", "--no-phones")
    assert all("has joined" in host.stdout.readline() for host in (leaver, stayer))
    assert roles() == ["head", "joined", "joined"]
    look = [*FLYWHEEL, "devices", "list"]
    eventually(lambda: served_phones[1] in subprocess.run(look, capture_output=True, text=True).stdout)
    assert (scrape(), scrape(Authorization=f"Bearer {token()}")) == (401, 200)
    processes = [*family(machine_node().keeper), *family(leaver.pid), *family(stayer.pid)]
    assert listening_addresses(processes) == {"127.0.0.1"}

    assert not [m for p in living(family(leaver.pid)) for m in p.memory_maps() if "libtorch" in m.path]

    leaver.send_signal(signal.SIGTERM)
    assert leaver.wait(120) == 0
    assert roles() == ["head", "joined"]

    flywheel("jobs", "submit", "sim", "serve", "--port", spare_ports(1))
    serving(flywheel, 1)
    processes += family(machine_node().keeper)
    with using_machine_node(start=False):
        assert "add --force" in flywheel("cluster", "stop", status=2)
    assert statuses(flywheel)[0][0] == "stopped"
    stopped = subprocess.run([*FLYWHEEL, "cluster", "stop"], capture_output=True, text=True, check=True)
    assert "Stopped the cluster" in stopped.stdout
    assert "has gone away" in stayer.communicate(timeout=120)[1]
    assert stayer.returncode == 2
    eventually(lambda: not living(processes), patience_s=5)
