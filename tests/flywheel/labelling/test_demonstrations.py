"""A person drives a phone in this process, as its host would let them."""

import itertools
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from anomaly_taxonomy.assess import assess
from device_farm.actions import Action
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.berth import Berth, Tenancy
from device_farm.fleet.errands import End, Input
from device_farm.fleet.glimpses import Glimpses
from device_farm.fleet.hold import Hold, Slot
from device_farm.fleet.messages import Roster
from device_farm.fleet.rules import Rules
from device_farm.fleet.visit import Visit
from device_farm.screen import Element, Screen
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.files import load_templates
from flywheel.bench.admission import DoNothing, _Gate
from flywheel.collecting.task_checks import check_tasks
from flywheel.devices.wall import Wall
from flywheel.labelling import demonstrations
from flywheel.labelling.drafts import _name_at
from flywheel.workspace import Workspace
from tests.kit import EXAMPLE_TASKS, FaultyPhone
from tests.processes import eventually

SMALL = (270, 600)
SECRET = "hunter2-密码"


class Person:
    def __init__(self, workspace, phone):
        self.workspace, self.phone, self.numbers, self.in_touch = workspace, phone, itertools.count(1), True
        tenancy = Tenancy(1, None, Rules(), lambda: self.in_touch)
        self.visit, slot = Visit(tenancy), Slot("a", lambda: phone, private=True)
        self.thread = threading.Thread(target=Berth().lend, args=[tenancy, slot, self.visit.serve])
        self.thread.start()

    def do(self, errand):
        return self.visit.ask(next(self.numbers), errand)

    def tap(self, *names):
        for name in names:
            screen = VirtualPhone.observe(self.phone, screenshot=False)
            self.do(Input(screen.touch(screen.named(name)).action))

    def type(self, text, **options):
        return [self.do(Input(Action("type", text=key), **options)) for key in (text[:2], text[2:]) if key][
            -1
        ]

    def begin(self, instruction):
        self.begun = demonstrations.of_instruction(self.workspace, instruction)
        assert self.do(self.begun).steps == ()

    def stop(self, ending=None):
        sight = self.do(End(ending or Action("done")))
        self.episode = sight.episode
        return demonstrations.keep(self.workspace, self.begun, sight.episode, left_out=sight.left_out)


@pytest.fixture
def person():
    people = []
    with Workspace() as workspace:
        (workspace.folder / "flywheel.yaml").write_text(f"tasks: {{files: [{EXAMPLE_TASKS}]}}")
        yield (
            lambda phone=None: (
                people.append(Person(workspace, phone or VirtualPhone(size=SMALL))) or people[-1]
            )
        )
    for one in people:
        one.visit.end()
        one.thread.join()


def checked(person, kept):
    config = person.workspace.config(None, [f"tasks.files=[{kept.draft}]"])
    [check] = check_tasks(person.workspace, config, device="virtual")
    return check.solution_passes, check.doing_nothing_fails, check.problem


def task_in(kept):
    return load_templates([kept.draft])[0].task(0)


def test_a_switch_gives_samples_and_a_draft_that_checks_out(person):
    me = person()
    me.tap("Settings", "Sound")  # The app is left on another page than its first.
    me.begin("Turn on auto-rotate")
    me.tap("Settings", "Display", "Auto-rotate")
    kept = me.stop()
    assert checked(me, kept) == (True, True, "")
    task = task_in(kept)
    assert [move.parts for move in task.solution] == [
        ("open_app", "Settings"), ("tap", "Display"), ("tap", "Auto-rotate")
    ]  # fmt: skip
    assert list(map(str, task.checks)) == ["screen: Auto-rotate, checked: True", "app: com.android.settings"]
    assert 'switch "Auto-rotate"' in map(str, task.setup)
    stored = me.workspace.ledger.of(me.workspace.episodes.get(kept.episode))
    assert stored.episode.task == task
    assert [(sample.kind, sample.source) for sample in stored.samples] == [("demonstration", "person")] * 4


@pytest.mark.parametrize(
    "taps",
    [
        ("Display", "Screen timeout", "15 seconds"),
        ("Notifications", "Clock", "Badge", "Banner"),
        ("Battery",),
    ],
)
def test_other_settings_tasks_check_out(person, taps):
    me = person()
    me.begin("Do it")
    me.tap("Settings", *taps)
    assert checked(me, me.stop()) == (True, True, "")


def test_keystrokes_merge_and_text_stays_text_in_a_draft_that_overwrites_nothing(person):
    me, name = person(), "{x} '张三' \"#: {{y}} null"
    drafts = []
    for _ in range(2):
        me.phone.shell("settings put global device_name Phone")
        me.begin(f"Rename it to {name}\n# on")
        me.tap("Settings", "About phone", "Device name", "Name")
        me.do(Input(Action("key", key="clear")))
        me.type(name + "oops")
        me.do(Input(erase=4))
        me.tap("Save")
        drafts.append(me.stop())
    assert [step.action.text for step in me.episode.steps if step.action.kind == "type"] == [name]
    task = task_in(drafts[1])
    assert task.instruction == f"Rename it to {name}\n# on" and task.checks[0].screen == name
    assert checked(me, drafts[1]) == (True, True, "")
    assert len(load_templates([me.workspace.folder / "tasks"])) == 2


def test_backspace_into_older_text_is_a_clear_and_the_rest_typed(person):
    me = person()
    me.tap("Settings", "About phone", "Device name", "Name")
    me.do(Input(Action("key", key="clear")))
    me.type("owl")
    me.begun = replace(demonstrations.of_instruction(me.workspace, "x"), restarts_apps=False)
    me.do(
        replace(me.begun, job=replace(me.begun.job, task=me.begun.job.task.model_copy(update={"setup": ()})))
    )
    me.type("s")
    me.do(Input(erase=2))
    assert me.type("n").steps == ("key clear", "type own")


def test_a_templates_checks_judge_the_person_and_its_teardown_runs(person):
    me = person()
    [choice] = [c for c in demonstrations.task_choices(me.workspace) if c.template == "example.auto_rotate"]
    outcomes = []
    for taps in (("Settings", "Display"), ("Settings", "Display", "Auto-rotate")):
        me.begun = demonstrations.of_choice(me.workspace, choice)
        me.do(me.begun)
        me.tap(*taps)
        outcomes.append(me.stop().outcome)
        assert me.phone.shell("settings get system accelerometer_rotation")[1].strip() == "0"
    assert outcomes == ["fail", "pass"] and not (me.workspace.folder / "tasks").exists()


def test_a_task_that_admission_tried_is_offered_and_a_persons_pass_counts_there(person):
    me, task = person(), load_templates([EXAMPLE_TASKS])[1].task(0)
    me.workspace.record(assess(run_episode(VirtualPhone(), Job("bench/idle", 0, task), DoNothing())))
    me.begun = demonstrations.of_choice(me.workspace, demonstrations.task_choices(me.workspace)[0])
    me.do(me.begun)
    me.tap("Settings", "Display", "Auto-rotate")
    kept = me.stop()
    gate = _Gate(SimpleNamespace(workspace=me.workspace, device_kinds=list), "bench", None, "")
    assert gate._demonstration(task) == kept.episode
    assert not any(choice.episode for choice in demonstrations.task_choices(me.workspace))


def test_an_instruction_that_is_held_out_is_not_recorded(person):
    me, template = person(), load_templates([EXAMPLE_TASKS])[0]
    held_out = next(task for task in map(template.task, range(64)) if task.split == "held_out")
    with pytest.raises(InputError, match="kept for evaluation"):
        me.begin(held_out.instruction)


class SigningIn(VirtualPhone):
    """Its Battery page wants a password, and the page after it shows that."""

    tree, typed, stage, taps = True, "", "before", 0

    def observe(self, *, screenshot=True):
        screen = super().observe(screenshot=screenshot)
        if self.stage == "wall":
            field = Element((0, 0, *SMALL), editable=True, focused=True, password=True)
            return replace(screen, elements=(field,) if self.tree else None)
        shown = Element((0, 580, *SMALL), f"You typed {self.typed}")
        return replace(screen, elements=(*screen.elements, shown)) if self.typed else screen

    def act(self, action):
        if self.stage != "wall":
            super().act(action)
            self.taps += action.kind == "tap"
            self.stage = "wall" if self.taps == 2 else self.stage
        elif action.kind == "type":
            self.typed += action.text
        else:
            self.stage = "after"


@pytest.mark.parametrize("tree", [True, False])
def test_a_password_reaches_the_phone_and_nothing_else(person, tree):
    me = person(SigningIn(size=SMALL))
    me.phone.tree = tree
    me.begin("Look at the battery")
    me.tap("Settings", "Battery")
    sight = me.type(SECRET)
    assert me.phone.typed == SECRET and (sight.secret, sight.blind) == (tree, not tree)
    me.do(Input(Action("key", key="enter")))
    kept = me.stop()
    assert [step.action.kind for step in me.episode.steps] == ["tap", "tap", "done"]
    assert "hunter" not in repr(me.episode) + kept.text + repr(sight.steps)
    assert me.episode.last_screen.screenshot is None and "left out" in kept.text


def test_text_on_a_screen_with_no_tree_is_kept_if_the_person_says_so(person):
    me = person(SigningIn(size=SMALL))
    me.phone.tree = False
    me.begin("Look at the battery")
    me.tap("Settings", "Battery")
    assert me.type("cats", secret=False).steps[-1] == "type cats"


@pytest.mark.parametrize("taps", [(), ("Name",)])
def test_a_hidden_code_that_is_mended_with_backspace_stays_out(person, taps):
    me = person()
    me.begin("Rename it")
    me.tap("Settings", "About phone", "Device name", "Name")
    me.do(Input(Action("key", key="clear")))
    me.type("918270", secret=True)
    me.tap(*taps)
    me.do(Input(erase=1))
    me.type("3", secret=True)
    me.tap("Save")
    kept = me.stop()
    assert "91827" not in repr([(s.action, s.screen.elements) for s in me.episode.steps]) + kept.text


class WithBoxes(VirtualPhone):
    code = ""

    def observe(self, *, screenshot=True):
        screen = super().observe(screenshot=screenshot)
        boxes = (Element((40 * n, 0, 40 * n + 30, 30), c, editable=True) for n, c in enumerate(self.code))
        return replace(screen, elements=(*screen.elements, *boxes))

    def act(self, action):
        if action.kind == "type":
            self.code += action.text
        else:
            super().act(action)


@pytest.mark.parametrize("pieces", [["9182"], "9182"], ids=["at once", "box by box"])
def test_a_code_shown_one_digit_to_a_box_stays_out(person, pieces):
    me = person(WithBoxes(size=SMALL))
    me.begin("Enter the code")
    me.tap("Settings")
    for piece in pieces:
        me.type(piece, secret=True)
        me.do(Input(Action("tap", 0.5, 0.01)))
    me.stop()
    assert me.phone.code == "9182" and me.episode.screens[0].screenshot
    assert not any(screen.screenshot for screen in me.episode.screens[1:])
    assert not {e.text for screen in me.episode.screens for e in screen.elements} & set("9182")


def test_a_person_who_holds_one_phone_does_not_keep_another_paused(person, monkeypatch):
    monkeypatch.setattr("flywheel.devices.wall.roster_of", lambda _: Roster(paused=frozenset("ab")))
    assert Wall(person().workspace.folder)._roster("a").paused == {"a"}


def test_an_error_does_not_quote_what_was_typed(person):
    class Quoting(VirtualPhone):
        def act(self, action):
            raise DeviceError(f"input text {action.text}: failed")

    problem = person(Quoting()).do(Input(Action("type", text=SECRET))).problem
    assert problem and SECRET not in problem


def test_an_errand_that_comes_twice_is_done_once_and_an_expired_lease_cannot_act(person):
    me, home = person(FaultyPhone(good=9)), Input(Action("key", key="home"))
    assert me.visit.ask(1, home) is me.visit.ask(1, home)
    me.in_touch = False
    assert "expired" in me.visit.ask(2, home).problem
    assert len(me.phone.actions) == 1


def test_a_tap_whose_fate_is_unknown_ends_the_recording(person):
    me = person(FaultyPhone(good=1))
    me.begin("Open it")
    sight = me.do(Input(Action("tap", 0.5, 0.5)))
    assert sight.steps is None and sight.episode is None and "Nothing was recorded" in sight.problem


def test_androids_unnamed_switch_and_the_blank_end_of_a_row_go_by_the_rows_label():
    row = Element((0, 0, 1000, 100), clickable=True)
    title = Element((0, 0, 300, 50), "Dark theme", depth=1)
    switch = Element(
        (900, 0, 1000, 100), resource_id="android:id/switch_widget", depth=1, checkable=True, clickable=True
    )
    screen = Screen((1000, 1000), "com.android.settings", (row, title, switch))
    assert {_name_at(Action("tap", x, 0.07), screen) for x in (0.6, 0.95)} == {"Dark theme"}


def test_a_phone_is_glanced_at_only_when_asked_for_seldom_and_not_while_it_is_held():
    phone, reads, glimpses = VirtualPhone(), [], Glimpses()
    slot = Slot("a", VirtualPhone, hardware_id="a", glance=lambda: reads.append(1) or phone.screenshot())
    hold = Hold(slot)
    glimpses.saw("a", phone.observe(screenshot=False))
    [during] = glimpses.newer([slot], {}).values()
    eventually(lambda: glimpses._due["a"] < float("inf"))
    assert during.screen.named("Settings") and not reads
    hold.release()
    eventually(lambda: glimpses.newer([slot], {"a": during.at}))
    [after] = glimpses.newer([slot], {}).values()
    assert after.screen.screenshot.startswith(b"\xff\xd8") and not glimpses.newer([slot], {"a": after.at})
    assert reads == [1]
