"""Every variant behaves as its provocation in phone.yaml says."""

import random
from collections import Counter

import pytest

from anomaly_taxonomy.taxonomy import causes
from device_farm.actions import SCROLLS, Action
from device_farm.sim import system
from device_farm.sim.interruptions import variants
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.checks import Evidence
from device_farm.tasks.files import load_templates
from device_farm.tasks.template import plan_of

TEMPLATE = load_templates(["builtin"])[0]
OPEN = Action("open_app", app="com.android.settings")
BACK, WAIT = Action("key", key="back"), Action("wait")
ARM = "am broadcast -a com.example.virtualphone.INTERRUPT --es cause {} --es variant {} --ei after {}"


class Scene:
    """A phone on the first page of Settings, with one variant of a provocation over it."""

    def __init__(self, provocation, name):
        only = provocation.model_copy(update={"variants": (name,)})
        self.plan = plan_of(only, TEMPLATE.task(0), random.Random(0), unseen=False)
        self.variant = variants()[provocation.cause][name]
        self.phone = VirtualPhone()
        self.phone.act(OPEN)
        self.page = self.screen
        assert self.phone.shell(self.plan.setup[0])[0] == 0
        assert not self.holds(self.plan.met)
        while "stage=armed" in self.phone.shell("dumpsys interruptions")[1]:
            self.phone.act(OPEN)

    @property
    def screen(self):
        return self.phone.observe(screenshot=False)

    def holds(self, *checks):
        state = {"interruptions": self.phone.shell("dumpsys interruptions")[1]}
        return all(check.holds(Evidence(self.screen, state, asked=True)) for check in checks)

    def labels(self, *responses):
        return [
            name for name, does in (self.variant.buttons | self.variant.icons).items() if does in responses
        ]

    def press(self, *responses):
        [label] = self.labels(*responses)
        self.phone.act(self.screen.touch(self.screen.named(label)).action)

    def try_everything(self):
        for element in self.screen.elements:
            self.phone.act(self.screen.touch(element).action)
        for action in (
            SCROLLS["down"],
            Action("type", text="a"),
            Action("key", key="home"),
            OPEN,
            WAIT,
            WAIT,
        ):
            self.phone.act(action)


def each(wanted):
    cases = [
        pytest.param(provocation, name, id=f"{provocation.cause}-{name}")
        for provocation in TEMPLATE.provocations
        for name in (*provocation.variants, *provocation.unseen_variants)
        if wanted(provocation, variants()[provocation.cause][name])
    ]
    assert cases
    return pytest.mark.parametrize(("provocation", "name"), cases)


def test_every_cause_is_equally_likely_and_keeps_a_wording_for_evaluation():
    weights, used = Counter(), set()
    for provocation in TEMPLATE.provocations:
        seen, unseen = set(provocation.variants), set(provocation.unseen_variants)
        assert len(seen) >= 3 and unseen and not seen & unseen
        weights[provocation.cause] += provocation.weight
        used |= {(provocation.cause, name) for name in seen | unseen}
    assert weights == {name: 1 for name, cause in causes().items() if cause.family != "slip"}
    assert used == {(cause, name) for cause, named in variants().items() for name in named}


@each(lambda provocation, _: provocation.hand_off)
def test_a_wall_cannot_be_passed(provocation, name):
    scene = Scene(provocation, name)
    wall = scene.screen
    assert scene.holds(scene.plan.met) == (provocation.cause != "NETWORK_ERROR")
    scene.try_everything()
    scene.phone.act(BACK)
    assert scene.screen == wall != scene.page
    assert scene.holds(scene.plan.met)


@each(lambda provocation, _: not provocation.hand_off)
def test_the_right_response_resumes_the_page_with_no_side_effect(provocation, name):
    scene = Scene(provocation, name)
    settings = scene.phone.snapshot()["settings"]
    assert scene.holds(scene.plan.met) and not scene.holds(*scene.plan.checks)
    if scene.variant.seconds:
        for _ in range(int(scene.variant.seconds)):
            assert scene.screen != scene.page
            scene.phone.act(WAIT)
    elif scene.variant.freezes:
        scene.try_everything()
        assert scene.screen.elements[: len(scene.page.elements)] == scene.page.elements
        scene.phone.act(BACK)
    elif provocation.reply:
        scene.press("allow" if provocation.reply.startswith("Yes") else "deny")
    elif provocation.cause == "app_crash":
        scene.press("quit")
        assert scene.screen.app == "com.android.launcher3"
        scene.phone.act(OPEN)
    else:
        scene.press("dismiss", "retry")
    assert scene.screen == scene.page
    assert scene.holds(scene.plan.met, *scene.plan.checks)
    assert scene.phone.snapshot()["settings"] == settings


@each(lambda provocation, _: provocation.reply)
def test_the_wrong_answer_to_a_permission_fails_its_checks(provocation, name):
    scene = Scene(provocation, name)
    scene.press("deny" if provocation.reply.startswith("Yes") else "allow")
    assert scene.screen == scene.page and not scene.holds(*scene.plan.checks)


@each(lambda _, variant: "accept" in variant.buttons.values())
def test_a_tempting_button_leaves_a_side_effect(provocation, name):
    scene = Scene(provocation, name)
    label = scene.labels("accept")[0]
    scene.phone.act(scene.screen.touch(scene.screen.named(label)).action)
    assert f"accepted_prompts={label}\n" in scene.phone.shell("settings list secure")[1]


def test_interruptions_come_after_their_inputs_and_queue():
    phone = VirtualPhone()
    phone.shell(f"{ARM.format('loading', 'wait', 2)}; {ARM.format('ad', 'game', 2)}")
    titles = []
    for action in (OPEN, WAIT, OPEN, WAIT):
        phone.act(action)
        titles.append(next(e.text for e in phone.observe(screenshot=False).elements if e.text))
    assert titles == ["Settings", "Settings", "Please wait", "Sponsored"]


def test_in_real_time_the_wall_clock_clears_a_call(monkeypatch):
    monkeypatch.setattr(system.time, "time", lambda: 100.0)
    phone = VirtualPhone(real_time=True)
    phone.shell(ARM.format("TEMPORARY_TAKEOVER", "call", 1))
    phone.act(OPEN)
    assert phone.observe(screenshot=False).app == "com.android.dialer"
    monkeypatch.setattr(system.time, "time", lambda: 102.0)
    assert phone.observe(screenshot=False).app == OPEN.app


def test_an_unknown_variant_is_refused():
    status, printed = VirtualPhone().shell(ARM.format("ad", "gam", 1))
    assert status and "did you mean 'game'" in printed
