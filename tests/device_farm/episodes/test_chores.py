from dataclasses import replace

import pytest

from anomaly_taxonomy.judges.state import judge
from device_farm.device import Health
from device_farm.drivers.ios import IosPhone
from device_farm.episodes.fit import misfit
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import InputError
from device_farm.fleet.hold import Hold, Slot
from device_farm.sim.ios.serve import serve_ios
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks import hooks
from device_farm.tasks.files import load_templates
from flywheel.api import Workspace
from flywheel.collecting.task_checks import check_tasks, list_tasks
from tests.kit import EXAMPLE_TASKS, FaultyPhone

BOTH = EXAMPLE_TASKS.with_name("both.yaml")
FILE = """
apps:
  Settings: {android: com.android.settings, ios: com.apple.Preferences}
  Shop: com.example.shop
templates:
  - id: t
    instruction: Open {page}
    params: {page: [Display]}
    extras: {other: ["it's"]}
    solution: [open_app: Settings, tap: "{page}"]
    checks: [screen: Font size]
"""
HOOKS = """
from pathlib import Path
SERVER = Path(__file__).with_name("server")
SERVER.write_text("imported")

def reset(device, values): SERVER.write_text(f"{device.info().platform} {values['page']} {values['other']}")
def rows(device, values): return [SERVER.read_text(), {"id": 1}]
def arrived(device, values): return device.observe().named("Font size") is not None
def forgetful(device, values): pass
def broken(device, values): raise ConnectionError("the server is down")
def endless(device, values):
    while True: device.observe()
def interrupt(device, values): raise KeyboardInterrupt
"""


@pytest.fixture
def load(tmp_path):
    """The task that FILE gives with some more keys."""

    def task(*lines, top=""):
        (tmp_path / "hooks.py").write_text(HOOKS)
        text = FILE.replace("checks:", "milestones:") if any("checks:" in line for line in lines) else FILE
        (tmp_path / "t.yaml").write_text(top + text + "".join(f"    {line}\n" for line in lines))
        return load_templates([tmp_path / "t.yaml"])[0].task(0)

    return task


def solve(task, phone=None):
    return run_episode(phone or VirtualPhone(), Job("g", 0, task), SolutionPolicy(task))


def test_the_example_passes_on_both_platforms_and_reads_alike(spare_ports):
    templates = load_templates([BOTH])
    assert {templates[0].split(n) for n in range(64)} == {"train", "validation", "held_out", "benchmark"}
    with serve_ios(1, spare_ports()) as [url]:
        for task in (templates[0].task(0), templates[1].task(0), templates[1].task(1)):
            episodes = [solve(task, phone) for phone in (VirtualPhone(), IosPhone(url))]
            assert [(e.platform, judge(e).reason, e.left_dirty) for e in episodes] == [
                ("android", "", False),
                ("ios", "", False),
            ]
            assert [e.last_screen.app for e in episodes] == ["Settings", "Settings"]


def test_python_and_ocr_are_read_on_the_phone_and_judged_from_the_stored_record(load, tmp_path):
    task = load(
        "setup: {call: hooks.py:reset}",
        "probes: {rows: {call: hooks.py:rows}}",
        "checks: [call: hooks.py:arrived, ocr: night light, {probe: rows, contains: '{other}'}]",
    )
    episode = solve(task)
    assert episode.state_after["rows"] == 'android Display it\'s\n{"id": 1}'
    (tmp_path / "hooks.py").unlink()
    with Workspace() as workspace:
        with workspace.database.transaction():
            workspace.episodes.add(episode)
        assert workspace.episodes.get(episode.key, screenshots=True) == episode
        assert judge(workspace.episodes.get(episode.key)).outcome == "pass"


def test_listing_runs_no_python_and_moving_the_files_changes_no_fingerprint(load, tmp_path):
    load("setup: {call: hooks.py:reset}")
    with Workspace() as workspace:
        assert list_tasks(workspace, workspace.config(overrides=[f"tasks.files=[{tmp_path / 't.yaml'}]"]))
    assert not (tmp_path / "server").exists()
    (moved := tmp_path / "moved {page}").mkdir()
    for name in ("t.yaml", "hooks.py"):
        (moved / name).write_bytes((tmp_path / name).read_bytes())
    assert len({load_templates([folder / "t.yaml"])[0].fingerprint for folder in (tmp_path, moved)}) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("setup: {call: hook.py:reset}", r"hook\.py: No such file"),
        ("setup: {call: hooks.py:rest}", "did you mean 'reset'"),
        ("setup: {call: hooks.reset}", r"file\.py:function"),
        ("setup: {tapp: OK}", r"t\.yaml:12: .*did you mean 'tap'"),
        ("setup: {switch: Wi-Fi}", "go together"),
        ("setup: {stop_app: Shopp}", "did you mean 'Shop'"),
        ("teardown: {network: off}", "belong in a setup"),
        ("start: {asked: true}", "neither answered nor asked"),
        ("vetoes: {xpath: '//*[@text='}", r"t\.yaml:12: .*not an XPath"),
        ("vetoes: {xpath: '//*[@txt]'}", "did you mean 'text'"),
        ("vetoes: {xpath: '//*[ends-with(@text, 1)]'}", "XPath 1.0"),
    ],
)
def test_a_mistake_is_found_when_the_file_is_read(load, line, message):
    with pytest.raises(InputError, match=message):
        load(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "setup: {call: hooks.py:broken}",
            "hooks.py:broken raised ConnectionError at line 10: the server is",
        ),
        ("vetoes: {call: hooks.py:forgetful}", "returned None"),
        ("start: {app: Settings}", "did not reach its start state (app: Settings)"),
        ("setup: [open_app: Settings, tap: Nowhere]", 'Cannot tap "Nowhere": the screen shows Settings'),
        ("setup: {revoke: FLYING, app: Shop}", "does not ask for android.permission.FLYING"),
    ],
)
def test_a_failed_setup_or_hook_is_an_environment_error(load, line, message):
    verdict = judge(solve(load(line)))
    assert verdict.outcome == "environment_error" and message in verdict.reason


def test_a_hook_that_polls_its_phone_for_ever_ends_the_episode_and_is_torn_down(load, monkeypatch):
    monkeypatch.setattr(hooks, "_MOST_S", 0.05)
    task = load("setup: {call: 'hooks.py:endless'}", "teardown: echo tidy")
    episode = solve(task, phone := FaultyPhone(good=99))
    assert episode.ending == "environment_error" and "hooks.py:endless raised TimeoutError" in episode.detail
    assert phone.commands == ["echo tidy"]


def test_a_hook_in_the_home_of_nobody_is_refused_with_a_message(load):
    with pytest.raises(InputError, match="there is no such user"):
        load("setup: {call: '~no-such-user/hooks.py:reset'}")


@pytest.mark.parametrize("key", ["tags", "phone_tags", "accounts"])
def test_two_words_without_brackets_do_not_pass_for_one(load, key):
    with pytest.raises(InputError, match="holds a comma"):
        load(f"{key}: work, home")


def test_a_setup_scrolls_to_its_element_sets_a_switch_once_and_skips_what_is_optional(load):
    task = load(
        "setup: [open_app: Settings, tap: About phone, tap: Date and time,"
        " &on {switch: Set time automatically,"
        " to: off}, *on, {tap: Skip, optional: true}, tap: Time zone, tap: Toronto, stop_app: Settings,"
        " {android: 'settings put global x {other}', ios: {tap: Nowhere}}]",
        "probes: {state: settings get global auto_time;"
        " settings get system time_zone; settings get global x}",
    )
    assert solve(task).state_before["state"].split() == ["0", "Toronto", "it's"]


@pytest.mark.parametrize(
    ("health", "word"), [(Health(False), "asleep"), (Health(True, locked=True), "locked")]
)
@pytest.mark.parametrize("line", ["setup: []", "setup: {key: home}"])
def test_a_locked_or_sleeping_phone_says_so_and_gets_no_input(load, health, word, line):
    phone = FaultyPhone(good=99)
    phone.health = lambda: health
    episode = solve(load(line), phone)
    assert (episode.ending, phone.actions) == ("environment_error", []) and word in episode.detail


def test_every_entry_of_a_teardown_runs_after_a_failure_and_after_ctrl_c(load):
    phone = FaultyPhone(good=99)
    assert solve(load("teardown: [nonsense, call: hooks.py:broken, echo last]"), phone).left_dirty
    for lines in (
        ["setup: {call: hooks.py:interrupt}", "teardown: echo last"],
        ["teardown: [call: hooks.py:interrupt, echo last]"],
    ):
        with pytest.raises(KeyboardInterrupt):
            solve(load(*lines), phone)
    assert phone.commands.count("echo last") == 3


def test_a_task_goes_only_to_a_phone_that_can_run_it(load):
    android = VirtualPhone().info()
    iphone = replace(android, platform="ios", apps={"com.apple.Preferences": ""})
    assert misfit(load("setup: {android: echo}"), iphone) == misfit(load("setup: echo"), android) == ""
    for line in ("teardown: echo", "probes: {a: echo}", "setup: {clear_app: Shop}"):
        assert "Android's shell" in misfit(load(line), iphone)
    assert misfit(load(), replace(iphone, apps={})) == "com.apple.Preferences"
    assert "Pixel 9" in misfit(load("models: Pixel 9"), android)
    assert "USB" in misfit(load("setup: {network: off}"), replace(android, networked=True))


STATE = (
    "dumpsys package com.example.shop | grep granted=; settings list global | grep -E 'wifi_on|mobile_data'"
)


@pytest.mark.parametrize("entry", ["{revoke: RECORD_AUDIO, app: Shop}", "{network: off}"])
def test_a_provocation_is_undone_even_by_the_next_holder_after_a_kill(load, entry):
    class Killed(FaultyPhone):
        dead = False

        def shell(self, command):
            self.dead |= command == "die"
            if self.dead:
                raise MemoryError
            return super().shell(command)

    phone = Killed(good=99)
    phone.shell("pm grant com.example.shop android.permission.RECORD_AUDIO; svc data disable")
    before = phone.shell(STATE)[1]
    episode = solve(load(f"setup: {entry}", f'probes: {{state: "{STATE}"}}'), phone)
    assert episode.state_before["state"] != before == phone.shell(STATE)[1]

    first, task = Hold(Slot("usb", lambda: phone)), load(f"setup: [{entry}, die]")
    with pytest.raises(MemoryError):
        first.run(Job("g", 0, task), SolutionPolicy(task))
    first.release()
    phone.dead = False
    assert phone.shell(STATE)[1] != before
    Hold(Slot("usb", lambda: phone)).clear_up()
    assert phone.shell(STATE)[1] == before


def test_clearing_an_app_gives_its_permissions_back(load):
    phone = FaultyPhone(good=99)
    phone.shell(grant := "pm grant com.example.shop android.permission.RECORD_AUDIO")
    assert not solve(load("setup: {clear_app: Shop}"), phone).left_dirty
    assert grant in phone.commands[phone.commands.index("pm clear com.example.shop") :]


@pytest.mark.parametrize(("app", "problem"), [("Shop", ""), ("Settings", "provoked and not met")])
def test_tasks_check_tries_the_provocations(load, tmp_path, app, problem):
    top = (
        "provocations: [{cause: NETWORK_ERROR, setup: {network: off}, met: {screen: Retry}, hand_off: true}]"
    )
    (file := tmp_path / "net.yaml").write_text(
        f"{top}\n{FILE.partition('templates')[0]}templates: [{{id: t, instruction: Open it,"
        f" checks: {{app: {app}}}, setup: {{key: home}}, solution: [open_app: {app}]}}]"
    )
    with Workspace() as workspace:
        [check] = check_tasks(workspace, workspace.config(overrides=[f"tasks.files=[{file}]"]))
    assert check.solution_passes and problem in check.problem and bool(problem) == bool(check.problem)
