"""What a physical phone does, and the virtual one does not."""

import io
from dataclasses import replace

import pytest
from PIL import Image

from device_farm.actions import Action
from device_farm.drivers.android_text import confirm
from device_farm.drivers.images import check_image
from device_farm.episodes import passwords, provoke
from device_farm.episodes.guard import risk_of
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import ActionRefused, DeviceError
from device_farm.screen import Element, Screen
from tests.kit import FaultyPhone, play, task_of

TAP = Action("tap", 0.5, 0.8)


def showing(*elements):
    return Screen((100, 100), "app", elements)


def key(label, package="app"):
    return Element((40, 70, 60, 90), description=label, clickable=True, package=package)


def test_on_a_screen_with_no_tree_only_known_text_is_typed_or_stored():
    class Treeless(FaultyPhone):
        def observe(self, *, screenshot=True):
            return replace(super().observe(), elements=None, missing="could not get idle state")

    phone, task = Treeless(good=99), task_of("notes.create")
    episode = play(
        task, {0: "type hunter22", 1: f"type {task.instruction[-5:].strip()}", 2: "done"}, phone=phone
    )
    assert "hunter22" not in repr(episode)
    assert [action.text for action in phone.actions] == [task.instruction[-5:].strip()]


@pytest.mark.parametrize(
    "keyboard", ["com.google.android.inputmethod.latin", "com.samsung.android.honeyboard"]
)
def test_backspace_deletes_no_data_and_letter_keys_spell_a_password(keyboard):
    field = Element((0, 0, 100, 10), editable=True, password=True, focused=True)
    assert risk_of(TAP, showing(key("Delete", keyboard))) is None
    assert passwords.gives_a_password(TAP, showing(field, key("q", keyboard)), "")


@pytest.mark.parametrize("label", ["¥35.00 立即支付", "$4.99 Buy", "1-tap buy", "支付宝支付", "Subscribe"])
def test_paying_is_stopped_after_a_price_and_by_a_swipe_too_short_to_scroll(label):
    screen = showing(key(label))
    assert risk_of(TAP, screen) == risk_of(Action("swipe", 0.5, 0.8, 0.5, 0.801), screen) == "pay"
    assert risk_of(Action("swipe", 0.5, 0.8, 0.5, 0.3), screen) is None


def test_a_solution_waits_for_a_slow_screen_and_never_presses_twice():
    class Slow(FaultyPhone):
        """A tap lands only with the next action."""

        held = None

        def act(self, action):
            due, self.held = self.held, action if action.kind == "tap" else None
            for each in filter(None, (due, None if self.held else action)):
                super().act(each)

    task = task_of("contacts.delete")
    episode = run_episode(Slow(good=99), Job("g", 0, task), SolutionPolicy(task))
    assert [step.action.kind for step in episode.steps] == ["open_app", *["tap", "wait"] * 3, "done"]


def test_a_permission_that_android_will_not_revoke_leaves_nothing_owed():
    class Phone:
        def shell(self, command):
            return 0, "    install permissions:\n      android.permission.INTERNET: granted=true\n"

    owed = []
    with pytest.raises(DeviceError, match="does not let"):
        provoke.revoke(Phone(), "com.example.shop", "internet", owed.extend)
    assert owed == []


def test_the_clipboards_preview_is_not_a_paste():
    field = Element((0, 0, 100, 10), editable=True, focused=True, package="app")
    preview = Element((0, 80, 50, 90), "你好", package="com.android.systemui")
    with pytest.raises(ActionRefused, match="did not take"):
        confirm("你好", showing(field), showing(field, preview))


def test_a_protected_screen_is_black_though_its_bars_show():
    frame, file = Image.new("RGB", (1080, 2400)), io.BytesIO()
    frame.paste("white", (400, 2360, 680, 2372))
    frame.save(file, "PNG")
    with pytest.raises(ValueError, match="black"):
        check_image(file.getvalue())
