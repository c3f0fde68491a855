"""A farm of one phone in this process, and agents for it, so that the benchmark's tests need no Ray."""

from contextlib import nullcontext

import pytest

from anomaly_taxonomy.stand_ins import Advised
from device_farm.actions import Action
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Reply
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import DeviceError
from device_farm.fleet.work import retry_of
from device_farm.sim.phone import VirtualPhone

TASKS = """
include: [builtin]
templates:
  - id: quiet
    scenario: system
    instruction: Turn on Do Not Disturb
    split: train
    setup: ["settings put global zen_mode 0"]
    checks: [{call: "checks.py:is_on"}]
    may_change: {global: ^zen_mode=}
    solution: [open_app: Settings, tap: Sound, tap: Do Not Disturb]
  - id: text
    scenario: messaging
    instruction: "Text {name}: hello"
    params: {name: [Ada Stone, Ben Brook]}
    allow: [send]
    checks: [{probe: sms, contains: "address={name}, body=hello"}]
    may_change: {sms: }
    solution:
      [open_app: Messages, tap: Start chat, tap: To, type: "{name}", tap: Message, type: hello, tap: Send]
"""


def write_suite(folder):
    """Three tasks, of which one has Python in two files."""
    folder.mkdir(parents=True)
    (folder / "names.py").write_text("SETTING = 'zen_mode'\n")
    (folder / "checks.py").write_text(
        "import names\n\n\ndef is_on(device, values):\n"
        "    return device.shell(f'settings get global {names.SETTING}')[1].strip() == '1'\n"
    )
    (folder / "suite.yaml").write_text(TASKS)
    return folder / "suite.yaml"


class OnePhone:
    def __init__(self):
        self.phone, self.played = VirtualPhone(), []
        self.phones, self.size = {"one": self.phone.info()}, 1

    def require(self, task):
        pass

    def serve(self, works):
        for work in works:
            job = work and not work.is_dropped() and work.job
            if not job:
                yield None
            while job:
                episode = run_episode(self.phone, job, work.policy or SolutionPolicy(job.task))
                self.played.append(episode)
                yield episode
                job = retry_of(episode)


@pytest.fixture
def farm(monkeypatch):
    one = OnePhone()
    monkeypatch.setattr("flywheel.running.runs.farm_of", lambda *_, **__: nullcontext(one))
    return one


class LosesTaps(VirtualPhone):
    def act(self, action):
        super().act(action)
        if action.kind == "tap":
            raise DeviceError("the cable came out")


class Skipping(Advised):
    """Right, but for the tasks of which `skips` holds: there it says done at once."""

    def __init__(self, skips=lambda task: False):
        super().__init__()
        self.skips, self.tasks = skips, {}

    def brief(self, job):
        super().brief(job)
        self.tasks[job.key] = job.task

    def act(self, prefixes):
        done = Reply("skipping", "done", Action("done"))
        return [done if self.skips(self.tasks[p.key]) else Advised.act(self, [p])[0] for p in prefixes]
