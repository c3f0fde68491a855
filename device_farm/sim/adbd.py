"""The phone's end of adb's wire protocol, as `protocol.txt` in adb's source describes it."""

import asyncio
import itertools
import logging
import os
import struct
from collections.abc import Awaitable, Callable
from typing import Protocol

from device_farm.sim.quirks import Hangup

MAX_PAYLOAD = 1024 * 1024

_VERSION = 0x01000001
"""From this version on, neither side checks payload sums."""
_HEADER = struct.Struct("<4sIIIII")
_TOKEN, _PUBLIC_KEY = 1, 3

_log = logging.getLogger(__name__)


class Stream:
    """One service's end of one stream."""

    def __init__(self, send: Callable[[bytes], None], max_payload: int) -> None:
        self.incoming = asyncio.StreamReader()
        self.acknowledged = asyncio.Event()
        self._send, self._max_payload = send, max_payload

    async def write(self, data: bytes) -> None:
        for at in range(0, len(data), self._max_payload):
            self.acknowledged.clear()
            self._send(data[at : at + self._max_payload])
            await self.acknowledged.wait()


Service = Callable[[Stream], Awaitable[None]]
"""It is cancelled when the other end closes the stream."""


class Services(Protocol):
    @property
    def authorized(self) -> bool: ...

    def find(self, destination: str) -> Service | None: ...


class Connection:
    """One adb server's connection to one phone."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, services: Services, banner: str
    ) -> None:
        self._reader, self._writer, self._services, self._banner = reader, writer, services, banner
        self._max_payload = 0
        """0 until the server has said CNXN."""
        self._sums = True
        self._ids = itertools.count(1)
        self._streams: dict[int, tuple[asyncio.Task[None], Stream]] = {}
        """By our id."""

    async def serve(self) -> None:
        """Answer until the server hangs up or breaks the protocol."""
        try:
            while True:
                header = await self._reader.readexactly(_HEADER.size)
                command, first, second, length, _, magic = _HEADER.unpack(header)
                if magic != _magic(command) or length > MAX_PAYLOAD:
                    return
                if not self._handle(command, first, second, await self._reader.readexactly(length)):
                    return
                await self._writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            return
        finally:
            self._end_streams()
            self._writer.transport.abort()

    def _handle(self, command: bytes, first: int, second: int, payload: bytes) -> bool:
        """Act on one message; False if the connection must close."""
        if not self._services.authorized:
            # No signature is known, and the prompt to accept the server's key is never answered.
            if command == b"CNXN" or (command == b"AUTH" and first != _PUBLIC_KEY):
                self._send(b"AUTH", _TOKEN, 0, os.urandom(20))
            return True
        if command == b"CNXN":
            self._end_streams()
            self._max_payload, self._sums = min(second, MAX_PAYLOAD), first < _VERSION
            self._send(b"CNXN", min(first, _VERSION), self._max_payload, self._banner.encode())
            return second >= 4096
        if not self._max_payload:
            return True
        if command == b"OPEN":
            self._open(first, payload.rstrip(b"\0").decode(errors="replace"))
        elif command not in (b"OKAY", b"WRTE", b"CLSE"):
            return False
        elif second in self._streams:
            task, stream = self._streams[second]
            if command == b"OKAY":
                stream.acknowledged.set()
            elif command == b"WRTE":
                stream.incoming.feed_data(payload)
                self._send(b"OKAY", second, first)
            else:
                del self._streams[second]
                task.cancel()
        return True

    def _open(self, theirs: int, destination: str) -> None:
        if (service := self._services.find(destination)) is None:
            self._send(b"CLSE", 0, theirs)
            return
        ours = next(self._ids)
        stream = Stream(lambda data: self._send(b"WRTE", ours, theirs, data), self._max_payload)
        self._send(b"OKAY", ours, theirs)
        self._streams[ours] = asyncio.create_task(self._answer(ours, theirs, service, stream)), stream

    async def _answer(self, ours: int, theirs: int, service: Service, stream: Stream) -> None:
        try:
            await service(stream)
        except Hangup:
            self._writer.transport.abort()
            return
        except Exception:
            # To the caller this is a command that died, and the phone stays up.
            _log.exception("A service of the virtual phone failed")
        del self._streams[ours]
        self._send(b"CLSE", ours, theirs)

    def _send(self, command: bytes, first: int, second: int, payload: bytes = b"") -> None:
        total = sum(payload) if self._sums else 0
        self._writer.write(
            _HEADER.pack(command, first, second, len(payload), total, _magic(command)) + payload
        )

    def _end_streams(self) -> None:
        for task, _ in self._streams.values():
            task.cancel()
        self._streams.clear()


def banner(properties: dict[str, str]) -> str:
    """How a phone with these system properties introduces itself."""
    named = ("ro.product.name", "ro.product.model", "ro.product.device")
    return "device::" + "".join(f"{name}={properties.get(name, '')};" for name in named) + "features=shell_v2"


def _magic(command: bytes) -> int:
    return int.from_bytes(command, "little") ^ 0xFFFFFFFF
