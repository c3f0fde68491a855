"""Episodes on two Ray nodes while phones, adb servers, hosts, a node and the model server fail.

This process is the world outside the farm: the phones, the model server and the faults. The command that
collects runs in another, and has no say in the figures but for what it stores and returns.
"""

import logging
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from multiprocessing import get_context
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import Any
from unittest.mock import patch

from anomaly_taxonomy.endpoint import Endpoint
from benchmarks.faults_audit import Evidence, Record, audit
from benchmarks.faults_machines import JoinedMachine, Machine
from benchmarks.faults_model import Model, mark_of
from benchmarks.faults_phones import Shelf, Strike
from benchmarks.faults_storm import LARGE_FAULTS, SMALL_FAULTS, Stalled, Storm
from benchmarks.faults_tasks import SCOPE, number_in, task_of
from device_farm.fleet.loopback import loopback_cluster
from flywheel.cli.output import showing_progress
from flywheel.collecting.collect import Collector, Group
from flywheel.devices.phones import farm_of
from flywheel.workspace import Workspace
from training.dialects.elements import ElementsDialect
from training.policies.served import ServedPolicy

_RETURNED = "returned.txt"
_EXAMPLES = 5


def measure(folder: Path, short: bool) -> dict[str, Any]:
    episodes, phones, rounds = (140, 12, 1) if short else (2000, 24, 4)
    _log_to_standard_error()
    began, shelf, stopped = time.monotonic(), Shelf(phones), ""
    model = Model(shelf)
    head = Machine(folder / "head", shelf.phones[::2])
    joined = JoinedMachine(folder / "joined", shelf.phones[1::2])
    # Two thirds of the phones share accounts in fours, two on each machine.
    accounts = {p.serial: f"team-{n // 4}" for n, p in enumerate(shelf.phones[: phones * 2 // 3])}
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, XDG_STATE_HOME=str(head.state)))
        stack.enter_context(shelf.served())
        url, cluster = stack.enter_context(model.served()), stack.enter_context(loopback_cluster())
        os.environ.update(cluster.environment)
        head.pid = cluster.head.keeper
        for machine in (head, joined):
            stack.enter_context(machine.registered(cluster.address, accounts))
        registered = time.monotonic()
        stack.enter_context(joined.joined(cluster.address))
        allowed = (context := get_context("spawn")).Value("i", 0)
        command = context.Process(target=_collect, args=(head.workspace, url, episodes, allowed))
        command.start()
        stack.callback(command.join)
        stack.callback(command.kill)
        try:
            Storm(shelf, model, head, joined, allowed, command.is_alive).blow(episodes, rounds, registered)
        except Stalled as error:
            stopped = str(error)
        stopped = stopped or (f"the command ended with status {command.exitcode}" if command.exitcode else "")
    records, file = list(_records(head.workspace)), head.workspace / _RETURNED
    returned = [int(line) for line in file.read_text().split()] if file.exists() else []
    heard = sorted(shelf.heard, key=lambda one: one.at)
    violations = audit(Evidence(episodes, heard, model.said, records, returned, accounts))
    lent = {phone.serial for phone in joined.phones}
    return {
        **{name: len(found) for name, found in violations.items()},
        "violations": [words for found in violations.values() for words in found[:_EXAMPLES]],
        "stopped": stopped or None,
        "short": short,
        "requested": episodes,
        "passed": sum(record.outcome == "pass" for record in records),
        "passed_on_the_joined_node": sum(r.outcome == "pass" and r.phone in lent for r in records),
        "ended_as_environment_errors": Counter(
            "after_three_attempts" if record.attempt == 2 else "may_have_sent_or_deleted"
            for record in records
            if record.final and not record.scored
        ),
        "attempts": len(records),
        "phones": phones,
        "joins": joined.joins,
        "inputs_received": sum(one.what == "input" for one in heard),
        "model_errors": model.errors,
        "faults": {fault: _tally(fault, shelf.strikes, records) for fault in (*SMALL_FAULTS, *LARGE_FAULTS)},
        "took_s": round(time.monotonic() - began),
    }


def _collect(folder: Path, url: str, episodes: int, allowed: "Synchronized[int]") -> None:
    """The command. With no retries in its client, each of the model server's errors reaches the farm."""
    _log_to_standard_error()
    endpoint = Endpoint(url=url, model="right", retries=0)
    policy = ServedPolicy(endpoint, ElementsDialect(), "right", temperature=0, max_tokens=32)

    def groups() -> Iterator[Group | None]:
        for number in range(episodes):
            while number >= allowed.value:
                yield None
            yield number, task_of(number), policy

    with (
        showing_progress() as progress,
        Workspace(folder) as workspace,
        farm_of(workspace, (config := workspace.config()).farm) as farm,
        (folder / _RETURNED).open("w", buffering=1) as returned,
    ):
        stream = Collector(workspace, farm, config, progress).stream(SCOPE, groups(), 1)
        for done, group in enumerate(stream, 1):
            print(*(number_in(member.episode.task.instruction) for member in group), file=returned)
            progress("episodes", done, episodes)


def _log_to_standard_error() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("benchmarks").setLevel(logging.INFO)


def _records(folder: Path) -> Iterator[Record]:
    with Workspace(folder) as workspace:
        for episode in filter(None, map(workspace.episodes.get, workspace.episodes.keys(SCOPE))):
            stored = workspace.ledger.of(episode)
            marks = (mark_of(step.action) for step in episode.steps if step.action)
            yield Record(
                number_in(episode.task.instruction),
                episode.job.attempt,
                episode.device,
                stored.verdict.outcome,
                tuple(filter(None, marks)),
                episode.irreversible,
                len(stored.samples),
                stored.verdict.reason,
            )


def _tally(fault: str, strikes: Sequence[Strike], records: Sequence[Record]) -> dict[str, int]:
    """How often it struck while episodes were under way, how many those were, and how many it spoiled.

    An episode that several faults struck is put down to the last.
    """
    struck = [strike.episodes for strike in strikes if strike.fault == fault and strike.episodes]
    last = {episode: strike.fault for strike in strikes for episode in strike.episodes}
    spoiled = sum(last.get((record.phone, record.number)) == fault for record in records if not record.scored)
    return {"struck": len(struck), "episodes": sum(map(len, struck)), "spoiled": spoiled}
