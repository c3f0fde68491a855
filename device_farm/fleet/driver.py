"""Connects this process to a Ray node on this machine."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from device_farm.fleet.state import token

NAMESPACE = "flywheel"
DISPATCHER = "dispatcher"

log = logging.getLogger(__name__)


def is_connected() -> bool:
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


@contextmanager
def as_member() -> Iterator[None]:
    """Within the block Ray finds the token, and takes a loopback address as it is written."""
    with patch.dict(os.environ, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token()):
        from ray._private import auto_init_hook, ray_constants

        # A late call from a thread must fail, and not start an instance that listens on every interface.
        auto_init_hook.enable_auto_connect = False

        with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
            yield


def connect(address: str, folder: str | None) -> None:
    """Through the node that lives in `folder`; with None, through any on this machine."""
    if is_connected():
        return
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with as_member():
        import ray

        ray.init(
            address, namespace=NAMESPACE, log_to_driver=False, logging_level=logging.ERROR, _temp_dir=folder
        )
    # Ray replaces the program's handler with one that exits, which would skip the phones' teardowns.
    if callable(on_sigterm) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_sigterm)


@contextmanager
def connected(address: str, folder: str | None) -> Iterator[None]:
    with as_member():
        import ray
        from ray._private import worker

    def to_log(data: dict[str, object], ignore_prefix: bool) -> None:
        log.debug("Ray says %s", data["lines"])

    # Ray prints its notices, such as that of a lost node, on standard output, where the results are.
    with patch.object(worker, "print_to_stdstream", to_log):
        try:
            connect(address, folder)
            yield
        finally:
            ray.shutdown()


def phones_at_work() -> bool:
    """Whether any phone is leased. A dispatcher that is slow to answer may have some."""
    import ray
    from ray.exceptions import ActorUnavailableError, GetTimeoutError, RayError

    try:
        return bool(ray.get(ray.get_actor(DISPATCHER, NAMESPACE).working.remote(), timeout=5))
    except (GetTimeoutError, ActorUnavailableError):
        return True
    except (ValueError, RayError):
        return False
