"""A Ray instance that stays on loopback and contacts nothing outside."""

import logging
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray lowers its workers' priority, which stalls the phones on a busy machine.
    "RAY_worker_niceness": "0",
    # Other users of this machine can reach loopback too. Ray remembers one token for a process's life.
    "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
}
_OBJECT_STORE_BYTES = 256 * 2**20


@contextmanager
def local_ray() -> Iterator[None]:
    """Start Ray for the block, unless the program has started it already."""
    import ray
    from ray._private import ray_constants

    if ray.is_initialized():
        yield
        return
    # Ray reads its loopback switch on import, so the variable only reaches the processes it starts.
    with tempfile.TemporaryDirectory() as home, patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
        # Without this file in its home folder, Ray asks the cloud metadata addresses where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        with patch.dict(os.environ, _PRIVATE | {"HOME": home, "USERPROFILE": home}):
            ray.init(
                address="local",
                num_cpus=1,
                num_gpus=0,
                object_store_memory=_OBJECT_STORE_BYTES,
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.ERROR,
            )
        try:
            yield
        finally:
            ray.shutdown()
