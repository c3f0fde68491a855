"""What every `Device` must do. It may run on someone's phone, so it only opens pages and searches."""

import io

import pytest
from PIL import Image

from device_farm.actions import HOME, SCROLLS, Action
from device_farm.checkup import is_as_typed
from device_farm.errors import ActionRefused, DeviceError, UntypableText
from device_farm.search_field import SETTINGS, changes, open_fresh, search_field, typed


@pytest.fixture
def settings(phone, info):
    """The first page of Settings."""
    screen = open_fresh(phone, SETTINGS[info.platform])
    assert screen.app == SETTINGS[info.platform]
    return screen


@pytest.fixture
def clicks(info):
    if info.driver == "mobilegym":
        pytest.skip("in MobileGym, a long press or a double tap on a plain control does nothing")


def labels(screen):
    """Without the status bar, whose clock moves."""
    return {e.name for e in screen.elements if e.name and screen.box(e)[3] > 0.07}


def same_page(one, other):
    """A row's summary, such as the battery's charge, may have changed."""
    return len(labels(one) & labels(other)) > 0.7 * len(labels(one) | labels(other))


def link(screen):
    """A row of Settings that only opens a page: the lowest in full view with no switch beside it."""
    switches = [screen.box(e) for e in screen.elements if e.checkable]
    rows = [
        e
        for e in screen.elements
        for left, top, right, bottom in [screen.box(e)]
        if e.name and e.package == screen.app and not e.editable and left < 0.3
        if top > 0.2 and bottom < 0.85 and bottom - top < 0.3
        if not any(top - 0.03 < switch[3] and switch[1] < bottom + 0.03 for switch in switches)
    ]
    return max(rows, key=lambda e: (e.bounds[1] + e.bounds[3], e.clickable))


def test_info_names_the_phone_and_its_apps(phone, info):
    assert info.hardware_id and info.hardware_id == phone.info().hardware_id
    assert info.model and info.system and info.driver
    assert SETTINGS[info.platform] in info.apps
    assert sorted(info.size) == sorted(phone.observe().size)


def test_health_is_of_a_phone_ready_for_work(phone):
    health = phone.health()
    assert health.awake and not health.locked
    assert health.battery is None or 0 <= health.battery <= 1
    assert health.temperature_c is None or -10 < health.temperature_c < 70


def test_the_tree_and_the_screenshot_are_of_one_screen(phone, settings):
    screen = phone.observe()
    with Image.open(io.BytesIO(screen.screenshot)) as image:
        assert image.convert("RGB").getbbox()
        assert image.width / image.height == pytest.approx(screen.size[0] / screen.size[1], rel=0.01)
    assert screen.app == settings.app and same_page(screen, settings) and len(labels(screen)) > 2
    boxes = [screen.box(element) for element in screen.elements]
    assert all(left < right and top < bottom for left, top, right, bottom in boxes)
    assert max(box[2] for box in boxes) > 0.85 and max(box[3] for box in boxes) > 0.85
    assert settings.screenshot is None and settings.missing


def test_a_tap_opens_a_page_and_back_leaves_it(phone, settings, rig):
    row = link(settings)
    page, changed = changes(phone, settings.touch(row).action)
    assert changed
    if rig != "own":  # A maker may title a page differently from its row.
        assert row.name in labels(page)
    phone.act(Action("key", key="back"))
    assert same_page(phone.observe(screenshot=False), settings)


def test_a_long_press_lands_and_a_stopped_app_opens_on_its_first_page(phone, clicks, settings):
    assert changes(phone, settings.touch(link(settings), "long_press").action)[1]
    phone.stop_app(settings.app)
    assert phone.observe(screenshot=False).app != settings.app
    phone.act(Action("open_app", app=settings.app))
    assert same_page(phone.observe(screenshot=False), settings)


def test_a_swipe_scrolls(phone, settings):
    page, (after, changed) = settings, changes(phone, SCROLLS["down"])
    if not changed:  # Unlike a physical phone's, the virtual phone's first page fits on the screen.
        for name in ("About phone", "Date and time", "Time zone"):
            assert page.named(name), "the swipe changed nothing"
            page, _ = changes(phone, page.touch(page.named(name)).action)
        after, _ = changes(phone, SCROLLS["down"])
    assert after.app == settings.app and labels(after) - labels(page) and labels(after) & labels(page)


def test_home_leaves_the_app_and_waiting_does_nothing(phone, settings):
    phone.act(HOME)
    home = phone.observe(screenshot=False).app
    phone.act(Action("wait"))
    assert phone.observe(screenshot=False).app == home != settings.app


def test_recents_covers_the_app_or_is_refused(phone, info, settings):
    try:
        assert changes(phone, Action("key", key="recents"))[1]
    except ActionRefused:
        assert info.platform == "ios"
    phone.act(HOME)


@pytest.mark.parametrize("app", ["com.example.not.installed", "Not an app; echo"])
def test_an_unknown_app_is_refused(phone, settings, app):
    with pytest.raises(ActionRefused):
        phone.act(Action("open_app", app=app))
    assert phone.observe(screenshot=False).app == settings.app


def test_what_is_not_an_input_is_refused(phone):
    for action in (
        Action("done"),
        Action("answer", text="a"),
        Action("ask_user", text="a"),
        Action("hand_off", anomaly="NETWORK_ERROR"),
    ):
        with pytest.raises(ActionRefused):
            phone.act(action)


def test_a_shell_gives_status_and_output_and_an_iphone_has_none(phone, info):
    if info.platform == "ios":
        with pytest.raises(DeviceError):
            phone.shell("echo a")
    elif info.driver == "mobilegym":
        assert phone.shell("echo a")[0] == 127
    else:
        assert phone.shell("echo 'a  b'") == (0, "a  b\n")
        assert phone.shell("no-such-command")[0] == 127


@pytest.fixture(scope="class")
def search(phone, info):
    with search_field(phone, info) as found:
        if found is None or not typed(found.after):
            pytest.fail("Settings and Contacts show no search field; open each once, and answer its prompts")
        assert found.landed
        yield found


def held(phone):
    return "".join(typed(phone.observe(screenshot=False)))


class TestTyping:
    @pytest.mark.parametrize(
        "text", ["Qz 7", "你好", "😀é", "'a' \"b\" \\ `c` #&|<>*", "%s 100% %%s", "$(id) $HOME", "; reboot"]
    )
    def test_text_is_added_exactly(self, phone, info, search, text):
        before = held(phone)
        if info.driver == "adb" and not text.isascii():
            with pytest.raises(UntypableText, match="ASCII"):
                phone.act(Action("type", text=text))
            assert held(phone) == before
        else:
            phone.act(Action("type", text=text))
            # An empty field on an old Android shows its hint as its text.
            starts = [before, ""] if before == "".join(typed(search.after)) else [before]
            assert any(is_as_typed(held(phone), start + text, info) for start in starts)

    def test_a_line_break_arrives_or_the_step_says_why_not(self, phone, search):
        try:
            phone.act(Action("type", text="one\ntwo"))
        except (ActionRefused, UntypableText) as error:
            assert "line break" in str(error)
        else:
            assert held(phone).endswith("one\ntwo")


def test_a_double_tap_lands_and_enter_types_nothing(phone, clicks, info):
    with search_field(phone, info) as search:
        screen = open_fresh(phone, search.app)
        assert changes(phone, screen.touch(search.control, "double_tap").action)[1]
        before = held(phone)
        phone.act(Action("key", key="enter"))
        assert held(phone).strip() in (before, "")


def test_clear_empties_the_field_for_new_text(phone, search):
    phone.act(Action("type", text="zq old"))
    phone.act(Action("key", key="clear"))
    phone.act(Action("type", text="zq new"))
    assert held(phone) == "zq new"
