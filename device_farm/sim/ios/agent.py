"""WebDriverAgent's routes and sessions, in front of one virtual iPhone."""

import base64
import re
import time
import uuid
from collections import deque
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, urlsplit

from device_farm.sim.ios.iphone import SYSTEM, Body, VirtualIphone, WdaError
from device_farm.sim.ios.source import PACKAGES, SPRINGBOARD, in_points, rect
from device_farm.sim.quirks import Hangup

_DEFAULTS = {"snapshotMaxDepth": 50, "waitForIdleTimeout": 10, "animationCoolOffTimeout": 2}
_SESSIONLESS = re.compile(
    r"/(status|session|source|screenshot|orientation|window/size|alert/text"
    r"|wda/(screen|locked|lock|unlock|homescreen|activeAppInfo|device/info))"
)
_NEEDS_NO_APP = re.compile(r"/wda/(apps/|homescreen|pressButton|keys)")
_SLOW_SOURCE_S, _SLOW_ACTIONS_S = 5, 19


class Agent:
    """`requests` holds the latest routes asked for, and `inputs` those that reached the screen."""

    def __init__(self, iphone: VirtualIphone) -> None:
        self.iphone, self.quirks = iphone, iphone.quirks
        self.requests: deque[str] = deque(maxlen=1000)
        self.inputs: deque[str] = deque(maxlen=1000)
        self.session: str | None = None
        self._tested: str | None = None
        self._settings: Body = dict(_DEFAULTS)
        self._reads = 0
        self._inputs: dict[str, Callable[[Body], Any]] = {
            "/wda/tap": lambda body: iphone.touch("tap", body),
            "/wda/doubleTap": lambda body: iphone.touch("double_tap", body),
            "/wda/touchAndHold": lambda body: iphone.touch("long_press", body),
            "/wda/dragfromtoforduration": iphone.drag,
            "/wda/pressAndDragWithVelocity": iphone.drag,
            "/actions": self._w3c_actions,
            "/wda/keys": lambda body: iphone.keys("".join(body["value"])),
            "/wda/homescreen": lambda _: iphone.launch(SPRINGBOARD),
            "/wda/pressButton": lambda body: iphone.press(body["name"]),
            "/wda/apps/launch": lambda body: iphone.launch(body["bundleId"]),
            "/wda/apps/activate": lambda body: iphone.launch(body["bundleId"]),
            "/wda/apps/terminate": lambda body: iphone.terminate(body["bundleId"]),
            "/alert/accept": lambda _: iphone.accept_alert(),
        }

    def answer(self, method: str, target: str, body: Body) -> tuple[int, Body]:
        """The HTTP status and the JSON document. Raises Hangup."""
        if "dead-wda" in self.quirks:
            raise Hangup
        try:
            status, value = 200, self._route(method, target, body)
        except WdaError as error:
            status, value = error.status, error.value
        except (KeyError, IndexError, TypeError, ValueError) as error:
            status, value = 400, WdaError("invalid argument", f"Bad or missing argument: {error}").value
        return status, {"value": value, "sessionId": self.session}

    def _route(self, method: str, target: str, body: Body) -> Any:
        url = urlsplit(target)
        unknown = WdaError("unknown command", f"Unhandled endpoint: {url.path} with parameters {{\n}}")
        path = url.path.rstrip("/")
        if found := re.fullmatch(r"/session/([^/]+)(.*)", path):
            if found[1] != self.session:
                raise WdaError("invalid session id", "Session does not exist")
            path = found[2]
        elif not _SESSIONLESS.fullmatch(path):
            raise unknown
        self.requests.append(f"{method} {path}")
        if "old-wda" in self.quirks:
            path = {"/wda/tap": "/none", "/wda/tap/0": "/wda/tap"}.get(path, path)
        if method == "POST" and path in self._inputs:
            return self._input(path, body)
        if method == "GET":
            self._reads += 1
            if "drop-reads" in self.quirks and self._reads % 2:
                raise Hangup
            query = {key: values[0] for key, values in parse_qs(url.query).items()}
            return self._get(path, query, unknown)
        return self._change(method, path, body, unknown)

    def _get(self, path: str, query: dict[str, str], unknown: WdaError) -> Any:
        iphone = self.iphone
        match path.split("/")[1:]:
            case []:
                return self._session_info()
            case ["status"]:
                version = "5.15.8" if "old-wda" in self.quirks else "16.7.0"
                return {
                    "ready": True,
                    "message": "WebDriverAgent is ready to accept commands",
                    "state": "success",
                    "os": {"name": "iOS", "version": SYSTEM, "sdkVersion": SYSTEM},
                    "ios": {"ip": None},
                    "build": {
                        "productBundleIdentifier": "com.facebook.WebDriverAgentRunner",
                        "version": version,
                    },
                    "device": "iphone",
                }
            case ["source"]:
                return self._source(query)
            case ["screenshot"]:
                return base64.b64encode(iphone.screenshot()).decode()
            case ["window", "size"]:
                return {"width": 0, "height": 0} if "zero-window" in self.quirks else iphone.window_size()
            case ["wda", "screen"]:
                bar = {"width": iphone.window_size()["width"], "height": 47}
                return {"screenSize": iphone.window_size(), "statusBarSize": bar, "scale": iphone.scale}
            case ["orientation"]:
                return iphone.orientation()
            case ["wda", "locked"]:
                return iphone.phone.health().locked
            case ["wda", "activeAppInfo"]:
                arguments: Body = {"args": [], "env": {}}
                return {
                    "pid": 1281,
                    "bundleId": iphone.foreground(),
                    "name": "",
                    "processArguments": arguments,
                }
            case ["wda", "device", "info"]:
                return iphone.device_info()
            case ["wda", "batteryInfo"]:
                return {"level": iphone.phone.health().battery, "state": 2}
            case ["appium", "settings"]:
                return self._settings
            case ["alert", "text"]:
                return "\n".join(e.text for e in iphone.alert() if e.text and not e.clickable)
            case ["element", "active"]:
                identifier = iphone.focus()[0]
                return {"ELEMENT": identifier, "element-6066-11e4-a52e-4f735466cecf": identifier}
            case ["element", identifier, "rect"]:
                return rect(in_points(iphone.element(identifier), iphone.scale))
            case ["element", identifier, "text"]:
                return iphone.element(identifier).text
        raise unknown

    def _change(self, method: str, path: str, body: Body, unknown: WdaError) -> Any:
        match method, path:
            case "POST", "/session":
                return self._new_session(body)
            case "DELETE", "":
                return self._end_session()
            case "POST", "/appium/settings":
                self._settings |= body.get("settings", {})
                return self._settings
            case "POST", "/wda/apps/state":
                return self.iphone.state_of(body["bundleId"])
            case "POST", "/orientation":
                return self.iphone.turn(body["orientation"])
            case "POST", "/wda/lock" | "/wda/unlock":
                return self.iphone.phone.lock(path == "/wda/lock")
        raise unknown

    def _input(self, path: str, body: Body) -> Any:
        if "drop-before-write" in self.quirks:
            raise Hangup
        if self._tested and not _NEEDS_NO_APP.match(path) and self.iphone.state_of(self._tested) == 1:
            crashed = (
                f"The application under test with bundle id '{self._tested}' is not running, possibly crashed"
            )
            raise WdaError("invalid element state", crashed)
        if "dropped-writes" in self.quirks:
            return None
        value = self._inputs[path](body)
        self.inputs.append(path)
        if path == "/wda/apps/terminate" and body["bundleId"] == self._tested:
            self._tested = None
        if "session-expires" in self.quirks:
            self._end_session()
        if "drop-after-write" in self.quirks:
            raise Hangup
        if "tap-error" in self.quirks and path == "/wda/tap":
            raise WdaError("unknown error", "Timed out while synthesizing event")
        return value

    def _w3c_actions(self, body: Body) -> None:
        if "slow-w3c-drag" in self.quirks:
            time.sleep(_SLOW_ACTIONS_S)
        moves = [step for step in body["actions"][0]["actions"] if step["type"] == "pointerMove"]
        first, last = moves[0], moves[-1]
        if first is last:
            self.iphone.touch("tap", first)
        else:
            self.iphone.drag({"fromX": first["x"], "fromY": first["y"], "toX": last["x"], "toY": last["y"]})

    def _source(self, query: dict[str, str]) -> str:
        if query.get("format", "xml") != "xml":
            raise WdaError("invalid argument", "The virtual iPhone gives its source as 'xml' only")
        excluded = query.get("excluded_attributes", "").split(",")
        if "slow-source" in self.quirks and not {"visible", "accessible"} <= set(excluded):
            time.sleep(_SLOW_SOURCE_S)
        return self.iphone.source(
            [name for name in excluded if name], min(int(self._settings["snapshotMaxDepth"]), 62)
        )

    def _new_session(self, body: Body) -> Body:
        self._end_session()
        if not isinstance(body.get("capabilities"), dict):
            raise WdaError("session not created", "'capabilities' is mandatory to create a new session")
        self._settings = dict(_DEFAULTS)
        if bundle := body["capabilities"].get("alwaysMatch", {}).get("bundleId"):
            if bundle in PACKAGES:
                self.iphone.terminate(bundle)
                self.iphone.launch(bundle)
            if self.iphone.foreground() != bundle:
                raise WdaError("session not created", f"Cannot launch {bundle} application")
        elif "session-goes-home" in self.quirks:
            self.iphone.launch(SPRINGBOARD)
        self.session, self._tested = str(uuid.uuid4()).upper(), bundle
        return self._session_info()

    def _end_session(self) -> None:
        if self._tested:
            self.iphone.terminate(self._tested)
        self.session = self._tested = None

    def _session_info(self) -> Body:
        return {"sessionId": self.session, "capabilities": {"device": "iphone", "sdkVersion": SYSTEM}}
