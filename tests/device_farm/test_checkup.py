from dataclasses import replace

import pytest

from device_farm.checkup import check_phone
from device_farm.device import Health
from device_farm.drivers.captures import read_capture
from device_farm.errors import DeviceError
from device_farm.screen import Element, Screen
from device_farm.search_field import search_control
from device_farm.sim.phone import VirtualPhone


def trouble(phone, info=None):
    checks = check_phone(phone, info or phone.info())
    assert all(check.cure for check in checks if check.status in ("warn", "fail"))
    return {check.name: check.status for check in checks if check.status != "pass"}


def test_a_sound_phone_passes_and_is_left_as_it_was():
    phone = VirtualPhone()
    before = phone.snapshot()
    checks = check_phone(phone, phone.info())
    names = ["lock", "battery", "heat", "capture", "tree", "input", "typing"]
    assert [(check.name, check.status) for check in checks] == [(name, "pass") for name in names]
    assert phone.snapshot() == before


@pytest.mark.parametrize(
    ("health", "expected"),
    [
        (Health(True, 0.05, 41), {"battery": "fail", "heat": "warn"}),
        (Health(True, 0.2, 46), {"battery": "warn", "heat": "fail"}),
        (Health(True, hot=True), {"battery": "skip", "heat": "fail"}),
        (Health(True, 1), {"heat": "skip"}),
    ],
)
def test_battery_and_heat(health, expected):
    phone = VirtualPhone()
    phone.health = lambda: health
    assert trouble(phone) == expected


@pytest.mark.parametrize("health", [Health(False, 1, 20), Health(True, 1, 20, locked=True)])
def test_a_locked_phone_is_not_touched(health):
    phone = VirtualPhone()
    phone.health, phone.act = lambda: health, pytest.fail
    assert trouble(phone) == {"lock": "fail", "input": "skip", "typing": "skip"}


class Numb(VirtualPhone):
    """It drops touches without a word, and has a counter on its screen that changes at every look."""

    looks = 0

    def act(self, action):
        if action.kind not in ("tap", "swipe"):
            super().act(action)

    def observe(self, *, screenshot=True):
        self.looks += 1
        screen = super().observe(screenshot=screenshot)
        return replace(screen, elements=(*screen.elements, Element((0, 900, 90, 990), str(self.looks))))


def test_a_screen_that_changes_by_itself_does_not_pass_for_input():
    assert trouble(Numb()) == {"input": "fail", "typing": "skip"}


def test_text_that_arrives_changed_fails():
    phone = VirtualPhone()
    act = phone.act
    phone.act = lambda action: act(replace(action, text=action.text and action.text.replace("😀", "?")))
    assert trouble(phone) == {"typing": "fail"}


def test_with_no_search_field_a_swipe_tests_input():
    phone = VirtualPhone(size=(2400, 1080))
    assert trouble(phone, replace(phone.info(), apps={})) == {"typing": "warn"}


def test_a_drivers_own_cure_is_passed_on():
    def refuse(action):
        raise DeviceError("192.168.1.2:5555 refuses taps. Turn on the switch.")

    phone = VirtualPhone()
    phone.act = refuse
    [failure] = [check for check in check_phone(phone, phone.info()) if check.status == "fail"]
    assert (failure.name, failure.detail) == ("input", "192.168.1.2:5555 refuses taps")
    assert failure.cure == "Turn on the switch."


@pytest.mark.parametrize(
    ("element", "is_search"),
    [
        ({"text": "Ayarlarda ara", "resource_id": "app:id/search_action_bar", "clickable": True}, True),
        ({"role": "XCUIElementTypeSearchField", "hint": "Hae", "editable": True}, True),
        ({"hint": "搜索设置项", "editable": True}, True),
        ({"resource_id": "app:id/search_voice_btn", "clickable": True}, False),
        ({"text": "Search history", "clickable": True, "checkable": True}, False),
        ({"text": "Siri & Search", "clickable": True}, False),
        ({"hint": "Email", "editable": True}, False),
    ],
)
def test_only_a_search_is_taken_for_one_in_any_language(element, is_search):
    assert bool(search_control(Screen((9, 9), elements=(Element((0, 0, 9, 9), **element),)))) == is_search


def test_the_search_bar_of_a_real_settings_app_is_found(shared_data):
    screen = read_capture(shared_data / "screens" / "android" / "settings-top.xml")
    assert search_control(screen).short_id == "search_action_bar"
