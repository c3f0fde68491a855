import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

import pytest

from device_farm.errors import InputError
from device_farm.fleet import head
from device_farm.fleet.cluster import running_cluster
from device_farm.fleet.lasting import start_cluster, stop_cluster
from device_farm.fleet.loopback import loopback_cluster
from device_farm.fleet.machine import machine_node
from device_farm.fleet.node import Node
from device_farm.fleet.state import state_folder
from tests.processes import eventually, family, listening_addresses, living

# A command: it connects, says where it is, and asks again for each line that it is sent.
COMMAND = """
import json, os, sys
from device_farm.fleet.cluster import on_cluster

with on_cluster(sys.argv[1] or None, shared=sys.argv[2] == "True"):
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    # Left to itself, Ray may put it on the node that a test kills.
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)

    @ray.remote(num_cpus=0, scheduling_strategy=here)
    class Dispatcher:
        def working(self):
            return os.path.exists(os.path.join(os.environ["XDG_STATE_HOME"], "leased"))

        def where(self):
            return {"pid": os.getpid(), "home": os.listdir(os.environ["HOME"]), "hf": os.environ["HF_HOME"]}

    dispatcher = Dispatcher.options(name="dispatcher", lifetime="detached", get_if_exists=True).remote()
    while True:
        context = ray.get_runtime_context()
        found = {"address": context.gcs_address, "node": context.get_node_id()}
        print(json.dumps(found | ray.get(dispatcher.where.remote())), flush=True)
        if not sys.stdin.readline():
            break
"""


class Command(subprocess.Popen):
    def said(self):
        return json.loads(self.stdout.readline())

    def ask(self):
        print(file=self.stdin, flush=True)
        return self.said()

    def finish(self):
        assert self.communicate(timeout=120)[0] == ""
        assert self.returncode == 0


@pytest.fixture
def command(monkeypatch):
    for name in ("RAY_AUTH_TOKEN", "HF_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    started = []

    def start(address="", shared=True, environment=(), **options):
        arguments = [sys.executable, "-c", COMMAND, address, str(shared)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(Command(arguments, env=os.environ | dict(environment), **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
    if node := machine_node():
        node.stop()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        with loopback_cluster() as cluster:
            yield cluster


def test_commands_share_one_instance_that_ends_with_the_last(command):
    first, second = command(), command()
    where = first.said()
    assert second.said() == where
    assert running_cluster() == where["address"]
    assert "ray_bootstrap_config.yaml" in where["home"]
    assert where["hf"] == str(Path.home() / ".cache/huggingface")
    assert (state_folder() / "token").stat().st_mode & 0o777 == 0o600
    node = machine_node()
    processes = family(node.keeper)
    assert listening_addresses([*processes, *family(first.pid), *family(second.pid)]) == {"127.0.0.1"}

    starter, other = (first, second) if processes[0].ppid() == first.pid else (second, first)
    starter.kill()
    time.sleep(1)
    assert other.ask() == where
    other.finish()
    assert not living(processes)
    assert running_cluster() is None
    assert not Path(node.folder).exists()


def test_instance_outlives_a_killed_command_until_its_phones_are_torn_down(command):
    only = command()
    only.said()
    processes = family(machine_node().keeper)
    leased = state_folder().parent / "leased"
    leased.touch()
    only.kill()
    time.sleep(3)
    assert running_cluster()
    leased.unlink()
    eventually(lambda: not running_cluster())

    newcomer = command()
    assert newcomer.said()["pid"] not in [process.pid for process in processes]
    assert not living(processes)
    newcomer.finish()


def test_private_instance_is_not_shared_and_ends_with_a_killed_command(command):
    only = command(shared=False)
    only.said()
    processes = family(only.pid)
    assert running_cluster() is None
    assert listening_addresses(processes) == {"127.0.0.1"}
    only.kill()
    eventually(lambda: not living(processes))


def test_record_left_by_a_reboot_is_not_believed():
    stale = Node("head", "id", "127.0.0.1:1", "", "", None, "", keeper=os.getpid(), owner=None)
    (state_folder() / "node.json").write_text(json.dumps(asdict(stale)))
    (state_folder() / "keeper.lock").touch()
    assert running_cluster() is None
    assert stop_cluster() is None


def test_asking_for_the_cluster_imports_no_ray():
    program = (
        "import sys, device_farm.fleet.cluster as c; c.running_cluster(); assert 'ray' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_wrong_token_is_refused_with_the_cure(cluster, command):
    stranger = command(cluster.address, environment={"RAY_AUTH_TOKEN": "other"}, stderr=subprocess.PIPE)
    said, error = stranger.communicate(timeout=120)
    assert not said
    assert "refuses this token. Set RAY_AUTH_TOKEN" in error


def test_killed_node_is_noticed_and_spoils_no_output(cluster, command):
    node = cluster.add_node()
    member = command(cluster.address, environment=cluster.environment)
    assert member.said()["node"] == cluster.head.id
    assert [m.id for m in head.peers(cluster.address)] == [cluster.head.id, node.id]
    processes = family(node.keeper)
    assert listening_addresses(processes) == {"127.0.0.1"}
    node.kill()
    assert not living(processes)
    eventually(lambda: len(head.peers(cluster.address)) == 1)
    member.ask()
    member.finish()


def test_other_version_is_named(cluster, monkeypatch):
    monkeypatch.setattr("ray._private.utils.compute_version_info", lambda: ("2.1.0", "3.99.0"))
    with pytest.raises(InputError, match=r"this is Ray 2\.1\.0 on Python 3\.99\.0\. Install the same"):
        head.peers(cluster.address)


def test_closed_port_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No cluster answers at"):
            head.peers(f"127.0.0.1:{closed.getsockname()[1]}")


def test_port_of_another_server_is_named(cluster):
    with pytest.raises(InputError, match="does not answer as a cluster's head"):
        head.peers(cluster.head.agent_url.removeprefix("http://"))


@pytest.mark.parametrize("address", ["ray://127.0.0.1:1", "127.0.0.1:", "127.0.0.1:99999", "a b", ":6379"])
def test_bad_address_shows_a_good_one(address):
    with pytest.raises(InputError, match="write HOST:PORT"):
        head.resolved(address)


@pytest.mark.parametrize("listen", ["everywhere", "127.0.0.2"])
def test_head_listens_only_at_an_address_of_this_machine(listen):
    with pytest.raises(InputError, match="--listen takes"):
        start_cluster(listen=listen, port=0)


def test_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="with --port"):
        start_cluster(port=taken.getsockname()[1])
