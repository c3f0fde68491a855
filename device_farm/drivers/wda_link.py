"""The line to one WebDriverAgent: reads are tried again, and a write is sent at most once.

It uses facebook-wda's transport and error classes, and not its `Client`, whose methods tap twice,
accept alerts, unlock the phone and start new sessions of their own accord.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import wda
from wda.usbmux.exceptions import HTTPError

from device_farm.errors import DeviceError

TIMEOUT_S = 30.0
MAX_DEPTH = 62
"""The most levels that XCTest can return. Left at WebDriverAgent's 50, deeper ones vanish without a word."""
RESTART = "Restart WebDriverAgent on it, and check the cable and the port forward."

_READ_TRIES = 3
_SETTINGS = {
    "snapshotMaxDepth": MAX_DEPTH,
    "snapshotMaxChildren": 2**31 - 1,
    # On a screen with a video, XCTest waits these out on each call; left alone they are 10 s and 2 s.
    "waitForIdleTimeout": 1,
    "animationCoolOffTimeout": 1,
    # A session that another tool left may be set to answer alerts itself.
    "defaultAlertAction": "",
    "autoClickAlertSelector": "",
}


class WdaRefusal(DeviceError):
    """WebDriverAgent answered with an error."""

    def __init__(self, message: str, code: str = "", said: str = "") -> None:
        super().__init__(message)
        self.code, self.said = code, said


class WdaLink:
    def __init__(self, url: str, timeout_s: float = TIMEOUT_S) -> None:
        self.url, self._timeout_s = url.rstrip("/"), timeout_s
        self._session: str | None = None
        self._crashed: str | None = None

    def read(self, path: str) -> Any:
        """The value of a route that needs no session."""
        return self._read(path)["value"]

    def query(self, path: str, data: dict[str, Any] | None = None) -> Any:
        """The value of a session's route that changes nothing; with `data`, it is a POST."""
        return self._in_session(lambda session: self._read(session + path, data))

    def write(self, path: str, data: dict[str, Any], extra_s: float = 0) -> Any:
        return self._in_session(lambda session: self._write(session + path, data, extra_s))

    def write_sessionless(self, path: str) -> None:
        self._write(path, {})

    def foreground(self) -> str:
        return str(self.field("/wda/activeAppInfo", "bundleId"))

    def field(self, path: str, name: str) -> Any:
        found = self.read(path)
        if not isinstance(found, dict) or name not in found:
            raise self.strange(path)
        return found[name]

    def strange(self, path: str) -> DeviceError:
        return DeviceError(
            f"{self.url} does not answer {path} as WebDriverAgent does. "
            "Check the port, and that WebDriverAgent is up to date."
        )

    def session(self) -> str:
        """The path of the session. One that is running is joined, since a new one would end its app."""
        if self._session is None:
            running = self._read("/status").get("sessionId")
            path = _session_path(running) if running else None
            if path is None or path == self._crashed:
                path = self._new_session()
            self._read(f"{path}/appium/settings", {"settings": _SETTINGS})
            self._session = path
        return self._session

    def _new_session(self) -> str:
        before = self.foreground()
        made = self._write("/session", {"capabilities": {}, "desiredCapabilities": {}})["value"]
        if not isinstance(made, dict) or not made.get("sessionId"):
            raise self.strange("/session")
        path = _session_path(made["sessionId"])
        if self.foreground() != before:
            self._write(f"{path}/wda/apps/activate", {"bundleId": before})
        return path

    def _in_session(self, call: Callable[[str], dict[str, Any]]) -> Any:
        try:
            return call(self.session())["value"]
        except WdaRefusal as refusal:
            if "possibly crashed" in refusal.said:
                self._crashed, self._session = self._session, None
            if refusal.code != "invalid session id":
                raise
        # That refusal comes before the route's handler runs, so nothing has happened yet.
        self._session = None
        return call(self.session())["value"]

    def _read(self, path: str, data: dict[str, Any] | None = None) -> dict[str, Any]:
        tries = _READ_TRIES
        while True:
            try:
                return self._call("POST" if data else "GET", path, data, self._timeout_s)
            except OSError as error:
                tries -= 1
                if not tries or isinstance(error, TimeoutError):
                    raise self._lost(error) from error

    def _write(self, path: str, data: dict[str, Any], extra_s: float = 0) -> dict[str, Any]:
        try:
            return self._call("POST", path, data, self._timeout_s + extra_s)
        except ConnectionRefusedError as error:
            raise self._lost(error) from error
        except OSError as error:
            raise DeviceError(
                f"{self.url} did not confirm an input ({error}). It may have landed, so it was not "
                f"sent again. {RESTART}"
            ) from error

    def _call(self, method: str, path: str, data: dict[str, Any] | None, timeout_s: float) -> dict[str, Any]:
        """Raises OSError when no whole reply comes."""
        try:
            reply: dict[str, Any] = wda.httpdo(self.url + path, method, data, timeout_s)
        except wda.WDARequestError as error:
            raise self._refusal(path, error.value["error"], error.value.get("message", "")) from error
        except HTTPError as error:
            cause = error.args[0]
            raise (cause if isinstance(cause, OSError) else ConnectionError(repr(cause)[:100])) from error
        except (wda.WDAError, AttributeError, ValueError) as error:
            # The last two are what the library makes of a reply that is no JSON object with a `value`.
            raise ConnectionError("the reply is cut off, or is not WebDriverAgent's") from error
        if reply["status"]:  # An old WebDriverAgent fails with a number.
            raise self._refusal(path, "invalid session id" if reply["status"] == 6 else "", reply["value"])
        return reply

    def _refusal(self, path: str, code: object, message: object) -> WdaRefusal:
        route = path.split("/", 3)[-1] if path.startswith("/session/") else path.lstrip("/")
        said = " ".join(str(message).split())[:300]
        cure = (
            "Open the app again." if "possibly crashed" in said else "If it goes on, restart WebDriverAgent."
        )
        return WdaRefusal(f"{self.url} refused /{route.partition('?')[0]}: {said}. {cure}", str(code), said)

    def _lost(self, error: OSError) -> DeviceError:
        if isinstance(error, ConnectionRefusedError):
            return DeviceError(
                f"Nothing listens at {self.url}. Start WebDriverAgent on the iPhone, "
                "and forward its port: `iproxy 8100:8100`."
            )
        return DeviceError(
            f"WebDriverAgent does not answer at {self.url} ({error}); a forwarded port stays open "
            f"without it. Unlock the iPhone. {RESTART}"
        )


def _session_path(identifier: object) -> str:
    return f"/session/{quote(str(identifier), safe='')}"
