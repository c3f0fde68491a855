"""Puts virtual phones on loopback ports, where an adb server takes them for network phones."""

import asyncio
import socket
import threading
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from device_farm.drivers.android_output import properties
from device_farm.sim import adbd
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.ports import HOST, listen, ports_for
from device_farm.sim.quirks import switch_on
from device_farm.sim.services import PhoneServices, Run, ShellServices
from device_farm.sim.timing import profile_named


@contextmanager
def serve_android(
    count: int, port: int, *, profile: str = "instant", quirks: Collection[str] = ()
) -> Iterator[list[str]]:
    """Serve `count` phones on the ports from `port` up, in the background, and give their addresses."""
    ports = ports_for(count, port)
    phones = [VirtualPhone(f"SIM{n:05}", real_time=True, profile=profile_named(profile)) for n in ports]
    for phone in phones:
        switch_on(phone.system, quirks)
    with serve_phones(phones, port) as addresses:
        yield addresses


def serve_phones(phones: Sequence[VirtualPhone], port: int) -> AbstractContextManager[list[str]]:
    """Serve phones that the caller keeps hold of."""
    return _serving([PhoneServices(phone) for phone in phones], port)


def serve_shells(shells: Sequence[Run], port: int) -> AbstractContextManager[list[str]]:
    """Serve one phone, with nothing but a shell, for each function that answers command lines."""
    return _serving([ShellServices(run) for run in shells], port)


@contextmanager
def _serving(services: Sequence[ShellServices], port: int) -> Iterator[list[str]]:
    with ExitStack() as stack:
        listeners = [stack.enter_context(listen(port + index)) for index in range(len(services))]
        phones = [_Phone(*pair) for pair in zip(listeners, services, strict=True)]
        stop: Future[None] = Future()
        thread = threading.Thread(target=asyncio.run, args=[_serve(phones, stop)], name="adbd", daemon=True)
        thread.start()
        try:
            yield [f"{HOST}:{listener.getsockname()[1]}" for listener in listeners]
        finally:
            stop.set_result(None)
            thread.join()


class _Phone:
    def __init__(self, listener: socket.socket, services: ShellServices) -> None:
        self.listener, self.services = listener, services
        self._banner = adbd.banner(properties(services.run("getprop")[1].decode()))

    async def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Left alone, a small message waits 40 ms for the one before it to be acknowledged.
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(asyncio.CancelledError):  # asyncio logs a cancelled handler as a failure
            await adbd.Connection(reader, writer, self.services, self._banner).serve()


async def _serve(phones: list[_Phone], stop: Future[None]) -> None:
    servers = [await asyncio.start_server(phone.accept, sock=phone.listener) for phone in phones]
    await asyncio.wrap_future(stop)
    for server, phone in zip(servers, phones, strict=True):
        server.close()
        phone.services.workers.shutdown(wait=False)
