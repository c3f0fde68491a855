"""Keeps the `Wall` in a process of its own, while someone uses it.

Ray ends a process whose cluster has gone, and one that is connected keeps the shared instance alive. Neither
may happen to a console that runs for days.
"""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from device_farm.errors import DeviceError, InputError, StoreError
from flywheel.devices.wall import Wall

_UNUSED_S = 20
_AT_ONCE = 64

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger(__name__)


class WallProcess:
    def __init__(self) -> None:
        self._folder: Path | None = None
        self._process: subprocess.Popen[str] | None = None
        self._address, self._starting = "", threading.Lock()

    def call(
        self, folder: Path, method: Callable[Concatenate[Wall, P], T], *arguments: P.args, **options: P.kwargs
    ) -> T:
        """A method of that workspace's `Wall`, at most once."""
        try:
            with self._connection(folder) as connection:
                connection.send((method, arguments, options))
                answer: T | Exception = connection.recv()
        except (EOFError, OSError) as error:
            raise DeviceError("The console has lost touch with the farm. Try again.") from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        """Waits until every phone has been given back."""
        if process := self._process:
            self._process = None
            process.communicate()

    def _connection(self, folder: Path) -> Connection:
        with self._starting:
            if self._process and folder == self._folder:
                with suppress(OSError):
                    return Client(self._address)
            self.close()
            self._folder, command = folder, [sys.executable, "-m", __name__, str(folder)]
            # Ctrl-C is for the console, which then closes the pipe.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
            assert self._process.stdout
            self._address = self._process.stdout.readline().strip()
            return Client(self._address)


class _Server:
    """Its socket lies in a folder that only this user can enter."""

    def __init__(self, folder: Path) -> None:
        self._wall: Wall | Exception
        try:
            self._wall = Wall(folder)
        except InputError as error:  # The config is at fault, and is read again by the next process.
            self._wall = error
        self._used, self._calls, self._orphaned = time.monotonic(), set[Connection](), threading.Event()

    def run(self) -> None:
        with (
            ThreadPoolExecutor(_AT_ONCE) as threads,
            Listener(family="AF_UNIX", backlog=_AT_ONCE) as listener,
        ):
            print(listener.address, flush=True)
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            threading.Thread(target=self._accept, args=[listener, threads], daemon=True).start()
            threading.Thread(target=self._watch_the_parent, daemon=True).start()
            while not self._orphaned.wait(1):
                busy = isinstance(self._wall, Wall) and (
                    self._wall.sweep() or time.monotonic() - self._used < _UNUSED_S
                )
                if not (busy or self._calls):
                    break

    def close(self) -> None:
        if isinstance(self._wall, Wall):
            self._wall.close()

    def _watch_the_parent(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self._orphaned.set()

    def _accept(self, listener: Listener, threads: ThreadPoolExecutor) -> None:
        with suppress(OSError, RuntimeError):  # It is ending.
            while True:
                self._calls.add(connection := listener.accept())
                threads.submit(self._answer, connection)

    def _answer(self, connection: Connection) -> None:
        try:
            with connection, suppress(EOFError, OSError):
                connection.send(self._result(*connection.recv()))
        finally:
            self._used = time.monotonic()
            self._calls.discard(connection)

    def _result(
        self, method: Callable[..., object], arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> object:
        try:
            return method(self._wall, *arguments, **options) if isinstance(self._wall, Wall) else self._wall
        except (InputError, DeviceError, StoreError) as error:
            return error
        except Exception:
            log.exception("%s failed", method.__name__)
            return DeviceError("Something went wrong; the console's terminal says what.")


if __name__ == "__main__":
    with closing(_Server(Path(sys.argv[1]))) as server:
        server.run()
