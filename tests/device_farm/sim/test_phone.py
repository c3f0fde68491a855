import io
import json

import pytest
from PIL import Image
from pydantic import ValidationError

from device_farm.actions import SCROLLS, Action
from device_farm.errors import ActionRefused
from device_farm.sim.catalogue import LAUNCHER, App, apps
from device_farm.sim.phone import VirtualPhone, diff


def look(phone):
    return phone.observe(screenshot=False)


def names(phone):
    return [element.name for element in look(phone).elements if element.name]


def tap(phone, *labels):
    for label in labels:
        screen = look(phone)
        phone.act(screen.touch(screen.named(label)).action)


def press(phone, key):
    phone.act(Action("key", key=key))


@pytest.fixture
def phone():
    return VirtualPhone()


def test_launcher_icons_open_every_app(phone):
    for package, app in ((package, app) for package, app in apps().items() if app.icon):
        if package != LAUNCHER and app.locale is None:
            tap(phone, app.name)
            assert look(phone).app == package
            press(phone, "home")


def test_back_unwinds_the_stack_and_then_leaves_the_app(phone):
    tap(phone, "Settings", "Network", "Hotspot")
    tap(phone, "Navigate up")
    assert "Airplane mode" in names(phone)
    press(phone, "back")
    press(phone, "back")
    assert look(phone).app == LAUNCHER


def test_a_running_app_resumes_where_it_was(phone):
    tap(phone, "Contacts", "New contact", "Name")
    phone.act(Action("type", text="Ada"))
    before = look(phone)
    press(phone, "recents")
    assert names(phone) == ["Navigate up", "Recent apps", "Contacts"]
    phone.act(Action("open_app", app="com.android.contacts"))
    assert look(phone) == before


def test_an_unknown_app_is_refused(phone):
    with pytest.raises(ActionRefused, match="not installed"):
        phone.act(Action("open_app", app="com.example.absent"))


def test_a_form_cannot_be_saved_empty_and_typed_text_stays_text(phone):
    tap(phone, "Notes", "New note", "Save")
    assert not look(phone).named("Save").enabled
    tap(phone, "Title")
    for part in ("{global.wifi_on}", " 你好"):
        phone.act(Action("type", text=part))
    tap(phone, "Save")
    assert "{global.wifi_on} 你好" in names(phone)


def test_search_narrows_a_list(phone):
    tap(phone, "Contacts", "Search")
    phone.act(Action("type", text="voice"))
    assert "Voicemail" in names(phone) and "Front desk" not in names(phone)


def test_a_long_list_scrolls_to_its_end_and_back(phone):
    tap(phone, "Settings", "About phone", "Date and time", "Time zone")
    top = look(phone)
    assert any(e.scrollable for e in top.elements) and "Toronto" not in names(phone)
    for _ in range(5):
        phone.act(SCROLLS["down"])
    assert "Toronto" in names(phone) and "Athens" not in names(phone)
    for _ in range(2):
        phone.act(SCROLLS["up"])
    assert look(phone) == top


def test_a_dialog_is_a_small_window_that_a_tap_outside_closes(phone):
    tap(phone, "Settings", "About phone", "Device name")
    left, top, right, bottom = look(phone).elements[0].bounds
    assert 0 < left < right < 1080 and 0 < top < bottom < 2400
    assert "Date and time" not in names(phone)
    phone.act(Action("tap", 0.5, 0.9))
    assert "Date and time" in names(phone)


def test_a_password_never_shows(phone):
    tap(phone, "Shop", "All products", "Yoga mat", "Add to cart", "Checkout", "Payment PIN")
    phone.act(Action("type", text="4711"))
    assert look(phone).named("Payment PIN").text == ""
    assert 'text="••••"' in phone.shell("uiautomator dump /dev/tty")[1]


def test_a_fork_goes_its_own_way_and_diff_names_the_change(phone):
    tap(phone, "Settings", "Network")
    twin = phone.fork()
    tap(twin, "Wi-Fi")
    assert look(phone).named("Wi-Fi").checked and not look(twin).named("Wi-Fi").checked
    assert diff(phone.snapshot(), twin.snapshot()) == {("settings", "global", "wifi_on"): ("1", "0")}


def test_a_snapshot_survives_json_and_later_input(phone):
    tap(phone, "Clock", "8:30")
    before, saved = look(phone), json.loads(json.dumps(phone.snapshot()))
    for _ in range(2):
        tap(phone, "Delete")
        assert "8:30" not in names(phone)
        phone.restore(saved)
        assert look(phone) == before


@pytest.mark.parametrize("size", [(1080, 2400), (720, 1280), (2400, 1080)])
def test_any_size_gives_a_screenshot_and_elements_that_fit(size):
    phone = VirtualPhone(size=size)
    tap(phone, "Notes", "Groceries", "Folder")
    screen = phone.observe()
    assert Image.open(io.BytesIO(screen.screenshot)).size == size
    for left, top, right, bottom in (element.bounds for element in screen.elements):
        assert 0 <= left < right <= size[0] and 0 <= top < bottom <= size[1]


def test_an_app_cannot_lead_to_a_missing_page():
    pages = {"main": {"body": [{"item": "Go", "do": [{"open": "mian"}]}]}}
    with pytest.raises(ValidationError, match="did you mean 'main'"):
        App(name="A", package="com.example.a", activity=".A", accent="#000000", pages=pages)
