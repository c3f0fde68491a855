"""The MobileGym driver, in Chromium, on a tiny page of ours."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from anomaly_taxonomy.judges.panel import Panel
from device_farm.actions import Action
from device_farm.drivers import settle
from device_farm.drivers.connect import Route
from device_farm.episodes.fit import misfit
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import ActionRefused, DeviceError
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.files import load_templates
from tests.kit import task_of

PAGE = Path(__file__).with_name("gym_page.html").read_bytes()
MEMO = Action("open_app", app="com.example.memo")
TASKS = r"""
templates:
  - id: save
    instruction: Save {title}
    params: {title: ["'); alert(\"好\") $(id) \\"]}
    probes: {memo: mobilegym state apps.memo, owner: mobilegym state apps.memo.owner}
    setup: ["mobilegym set apps.memo.owner {title}", "mobilegym add apps.memo.items title=old size:=1"]
    start: {probe: owner, equals: "{title}"}
    checks: {probe: memo, contains: 好\")}
    may_change: {memo: items=}
    solution: [open_app: com.example.memo, tap: Title, type: "{title}", {tap: Save, quiet: true}]
"""


@contextmanager
def serving():
    """Gives its HOST:PORT, and the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(PAGE)

        def log_message(self, *given): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture(scope="module")
def gym(chromium):
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setattr(settle, "REACT_S", 0)
        address, _ = stack.enter_context(serving())
        yield stack.enter_context(closing(Route(f"mobilegym://{address}").connect()))


@pytest.fixture
def phone(gym):
    gym.shell("mobilegym reset")
    return gym


def tap(phone, name):
    screen = phone.observe(screenshot=False)
    phone.act(screen.touch(screen.named(name)).action)


def in_page(phone, script, given=None):
    return phone._tab.run(lambda page: page.evaluate(script, given))


def test_a_screen_holds_only_what_can_be_seen(phone):
    info = phone.info()
    assert (info.apps, info.simulated, info.size) == ({"com.example.memo": "2.1"}, True, (1080, 2400))
    assert phone.observe(screenshot=False).app == "com.mobilegym.launcher"
    tap(phone, "Memo")
    screen = phone.observe()
    assert (screen.app, screen.summary()) == ("com.example.memo", "Title, PIN, Save, First")
    assert screen.screenshot.startswith(b"\xff\xd8") and screen.named("Title").bounds == (30, 30, 930, 180)
    assert screen.named("PIN").password and not screen.named("PIN").text
    [switch] = [e for e in screen.elements if e.checkable]
    phone.act(screen.touch(switch).action)
    assert not switch.checked and any(e.checked for e in phone.observe(screenshot=False).elements)
    phone.stop_app(screen.app)
    assert phone.observe(screenshot=False).summary() == "Memo"


def test_each_input_arrives_once_from_any_thread(phone):
    touches = (
        Action("double_tap", 0.5, 1),
        Action("long_press", 0, 0.5),
        Action("swipe", 0.5, 0.75, 0.5, 0.25),
    )
    for action in (*touches, *(Action("key", key=key) for key in ("back", "recents", "enter"))):
        with ThreadPoolExecutor(1) as thread:
            thread.submit(phone.act, action).result()
    assert phone.shell("mobilegym state apps.log")[1].splitlines() == [
        '["doubleTap", 180, 799]', '["longPress", 0, 400]', '["swipe", [180, 600], [180, 200]]',
        '["back"]', '["recent"]', '["enter"]',
    ]  # fmt: skip


def test_an_input_that_cannot_land_is_refused(phone):
    phone.act(MEMO)
    for action in (Action("type", text="a"), Action("open_app", app="'); x("), Action("done")):
        with pytest.raises(ActionRefused):
            phone.act(action)
    tap(phone, "Title")
    with pytest.raises(ActionRefused, match="line break"):
        phone.act(Action("type", text="a\nb"))
    for action in (Action("type", text="a"), Action("key", key="clear"), Action("type", text="`${b}`")):
        phone.act(action)
    assert phone.observe(screenshot=False).focused_field.text == "`${b}`"


def test_a_task_file_sets_and_checks_the_state_of_a_phone_that_is_new_each_time(phone, tmp_path):
    (tmp_path / "tasks.yaml").write_text(TASKS, "utf-8")
    task = load_templates([tmp_path])[0].task(0)
    first, second = (run_episode(phone, Job("g", 0, task), SolutionPolicy(task)) for _ in range(2))
    assert Panel().judge(second).outcome == "pass" and second.simulated
    assert first.state_before == second.state_before != second.state_after
    assert misfit(task, phone.info()) == ""
    assert misfit(task, VirtualPhone().info()) == "MobileGym's shell"
    assert misfit(task_of("notes.create"), phone.info()) == "Android's shell"


def test_the_shell_keeps_types_and_names_mistakes(phone):
    for command in (
        "set apps.memo.pinned true",
        "set apps.memo.owner 007",
        """patch '{"apps": {"log": [1]}}'""",
    ):
        assert phone.shell(f"mobilegym {command}") == (0, "")
    assert phone.shell("mobilegym state apps") == (0, "memo.owner=007\nmemo.pinned=true\nlog=1\n")
    for command, said in {
        "state apps.mem": "did you mean 'memo'",
        "set apps.memo.pinned yes": "not JSON",
        "set os.locale fr": "did not take",
        "set apps.log.0 2": "lies in a list",
        "add apps.memo.owner a=b": "not a list",
        "patch [1]": "of the form",
        "state 'apps": "quotation",
        "reboot": "no Android shell",
    }.items():
        status, output = phone.shell(f"mobilegym {command}")
        assert status > 1 and said in output


def test_the_browser_reaches_only_its_instance(phone):
    with serving() as (other, asked):
        reaches = "url => fetch(url, {mode: 'no-cors'}).then(() => true, () => false)"
        assert [in_page(phone, reaches, url) for url in ("/own", f"http://{other}/")] == [True, False]
        assert not asked


def test_a_page_that_fails_is_a_fault_of_the_rig_and_a_restart(phone):
    boot = phone.health().boot
    in_page(phone, "() => { __SIM_INPUT__.back = () => { throw Error('broken') } }")
    with pytest.raises(DeviceError, match="broken"):
        phone.act(Action("key", key="back"))
    assert phone.health().boot not in ("", boot)


def test_what_is_missing_is_named(monkeypatch):
    with pytest.raises(DeviceError, match="mobilegym://HOST:PORT"):
        Route("mobilegym://a, MAP b").connect()
    monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    with pytest.raises(DeviceError, match="pip install playwright"):
        Route("mobilegym://127.0.0.1:4173").connect().info()


def test_one_server_carries_a_phone_for_each_name(gym):
    with closing(Route(f"mobilegym://{gym._tab.url}#2").connect()) as other:
        other.shell("mobilegym set apps.memo.owner Bo")
        assert other.info().hardware_id != gym.info().hardware_id
        assert gym.shell("mobilegym state apps.memo.owner") != (0, "Bo\n")
