"""The calls of uiautomator2's server, `u2.jar` 0.4, as its `AutomatorServiceImpl` answers them."""

import base64
import json
import time
from typing import Any

from device_farm.sim import captures
from device_farm.sim.quirks import injecting, once
from device_farm.sim.shell.screen import KEYS, drag, type_text
from device_farm.sim.system import SDK, System

MAIN = "com.wetest.uia2.Main"
_CLICK_MS, _STEP_MS = 100, 5


def respond(system: System, path: str, body: bytes) -> tuple[str, bytes]:
    """The status and the body of the answer to an HTTP request."""
    if path == "/ping":
        return "200 OK", b"pong"
    if path == "/stop":
        system.u2_port = None
        return "200 OK", b"Server stopped!!!"
    if path != "/jsonrpc/0":
        return "404 Not Found", b"Not Found!!!"
    try:
        # NanoHTTPD reads a body whose type names no charset as ASCII.
        request = json.loads(body.decode("ascii", errors="replace"))
        method, reply = request["method"], {"jsonrpc": "2.0", "id": request.get("id")}
    except (ValueError, LookupError, TypeError):
        return "200 OK", b'{"jsonrpc":"2.0","id":"null","error":{"code":-32700,"message":"JSON parse error"}}'
    try:
        reply["result"] = _call(system, method, request.get("params") or [])
    except NotImplementedError:
        reply["error"] = {"code": -32601, "message": "method not found"}
    except PermissionError as error:
        reply["error"] = {"code": -32001, "message": str(error).partition(":")[0], "data": str(error)}
    if method == "click" and once(system, "http-error"):
        return "500 Internal Server Error", b"Internal Server Error!!!"
    return "200 OK", json.dumps(reply, ensure_ascii=False).encode(errors="replace")


def _call(system: System, method: str, params: list[Any]) -> Any:
    call: list[Any] = [method, *params]
    match call:
        case ["dumpWindowHierarchy", _, *_]:
            empty = captures.document(f'<hierarchy rotation="{system.rotation}" />', True)
            return captures.hierarchy(system, uiautomator2=True) or empty
        case ["takeScreenshot", _, int(quality)]:
            jpeg = captures.image(system, quality)
            return jpeg and base64.encodebytes(jpeg).decode()
        case ["click", x, y, *held]:
            milliseconds = held[0] if held else _CLICK_MS
            time.sleep(min(milliseconds, _CLICK_MS) / 1000)
            with injecting(system):
                drag(system, x, y, x, y, milliseconds)
            return "lost-release" not in system.quirks
        case ["swipe", x, y, x2, y2, steps]:
            with injecting(system):
                drag(system, x, y, x2, y2, steps * _STEP_MS)
            return True
        case ["pressKey" | "pressKeyCode", key, *_]:
            with injecting(system):
                system.key(KEYS.get("APP_SWITCH" if key == "recent" else str(key).upper(), ""))
            return True
        case ["setClipboard", _, str(text)]:
            system.clipboard = None if "no-clipboard" in system.quirks else text
            return None
        case ["getClipboard"]:
            return system.clipboard
        case ["pasteClipboard"]:
            with injecting(system):
                type_text(system, system.clipboard or "")
            return None
        case ["deviceInfo"]:
            return {
                "currentPackageName": system.window().package,
                "displayWidth": system.size[0],
                "displayHeight": system.size[1],
                "displayRotation": system.rotation,
                "naturalOrientation": system.rotation % 2 == 0,
                "productName": "virtual",
                "screenOn": "asleep" not in system.quirks,
                "sdkInt": int(SDK),
            }
    raise NotImplementedError
