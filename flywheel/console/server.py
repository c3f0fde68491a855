"""Listens for browsers."""

import errno
import os
import socket
from collections.abc import Sequence
from ipaddress import ip_address

import uvicorn

from device_farm.errors import InputError
from flywheel.console.app import console
from flywheel.console.security import TOKEN_VARIABLE, Access
from flywheel.workspace import Workspace

_SHORTEST_TOKEN = 16
_GRACE_S = 5


class ConsoleServer:
    """It holds its port from the start, so a browser may be sent to `url` before `run`. Port 0 is any."""

    def __init__(
        self, workspace: Workspace, *, host: str = "127.0.0.1", port: int = 0, names: Sequence[str] = ()
    ) -> None:
        # The jobs that the console starts inherit its environment, and may log it.
        token = os.environ.pop(TOKEN_VARIABLE, "").strip()
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        except (socket.gaierror, UnicodeError) as error:
            raise InputError(f"--host {host!r} is not an address; give one such as 127.0.0.1") from error
        ip = ip_address(address[0])
        if (token or names or not ip.is_loopback) and not (len(token) >= _SHORTEST_TOKEN and token.isascii()):
            raise InputError(
                f"Beyond loopback a token is needed. Set {TOKEN_VARIABLE} to {_SHORTEST_TOKEN} or more "
                "ASCII characters, as `openssl rand -hex 16` prints; or stay on loopback and use `ssh -L`"
            )
        try:
            self._socket = socket.create_server((str(ip), port), family=family)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                cure = "Stop what has it, or choose another with --port"
                raise InputError(f"Port {port} is in use, perhaps by another console. {cure}") from error
            raise InputError(
                f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}"
            ) from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        name = socket.gethostname() if ip.is_unspecified else host
        self.url = f"http://{f'[{name}]' if ':' in name else name}:{self._socket.getsockname()[1]}"
        self.app = console(workspace.folder, Access(token, (name, *names)))
        self._server = uvicorn.Server(
            uvicorn.Config(
                self.app,
                ws="none",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                timeout_graceful_shutdown=_GRACE_S,
            )
        )

    def run(self) -> None:
        """Until Ctrl-C, or `stop` from another thread."""
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True
