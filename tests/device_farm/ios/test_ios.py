"""The driver against the served iPhone: its ordinary work, then each quirk."""

import io
import json
import socket
from dataclasses import replace

import pytest
import wda
from PIL import Image

from anomaly_taxonomy.judges.state import judge
from device_farm.actions import SCROLLS, Action
from device_farm.checkup import check_phone
from device_farm.drivers import settle
from device_farm.drivers.ios import IosPhone
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import ActionRefused, DeviceError, InputError, UntypableText
from device_farm.sim.ios import agent as agent_module
from device_farm.sim.ios.iphone import WdaError
from device_farm.sim.ios.serve import serve_agents
from device_farm.sim.ios.source import BUNDLES, PACKAGES
from device_farm.sim.timing import Profile
from device_farm.tasks.files import load_templates

SETTINGS, NOTES, HOME = "com.apple.Preferences", "com.apple.mobilenotes", "com.apple.springboard"
BACK = Action("key", key="back")


def names(phone):
    return [element.name for element in phone.observe(screenshot=False).elements if element.name]


def tap(phone, *labels):
    for label in labels:
        screen = phone.observe(screenshot=False)
        phone.act(screen.touch(screen.named(label)).action)


def opened(rig, app, *quirks, **options):
    """The quirks start once the app is open."""
    phone, agent = rig(**options)
    phone.act(Action("open_app", app=app))
    phone.observe(screenshot=False)
    agent.quirks.update(quirks)
    agent.inputs.clear()
    return phone, agent


def in_field(rig, label, *quirks):
    phone, agent = opened(rig, NOTES, *quirks)
    tap(phone, "New note", label)
    agent.inputs.clear()
    return phone, agent


def held(agent):
    """What the phone itself has in the field."""
    return next(e.text for e in agent.iphone.phone.observe(screenshot=False).elements if e.focused)


def show_alert(agent):
    status, said = agent.iphone.phone.shell(
        "am broadcast -a com.example.virtualphone.INTERRUPT --es cause rating_prompt --es variant enjoying"
    )
    assert status == 0, said


@pytest.mark.parametrize("orientation", ["PORTRAIT", "LANDSCAPE"])
@pytest.mark.parametrize("scale", [2, 3])
def test_bounds_and_size_are_in_the_screenshots_pixels(rig, scale, orientation):
    phone, agent = opened(rig, SETTINGS, scale=scale)
    wda.Client(phone.url).orientation = orientation
    screen, truth = phone.observe(), agent.iphone.phone.observe(screenshot=False)
    assert screen.size == truth.size == Image.open(io.BytesIO(screen.screenshot)).size
    assert screen.named("Devices").bounds == pytest.approx(truth.named("Devices").bounds, abs=scale)
    tap(phone, "Devices")
    assert "Use Bluetooth" in names(phone)


def test_the_hardware_id_is_the_same_at_another_address(rig):
    phone, agent = rig(apps={"com.example.shop": "2.1"})
    with serve_agents([agent]) as [other]:
        assert IosPhone(other + "/").info().hardware_id == phone.info().hardware_id
    info = phone.info()
    assert (info.locale, info.apps["com.example.shop"], info.networked) == ("en-US", "2.1", False)


def test_a_proxy_in_the_environment_is_not_used(rig, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.delenv("NO_PROXY", raising=False)
        assert rig(timeout_s=10)[0].info().platform == "ios"


def test_a_silent_port_times_out_and_a_closed_one_names_the_forward():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(DeviceError, match="timed out"):
            IosPhone(url, timeout_s=0.05).info()
    with pytest.raises(DeviceError, match=f"Nothing listens at {url}.*iproxy"):
        IosPhone(url).observe()
    with pytest.raises(InputError, match="http://HOST:8100"):
        IosPhone("localhost:8100")


def test_back_taps_the_bars_button_and_otherwise_swipes_from_the_edge(rig):
    phone, agent = opened(rig, SETTINGS)
    first = names(phone)
    tap(phone, "Display")
    phone.act(BACK)
    assert names(phone) == first
    phone.act(BACK)
    assert names(phone) == first
    assert list(agent.inputs) == ["/wda/tap", "/wda/tap", "/wda/dragfromtoforduration"]


def test_back_is_refused_at_an_alert(rig):
    phone, agent = opened(rig, SETTINGS)
    show_alert(agent)
    phone.observe(screenshot=False)
    with pytest.raises(ActionRefused, match="alert"):
        phone.act(BACK)


def test_recents_opens_the_app_switcher(rig):
    phone, agent = opened(rig, SETTINGS)
    phone.act(Action("key", key="recents"))
    assert agent.iphone.phone.snapshot()["stacks"][PACKAGES[HOME]][-1]["page"] == "recents"
    phone.act(Action("key", key="home"))
    assert agent.iphone.phone.snapshot()["stacks"][PACKAGES[HOME]][-1]["page"] == "main"


@pytest.mark.parametrize("text", ["你好 😀 é", "'a' \"b\" <&>", "one\ntwo\n", "%s $(id) ; reboot", "Text"])
def test_text_arrives_as_given(rig, text):
    phone, agent = in_field(rig, "Text")
    phone.act(Action("type", text=text))
    assert held(agent) == text
    phone.act(Action("type", text=text))
    assert held(agent) == text * 2


def test_a_field_is_read_whole_though_the_tree_cuts_it_off(rig):
    phone, _ = in_field(rig, "Text")
    for text in ("长" * 200, "end"):
        phone.act(Action("type", text=text))
    assert "长" * 171 not in wda.Client(phone.url).source()
    assert phone.observe(screenshot=False).focused_field.text == "长" * 200 + "end"


def test_what_cannot_arrive_as_text_is_not_sent(rig):
    phone, agent = in_field(rig, "Title")
    with pytest.raises(ActionRefused, match="line break"):
        phone.act(Action("type", text="a\nb"))
    with pytest.raises(UntypableText):
        phone.act(Action("type", text="a\b"))
    phone.act(BACK)
    with pytest.raises(ActionRefused, match="focus"):
        phone.act(Action("type", text="a"))
    assert "/wda/keys" not in agent.inputs


def test_a_tap_on_a_field_shows_as_a_change(rig):
    phone, _ = in_field(rig, "Title")
    before = phone.observe(screenshot=False)
    tap(phone, "Text")
    after = phone.observe(screenshot=False)
    assert [[e.name for e in screen.elements if e.focused] for screen in (before, after)] == [
        ["Title"],
        ["Text"],
    ]


def at_the_pin(rig):
    phone, agent = opened(rig, "com.example.shop")
    state = agent.iphone.phone.snapshot()
    stack = state["stacks"]["com.example.shop"]
    stack.append(stack[0] | {"page": "payment"})
    agent.iphone.phone.restore(state)
    return phone, agent


def test_a_password_field_has_the_focus_only_once_tapped_and_shows_no_text(rig):
    phone, _ = at_the_pin(rig)
    assert not phone.observe().named("Payment PIN").focused
    tap(phone, "Payment PIN")
    phone.act(Action("type", text="1234"))
    field = phone.observe().named("Payment PIN")
    assert (field.password, field.focused, field.text) == (True, True, "")


def test_focus_error_is_taken_for_a_password_field(rig):
    phone, agent = at_the_pin(rig)
    agent.quirks.add("focus-error")
    assert phone.observe().named("Payment PIN").focused


def test_the_checkup_passes_with_a_focus_error(rig):
    phone, _ = rig("focus-error")
    assert {check.status for check in check_phone(phone, phone.info())} == {"pass"}


def test_a_moving_screen_is_waited_out(rig):
    phone, agent = opened(rig, SETTINGS, profile=Profile(animation_median_s=0.2))
    tap(phone, "Display")
    seen, rest = phone.observe(screenshot=False), agent.iphone.phone.system.window().elements
    # The slide's last few points are so slow that two looks there can agree.
    assert seen.named("Navigate up").bounds[0] < seen.size[0] / 50 and seen.named(rest[-1].name)


def test_video_does_not_hold_up_an_observation(rig, monkeypatch):
    monkeypatch.setattr(settle, "RESTLESS_S", 0.1)
    phone, _ = rig("video")
    assert phone.observe().screenshot != phone.observe().screenshot


def test_locked_phone_is_sent_nothing_and_is_not_unlocked(rig):
    phone, agent = rig("locked")
    for action in (Action("tap", 0.5, 0.5), Action("key", key="home"), Action("open_app", app=SETTINGS)):
        with pytest.raises(DeviceError, match="is locked"):
            phone.act(action)
    assert phone.health().locked and not agent.inputs


def test_hot_phone_says_so(rig):
    assert [rig(*quirks)[0].health().hot for quirks in ([], ["hot"])] == [False, True]


def test_dropped_writes_are_found_out(rig):
    phone, agent = in_field(rig, "Title")
    agent.quirks.add("dropped-writes")
    for action in (Action("type", text="a"), Action("key", key="home"), Action("open_app", app=SETTINGS)):
        with pytest.raises(DeviceError, match=r"(?i)restart WebDriverAgent"):
            phone.act(action)
    with pytest.raises(DeviceError, match="still running"):
        phone.stop_app(NOTES)


def test_false_launch_is_the_rigs_fault_unless_the_app_is_unknown(rig):
    phone, _ = rig("false-launch")
    with pytest.raises(DeviceError, match="did not open"):
        phone.act(Action("open_app", app=SETTINGS))
    with pytest.raises(ActionRefused, match="no app"):
        phone.act(Action("open_app", app="com.example.absent"))


def test_only_a_missing_app_that_nobody_declared_is_the_agents_mistake(rig, monkeypatch):
    def time_out(bundle):
        raise WdaError("timeout", f"The application '{bundle}' cannot be launched within 300 seconds timeout")

    phone, agent = rig()
    with pytest.raises(ActionRefused, match="no app"):
        phone.act(Action("open_app", app="com.example.absent"))
    with pytest.raises(DeviceError, match="Install the app"):
        phone.act(Action("open_app", app="com.apple.weather"))
    monkeypatch.setattr(agent.iphone, "launch", time_out)
    with pytest.raises(DeviceError, match="cannot be launched"):
        phone.act(Action("open_app", app="com.example.shop"))


def test_dead_wda_behind_an_open_port_is_named(rig):
    with pytest.raises(DeviceError, match="stays open without it"):
        rig("dead-wda")[0].info()


def test_zero_window_accepts_no_alert(rig):
    phone, agent = opened(rig, SETTINGS, scale=3)
    show_alert(agent)
    alert = phone.observe()
    agent.quirks.update(["zero-window", "no-tree"])
    assert phone.observe().size == alert.size and not agent.inputs
    phone.act(alert.touch([e for e in alert.elements if e.clickable][-1]).action)
    assert agent.iphone.phone.system.interruption() is None


@pytest.mark.parametrize(
    ("quirk", "landed", "said"),
    [("tap-error", 1, "refused"), ("drop-after-write", 1, "may have"), ("drop-before-write", 0, "may have")],
)
def test_a_tap_whose_fate_is_unknown_is_sent_once(rig, quirk, landed, said):
    phone, agent = opened(rig, SETTINGS, quirk)
    with pytest.raises(DeviceError, match=said):
        tap(phone, "Display")
    assert len(agent.inputs) == landed
    assert sum("/wda/tap" in request for request in agent.requests) == 1


def test_drop_reads_are_tried_again(rig):
    phone, _ = opened(rig, SETTINGS, "drop-reads")
    tap(phone, "Devices")
    assert "Use Bluetooth" in names(phone)


def test_old_wda_taps_types_and_names_its_app(rig):
    phone, agent = opened(rig, NOTES, "old-wda")
    with pytest.raises(ActionRefused, match="focus"):
        phone.act(Action("key", key="enter"))
    tap(phone, "New note", "note_title")
    phone.act(Action("type", text="Tit"))
    assert held(agent) == "Tit" and phone.observe().app == NOTES
    assert list(agent.inputs) == ["/wda/tap", "/wda/tap", "/wda/keys"]


def test_session_goes_home_and_the_app_is_brought_back(rig):
    phone, agent = rig("session-goes-home")
    agent.iphone.launch(SETTINGS)
    assert phone.observe().app == SETTINGS


def test_a_running_session_is_joined_so_that_its_app_lives(rig):
    phone, agent = rig()
    other = wda.Client(phone.url).session(SETTINGS)
    answering = {"defaultAlertAction": "accept", "autoClickAlertSelector": "**/XCUIElementTypeButton"}
    other.appium_settings(answering)
    assert phone.observe().app == SETTINGS and agent.session == other.session_id
    assert not any(other.appium_settings()[name] for name in answering)


def test_session_expires_and_each_input_still_lands_once(rig):
    phone, agent = opened(rig, SETTINGS, "session-expires")
    tap(phone, "Display", "Navigate up", "Devices")
    assert "Use Bluetooth" in names(phone) and len(agent.inputs) == 3


def test_app_crash_shows_and_is_not_hidden_by_a_retry(rig):
    phone, agent = rig("app-crash")
    wda.Client(phone.url).session(SETTINGS)
    tap(phone, "Display")
    assert phone.observe().app == HOME
    with pytest.raises(DeviceError, match="possibly crashed"):
        tap(phone, "Notes")
    assert len(agent.inputs) == 1
    tap(phone, "Notes")
    assert phone.observe().app == NOTES


def test_slow_source_and_slow_w3c_drag_are_never_met(rig, monkeypatch):
    waits = []
    monkeypatch.setattr(agent_module, "time", type("Clock", (), {"sleep": waits.append}))
    phone, agent = opened(rig, SETTINGS, "slow-source", "slow-w3c-drag")
    phone.act(SCROLLS["down"])
    assert names(phone) and agent.inputs and not waits
    wda.Client(phone.url).source()
    assert waits


def test_deep_tree_is_read_to_its_end(rig):
    phone, _ = rig("deep-tree")
    assert 'label="Notes"' not in wda.Client(phone.url).source()
    assert "Notes" in names(phone)


def test_a_tree_at_the_depth_limit_says_so_and_brings_a_screenshot(rig, monkeypatch):
    monkeypatch.setattr("device_farm.sim.ios.source._DEEP", 70)
    screen = rig("deep-tree")[0].observe(screenshot=False)
    assert "62 levels" in screen.missing and screen.screenshot


def test_infinite_rect_and_rows_scrolled_away_are_left_out(rig):
    phone, agent = opened(rig, SETTINGS, "infinite-rect")
    agent.iphone.turn("LANDSCAPE")
    source = wda.Client(phone.url).source()
    for label in ("Nowhere", "Scrolled away"):
        assert label in source and label not in names(phone)


@pytest.mark.parametrize(("quirk", "said"), [("no-tree", "Cannot get"), ("cut-xml", "cut off")])
def test_a_failed_tree_is_missing_and_not_empty(rig, quirk, said):
    screen = opened(rig, SETTINGS, quirk)[0].observe(screenshot=False)
    assert screen.elements is None and said in screen.missing
    assert screen.screenshot and screen.app == SETTINGS


@pytest.mark.parametrize(
    ("quirk", "said"),
    [("cut-png", "cut off"), ("screenshot-error", "Cannot take"), ("black-screenshot", "black")],
)
def test_a_failed_screenshot_is_missing_and_with_no_tree_an_error(rig, quirk, said):
    phone, agent = rig(quirk)
    screen = phone.observe()
    assert screen.screenshot is None and said in screen.missing and screen.size == (828, 1792)
    agent.quirks.add("cut-xml")
    with pytest.raises(DeviceError, match=said):
        phone.observe()


def test_smart_punctuation_fails_the_step_with_its_cure(rig):
    phone, _ = in_field(rig, "Title", "smart-punctuation")
    with pytest.raises(DeviceError, match="Smart Punctuation"):
        phone.act(Action("type", text="it's"))


def test_real_replies_are_understood(rig, monkeypatch, shared_data):
    def real(name):
        return json.loads((shared_data / "wda" / f"{name}.json").read_text())

    phone, agent = rig()
    answer, once = agent.answer, {"/wda/batteryInfo": real("error-invalid-session")}

    def replay(method, target, body):
        status, document = answer(method, target, body)
        if target == "/status":
            return 200, {"value": real("status-value-ios11"), "sessionId": None, "status": 0}
        if target == "/session":
            agent.session = real("new-session-legacy")["sessionId"]
            return 200, real("new-session-legacy")
        if target.endswith("/wda/keys"):
            return 400, real("error-no-keyboard")
        route = next((route for route in once if target.endswith(route)), None)
        return (404, once.pop(route)) if route else (status, document)

    monkeypatch.setattr(agent, "answer", replay)
    assert phone.info().system == "11.4" and phone.health().battery == 0.8 and not once
    with pytest.raises(ActionRefused, match="focus"):
        phone.act(Action("key", key="enter"))


class AsAndroid:
    """Sees and acts through the driver, and borrows the virtual phone's shell for setup and checks."""

    def __init__(self, phone, virtual):
        self.phone, self.info, self.health = phone, virtual.info, virtual.health
        self.shell, self.stop_app = virtual.shell, virtual.stop_app

    def observe(self, *, screenshot=True):
        screen = self.phone.observe(screenshot=screenshot)
        return replace(screen, app=PACKAGES[screen.app])

    def act(self, action):
        self.phone.act(replace(action, app=BUNDLES.get(action.app)))


@pytest.mark.parametrize("template", load_templates(["builtin"]), ids=lambda template: template.id)
def test_the_bundled_solutions_pass_by_the_same_labels(rig, template):
    phone, agent = rig(scale=2 + len(template.id) % 2)
    job = Job("group", 0, template.task(0))
    verdict = judge(run_episode(AsAndroid(phone, agent.iphone.phone), job, SolutionPolicy(job.task)))
    assert verdict.outcome == "pass", verdict.reason
