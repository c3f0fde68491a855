"""Puts virtual iPhones on loopback ports, where a client takes them for WebDriverAgent."""

import json
import socket
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from device_farm.sim.ios.agent import Agent
from device_farm.sim.ios.iphone import VirtualIphone, WdaError
from device_farm.sim.ios.quirks import IOS_QUIRKS
from device_farm.sim.ports import HOST, listen, ports_for
from device_farm.sim.quirks import Hangup, require_known
from device_farm.sim.timing import profile_named

_MAX_BODY = 1_000_000


@contextmanager
def serve_ios(
    count: int, port: int, *, profile: str = "instant", quirks: Collection[str] = ()
) -> Iterator[list[str]]:
    """Serve `count` iPhones on the ports from `port` up, at scales 2 and 3 in turn, and give their URLs."""
    ports = ports_for(count, port)
    require_known(quirks, IOS_QUIRKS)
    timing = profile_named(profile)
    iphones = [
        VirtualIphone(f"IOS{number:05}", 2 + index % 2, timing, quirks) for index, number in enumerate(ports)
    ]
    with serve_agents([Agent(iphone) for iphone in iphones], port) as urls:
        yield urls


@contextmanager
def serve_agents(agents: Sequence[Agent], port: int = 0) -> Iterator[list[str]]:
    """With no `port`, each gets one that is free."""
    with ExitStack() as stack:
        urls = []
        for index, agent in enumerate(agents):
            server = stack.enter_context(_Server(port and port + index, agent))
            threading.Thread(target=server.serve_forever, args=[None], name="wda", daemon=True).start()
            stack.callback(server.stop)
            urls.append(f"http://{HOST}:{server.port}")
        yield urls


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port: int, agent: Agent) -> None:
        super().__init__((HOST, port), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listen(port)
        self.port, self.agent = self.socket.getsockname()[1], agent
        self.one_at_a_time = threading.Lock()
        """WebDriverAgent answers on its main queue."""

    def stop(self) -> None:
        """It does not poll, so that hundreds cost nothing while idle; a connection wakes it."""
        stopping = threading.Thread(target=self.shutdown)
        stopping.start()
        while stopping.is_alive():
            socket.create_connection((HOST, self.port)).close()
            stopping.join(0.01)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    server_version, sys_version = "WebDriverAgent/1.0", ""
    timeout = 60
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        with suppress(Hangup, ConnectionError):
            status, document = self._answer()
            data = json.dumps(document).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json;charset=UTF-8")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    do_POST = do_DELETE = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self) -> tuple[int, dict[str, Any]]:
        try:
            length = int(self.headers.get("Content-Length", 0))
            if not 0 <= length <= _MAX_BODY:
                raise ValueError(f"it is over {_MAX_BODY:,} bytes")
            body = json.loads(self.rfile.read(length) or "{}")
            if not isinstance(body, dict):
                raise ValueError("it is no object")
        except (ValueError, RecursionError) as error:
            return 400, {
                "value": WdaError("invalid argument", f"Cannot read the body as JSON: {error}").value
            }
        # A web page can aim a browser at loopback, but cannot hide whose page it is.
        own = [f"{name}:{self.server.port}" for name in (HOST, "localhost")]
        origin = self.headers.get("Origin")
        if self.headers.get("Host") not in own or origin not in (None, *(f"http://{name}" for name in own)):
            return 403, {"value": WdaError("unknown error", f"Address this phone as http://{own[0]}").value}
        with self.server.one_at_a_time:
            return self.server.agent.answer(self.command, self.path, body)
