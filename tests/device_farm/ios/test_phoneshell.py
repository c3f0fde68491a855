"""Tasks in phoneshell's format, on the virtual iPhone through facebook-wda."""

import random
import time
from itertools import count

import pytest
import yaml

from anomaly_taxonomy.judges.panel import Panel
from device_farm.actions import Action
from device_farm.drivers import ios, settle
from device_farm.episodes import phoneshell
from device_farm.episodes.fit import misfit
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job, Reply
from device_farm.errors import DeviceError, InputError
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.files import load_templates
from device_farm.tasks.foreign.phoneshell_terms import Assertion, Step

SETTINGS, NOTES = "com.apple.Preferences", "com.apple.mobilenotes"
FRESH = [{"terminate": SETTINGS}, "home", {"open_app": "settings"}]
TIME_ZONES = [*FRESH, {"tap": "about"}, {"tap": "date and"}, {"tap": "time zone"}]
DONE = Action("done")


@pytest.fixture
def task_of(tmp_path):
    def make(**keys):
        path = tmp_path / "task.yaml"
        whole = {"id": "a.b", "name": "A", "instruction": "Do it", "app": SETTINGS, "setup": FRESH}
        path.write_text(yaml.safe_dump(whole | {"checks": [{"foreground_app": SETTINGS}]} | keys))
        return load_templates([path])[0].task(0)

    return make


@pytest.fixture
def phone(rig, monkeypatch):
    monkeypatch.setattr(settle, "WAIT_S", 0)
    return rig()[0]


class Doing:
    """Each move is an action, or the name of an element to tap."""

    def __init__(self, *moves):
        self.moves = moves

    def act(self, prefixes):
        [prefix] = prefixes
        move = [*self.moves, DONE][len(prefix.steps)]
        action = prefix.screen.touch(prefix.screen.named(move)).action if isinstance(move, str) else move
        return [Reply("test", "", action)]


def verdict(phone, task, *moves):
    return Panel().judge(run_episode(phone, Job("g", 0, task), Doing(*moves)))


def test_a_task_passes_once_it_is_done_and_is_torn_down(phone, task_of):
    task = task_of(
        setup=[*FRESH, {"tap": "netw"}, {"tap": "nothing says this"}, {"wait": {"seconds": 1.5}}],
        checks=[{"kind": "foreground_app", "app": SETTINGS}, {"check": "switch_on", "text": "roaming"}],
        teardown=[{"terminate": SETTINGS}, "home"],
    )
    assert "switch_on 'roaming'" in verdict(phone, task).reason
    assert verdict(phone, task, "Roaming").outcome == "pass"
    assert phone.observe(screenshot=False).app == ios.HOME


@pytest.mark.parametrize(
    ("kind", "true", "false"),
    [
        ("element_exists", {"text": "ROAM"}, {"text": "Bluetooth"}),
        ("text_on_screen", {"text": "mobile data"}, {"text": "mobile  dta"}),
        ("element_value", {"text": "wi-fi", "value": "1"}, {"text": "wi-fi", "value": "0"}),
        ("switch_off", {"text": "airplane"}, {"text": "wi-fi"}),
        ("regex_on_screen", {"text": r"Wi-Fi.{1,60}Mobile"}, {"text": "wi-fi"}),
        ("app_state", {"app": NOTES, "value": "not running"}, {"text": NOTES}),
    ],
)
def test_a_check_and_its_negation(phone, task_of, kind, true, false):
    checks = [{"kind": kind, **true}, {"kind": kind, **false, "negate": True}, {"kind": kind, **false}]
    task = task_of(setup=[*FRESH, {"tap": "Network"}], checks=checks)
    episode = run_episode(phone, Job("g", 0, task), Doing())
    assert [episode.state_after[str(check.phoneshell)] for check in task.checks] == ["true", "false", "false"]
    assert Panel().judge(episode).reason == f"a check fails ({task.checks[2]})"


def test_a_screenshot_is_read_by_ocr(phone, task_of, monkeypatch):
    monkeypatch.setattr(phoneshell, "read_text", lambda image: "About\nPhone" if image else "")
    assert task_of(checks=[{"ocr_contains": "x"}]).uses_ocr
    said = [Assertion(kind="ocr_contains", text=text) for text in ("about phone", "aboutphone")]
    assert [phoneshell.holds(check, phone, may_scroll=True) for check in said] == [True, False]


def test_what_lies_below_the_fold_is_looked_for_only_at_the_end(phone, task_of):
    def outcome(**check):
        task = task_of(setup=TIME_ZONES, checks=[{"text": "Tokyo", **check}])
        episode = run_episode(phone, Job("g", 0, task), Doing())
        assert episode.steps[0].screen.named("Tokyo") is None
        return Panel().judge(episode).outcome

    assert outcome(kind="element_exists") == "fail"
    assert outcome(kind="element_exists_anywhere") == "pass"
    assert outcome(kind="element_exists", negate=True) == "fail"


def test_a_setup_swipes_and_types(phone, task_of):
    scrolled = task_of(setup=[*TIME_ZONES, "swipe", {"swipe": "down"}], checks=[{"element_exists": "Tokyo"}])
    assert verdict(phone, scrolled).outcome == "pass"
    setup = [*FRESH, {"tap": "Network"}, {"tap": "Hotspot"}, {"tap": "Hotspot name"}, {"tap": "Name"}]
    typed = task_of(setup=[*setup, {"type": "{a} $(id)"}], checks=[{"element_exists": "{a} $(id)"}])
    assert verdict(phone, typed).outcome == "pass"


def test_an_answer_need_only_contain_the_text(phone, task_of):
    task = task_of(checks=[{"answer_contains": "MERIDIAN"}])
    assert verdict(phone, task, Action("answer", text="It says meridian.")).outcome == "pass"
    assert verdict(phone, task, Action("answer", text="It says median.")).outcome == "fail"


def test_the_agent_may_use_other_apps_and_the_guard_is_foretold(phone, task_of, tmp_path):
    task = task_of(
        checks=[{"app_state": SETTINGS}, {"kind": "app_state", "app": NOTES, "value": "background"}]
    )
    detour = Action("open_app", app="Notes"), Action("open_app", app="Settings")
    assert verdict(phone, task, *detour).outcome == "pass"

    off = {"instruction": "Turn Wi-Fi off", "checks": [{"switch_off": "Wi-Fi"}]}
    assert verdict(phone, task_of(**off), "Network", "Wi-Fi").veto
    assert "`allow` disconnect" in load_templates([tmp_path])[0].spec.notes[0]
    assert verdict(phone, task_of(**off, allow="disconnect"), "Network", "Wi-Fi").outcome == "pass"
    assert not load_templates([tmp_path])[0].spec.notes


def test_running_out_of_steps_or_time_fails_whatever_the_phone_shows(phone, task_of):
    assert verdict(phone, task_of(max_steps=1), Action("wait")).reason == "still going after 1 steps"

    class Slow(Doing):
        def act(self, prefixes):
            time.sleep(0.02)
            return super().act(prefixes)

    for policy in (Slow(), Slow(Action("wait"))):
        late = Panel().judge(run_episode(phone, Job("g", 0, task_of(timeout_seconds=0.01)), policy))
        assert (late.outcome, late.reason) == ("fail", "not done within 0.01 s")


def test_a_url_reaches_the_phone_as_it_is(rig):
    (phone, agent), opened = rig(), []
    agent._inputs["/url"] = lambda body: opened.append(body["url"])
    phoneshell.carry_out(Step(action="open_url", value="app://a?b='c d'&e=$(id)"), phone)
    assert opened == ["app://a?b='c d'&e=$(id)"]


class Showing:
    """An iPhone with these rows, each a label and its switch. A swipe deletes one."""

    def __init__(self, rows):
        self.rows = rows

    def observe(self, screenshot): ...

    def act(self, action):
        del self.rows[int(action.y * 8) - 1]

    def shell(self, command):
        cells = (
            f'<XCUIElementTypeCell label="{label}" x="0" y="{y}" width="400" height="100">'
            f'<XCUIElementTypeSwitch label="{label}" value="{on}" x="330" y="{y}" width="50" height="30"/>'
            "</XCUIElementTypeCell>"
            for (label, on), y in zip(self.rows, count(100, 100))
        )
        app = "XCUIElementTypeApplication"
        return 0, f'<{app} x="0" y="0" width="400" height="800">{"".join(cells)}</{app}>'


def test_only_plain_alarms_that_are_off_are_cleaned_away():
    kept = [("6:00AM, Gym", 0), ("8:00AM, Alarm", 1), ("9:00AM, Alarm, weekdays", 0)]
    phone = Showing([("7:30AM, Alarm", 0), *kept, ("10:30PM, Alarm", 0)])
    phoneshell.carry_out(Step(action="clean_alarms"), phone)
    assert phone.rows == kept


def test_an_empty_screen_proves_no_absence():
    with pytest.raises(DeviceError, match="empty"):
        phoneshell.holds(Assertion(kind="element_exists_anywhere", text="a"), Showing([]), may_scroll=True)


def test_it_is_for_iphones_and_is_never_trained_on(task_of, tmp_path):
    task = task_of(instruction="Type {name} and {{name}}", difficulty="easy")
    assert (task.instruction, task.length, task.max_steps) == ("Type {name} and {{name}}", 4, 25)
    assert task.split == "benchmark" and not list(
        load_templates([tmp_path])[0].instances("train", random.Random())
    )
    assert misfit(task, VirtualPhone().info()) == "an ios phone"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"checks": [{"kind": "screen_matches", "value": "0f"}]}, r"task.yaml:3: .*only phoneshell can"),
        ({"checks": [{"kind": "answer_contains", "text": "a", "negate": True}]}, "ignores `negate`"),
        ({"checks": [{"element_exist": "a"}]}, "should be 'foreground_app'"),
        ({"checks": [{"kind": "element_exists", "text": "a", "negated": True}]}, "did you mean 'negate'"),
        ({"checks": [{"regex_on_screen": "("}]}, "not a regular expression"),
        ({"checks": []}, "at least 1"),
        ({"setup": ["shake"]}, "should be 'home'"),
        ({"setup": [{"open_app": "Grab"}]}, "'Grab' is not a package"),
    ],
)
def test_what_cannot_be_honoured_is_named(task_of, keys, message):
    with pytest.raises(InputError, match=message):
        task_of(**keys)
