"""The phone's end of adb's wire protocol, as `protocol.txt` in adb's source describes it."""

import asyncio
import itertools
import logging
import struct
from collections.abc import Awaitable, Callable

Shell = Callable[[str], Awaitable[tuple[int, bytes]]]
"""Runs a command line, and gives its exit status and output."""

MAX_PAYLOAD = 1024 * 1024

_VERSION = 0x01000001
"""From this version on, neither side checks payload sums."""
_HEADER = struct.Struct("<4sIIIII")
_PACKET = struct.Struct("<BI")
_STDOUT, _EXIT = 1, 3
_PACKET_BYTES = 32 * 1024

_log = logging.getLogger(__name__)


class Connection:
    """One adb server's connection to one phone. It offers `shell:`, `shell,v2:` and `exec:`."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, shell: Shell, banner: str
    ) -> None:
        self._reader, self._writer, self._shell, self._banner = reader, writer, shell, banner
        self._max_payload = 0
        """0 until the server has said CNXN."""
        self._sums = True
        self._ids = itertools.count(1)
        self._streams: dict[int, tuple[asyncio.Task[None], asyncio.Event]] = {}
        """By our id: the task that answers, and whether the server is ready for more."""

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
            task, ready = self._streams[second]
            if command == b"OKAY":
                ready.set()
            elif command == b"WRTE":
                self._send(b"OKAY", second, first)  # no command reads its standard input
            else:
                del self._streams[second]
                task.cancel()
        return True

    def _open(self, theirs: int, destination: str) -> None:
        service, _, line = destination.partition(":")
        name, *options = service.split(",")
        if name not in ("shell", "exec") or not line:
            self._send(b"CLSE", 0, theirs)
            return
        ours, ready = next(self._ids), asyncio.Event()
        self._send(b"OKAY", ours, theirs)
        task = asyncio.create_task(self._answer(ours, theirs, ready, line, framed="v2" in options))
        self._streams[ours] = task, ready

    async def _answer(self, ours: int, theirs: int, ready: asyncio.Event, line: str, *, framed: bool) -> None:
        try:
            status, output = await self._shell(line)
        except Exception:
            # To the caller this is a command that died, and the phone stays up.
            _log.exception("The virtual phone failed on %r", line[:200])
        else:
            data = _frame(status, output) if framed else output
            for at in range(0, len(data), self._max_payload):
                ready.clear()
                self._send(b"WRTE", ours, theirs, data[at : at + self._max_payload])
                await ready.wait()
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


def _frame(status: int, output: bytes) -> bytes:
    """Output and exit status as the packets of the shell protocol."""
    chunks = [output[at : at + _PACKET_BYTES] for at in range(0, len(output), _PACKET_BYTES)]
    packets = [(_STDOUT, chunk) for chunk in chunks] + [(_EXIT, bytes([status & 0xFF]))]
    return b"".join(_PACKET.pack(kind, len(chunk)) + chunk for kind, chunk in packets)
