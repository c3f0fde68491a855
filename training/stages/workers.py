"""Runs a function on every worker of a Ray Train group, while the calling thread answers their questions.

Only the workspace's machine opens the store, so workers ask for their data as they need it.
"""

import asyncio
import os
import pickle
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil

from device_farm.errors import InputError
from training.settings import ComputeSettings

Ask = Callable[..., Any]

_PATIENCE = timedelta(hours=12)
"""For the slowest worker, which may be waiting for phones. Ray notices a dead one by itself."""
_WINDING_UP_S = 20
_SHARE_OF_A_CPU = 0.01
"""A worker must ask for something. Whole CPUs would make it wait for good on a small machine."""


def on_workers(
    function: Callable[[Ask], object], compute: ComputeSettings, answer: Ask, folder: Path | None = None
) -> None:
    """Each worker runs `function(ask)`, and `ask(*question)` gives it `answer(*question)`.

    The first exception on either side ends the work and is raised here. Ray Train writes in `folder`.
    """
    if compute.workers == 1:
        function(answer)
        return
    import ray

    from device_farm.fleet.cluster import on_cluster

    with (
        on_cluster(compute.cluster, shared=False),
        tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as storage,
    ):
        require_gpus(compute)
        desk: Any = ray.remote(num_cpus=0)(_Desk).remote()
        training = _in_background(_trainer(function, compute, desk, storage).fit)
        try:
            while not training.done():
                if asked := ray.get(desk.next_question.remote()):
                    number, question = asked
                    if isinstance(question, Exception):
                        raise question
                    desk.reply.remote(number, answer(*question))
            training.result()
        finally:
            ray.kill(desk)  # A worker that asks now fails, and Ray Train then ends the others.
            wait([training], _WINDING_UP_S)


def require_gpus(compute: ComputeSettings) -> None:
    """On the cluster that this process is connected to."""
    import ray

    if compute.gpus and compute.workers > max(1, found := int(ray.cluster_resources().get("GPU", 0))):
        raise InputError(f"compute.workers asks for {compute.workers} GPUs, and Ray finds {found}")


def _in_background(call: Callable[[], object]) -> Future[object]:
    """Unlike an executor's thread, this lets the program end while Ray Train still waits for a free GPU."""
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


class _Desk:
    """Where questions wait for their answers."""

    def __init__(self) -> None:
        self._questions: asyncio.Queue[tuple[int, Any]] = asyncio.Queue()
        self._answers: dict[int, asyncio.Future[Any]] = {}

    async def ask(self, question: Any) -> Any:
        answer = asyncio.get_running_loop().create_future()
        self._answers[id(answer)] = answer
        self._questions.put_nowait((id(answer), question))
        return await answer

    async def next_question(self) -> tuple[int, Any] | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(0.2):
                return await self._questions.get()
        return None

    async def reply(self, number: int, answer: Any) -> None:
        self._answers.pop(number).set_result(answer)


def _trainer(function: Callable[[Ask], object], compute: ComputeSettings, desk: Any, storage: str) -> Any:
    from ray.train import RunConfig, ScalingConfig
    from ray.train.backend import Backend
    from ray.train.torch import TorchConfig, TorchTrainer

    class SharingGpus(Backend):
        share_cuda_visible_devices = True

    class OwnRendezvous(TorchConfig):
        """Ray Train's listens on every interface."""

        @property
        def backend_cls(self) -> type[Backend]:
            return SharingGpus

    resources = {"GPU": 1.0, "CPU": 0.0} if compute.gpus else {"CPU": _SHARE_OF_A_CPU}
    return TorchTrainer(
        lambda: _work(function, compute.gpus, desk),
        torch_config=OwnRendezvous(),
        scaling_config=ScalingConfig(
            num_workers=compute.workers, use_gpu=compute.gpus, resources_per_worker=resources
        ),
        run_config=RunConfig(name="workers", storage_path=str(Path(storage).resolve())),
    )


def _work(function: Callable[[Ask], object], gpus: bool, desk: Any) -> None:
    import ray
    import torch.distributed

    try:
        _meet(gpus)
        function(lambda *question: ray.get(desk.ask.remote(question)))
    except Exception as error:
        error.add_note(f"On a training worker:\n{traceback.format_exc()}")
        # One that cannot cross to another process comes back as Ray Train's own error.
        with suppress(Exception):
            ray.get(desk.ask.remote(pickle.loads(pickle.dumps(error))))
        raise
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()


def _meet(gpus: bool) -> None:
    """Joins torch's process group at Ray's address for this machine, which is loopback for a local one."""
    import ray.train
    import torch
    from ray.train.collective import broadcast_from_rank_zero

    context, ip = ray.train.get_context(), ray.util.get_node_ip_address()
    rank, size, here = context.get_world_rank(), context.get_world_size(), context.get_local_world_size()
    listener = socket.create_server((ip, 0)) if rank == 0 else None
    host, port = broadcast_from_rank_zero(listener and listener.getsockname())
    device = torch.device("cuda", torch.cuda.current_device()) if gpus else torch.device("cpu")
    # accelerate reads these, and gives DDP the GPU whose number is the local rank.
    place = {
        "RANK": rank,
        "WORLD_SIZE": size,
        "LOCAL_RANK": device.index if gpus else context.get_local_rank(),
        "LOCAL_WORLD_SIZE": here,
    }
    place |= {"MASTER_ADDR": host, "MASTER_PORT": port, "ACCELERATE_TORCH_DEVICE": device}
    os.environ.update({name: str(value) for name, value in place.items()})
    for interface, addresses in psutil.net_if_addrs().items():
        if any(address.address == ip for address in addresses):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
            os.environ.setdefault("NCCL_SOCKET_IFNAME", f"={interface}")
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    torch.set_num_threads(max(1, cores // here))
    store = torch.distributed.TCPStore(
        host, port, size, is_master=rank == 0, master_listen_fd=listener.detach() if listener else None
    )
    # NCCL's workers meet through it only at their first joint act, by when one may be long behind.
    store.set_timeout(_PATIENCE)
    torch.distributed.init_process_group(
        "nccl" if gpus else "gloo", store=store, rank=rank, world_size=size, timeout=_PATIENCE
    )
