"""Serves a person's requests on one phone, and stores each as an episode."""

import logging
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from anomaly_taxonomy.assess import assess
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.errors import InputError
from device_farm.fleet.hold import Hold
from device_farm.tasks.task import Apps, Risk, Task
from flywheel.collecting.desk import assessors_of
from flywheel.collecting.suites import Suites
from flywheel.config import Config
from flywheel.devices.phones import holding, list_devices, slots
from flywheel.devices.roster import slot_of
from flywheel.labelling.demonstrations import LONGEST_INSTRUCTION
from flywheel.maps.tiers.course import Course, note_of
from flywheel.maps.tiers.lineup import Lineup
from flywheel.maps.tiers.outcomes import RequestOutcome, outcome_of
from flywheel.maps.tiers.passwords import gives_a_password
from flywheel.maps.tiers.phrases import Words
from flywheel.maps.tiers.policy import Tiers
from flywheel.maps.tiers.routing import Router
from flywheel.maps.tiers.served import Served
from flywheel.progress import Progress, silent
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)

SCOPE = "requests"
"""Where the episodes are stored."""
_REMEMBERED = 5


class Session:
    """It keeps the phone as each request leaves it, and a note of the last few."""

    def __init__(
        self,
        workspace: Workspace,
        lineup: Lineup,
        hold: Hold,
        allow: Sequence[Risk],
        ask: Callable[[str], str] | None,
        progress: Progress,
    ) -> None:
        self._workspace, self._lineup, self._hold = workspace, lineup, hold
        self._allow, self._ask, self._progress = tuple(allow), ask, progress
        info, config = hold.info, lineup.config
        # An iPhone does not list its apps.
        self._maps = [
            m
            for m in lineup.maps
            if m.platform == info.platform and (m.package in info.apps or m.platform == "ios")
        ]
        if not (self._maps or lineup.means.models):
            raise InputError(
                "There is no model, and no map of an app on this phone. "
                "Make one with `flywheel map crawl APP`, or give --model"
            )
        # A request has no checks, and no judge is paid to stand in for them.
        self._assessors = assessors_of(workspace, config.model_copy(update={"judge": None, "teacher": None}))
        self._apps = self._names() if lineup.means.models else {}
        self._notes: deque[str] = deque(maxlen=_REMEMBERED)
        self._subject = ""

    def do(self, request: str) -> RequestOutcome:
        if not 0 < len(request := request.strip()) <= LONGEST_INSTRUCTION:
            raise InputError(f"Say what to do, in {LONGEST_INSTRUCTION:,} characters at most")
        if gives_a_password(request):
            raise InputError(
                "That seems to hold a password or a code, and requests are stored. Leave it out: you will be "
                "told when to enter it on the phone"
            )
        config, instruction = self._lineup.config, self._spelt_out(request)
        # A decoder trained from scratch can read only what its tasks said.
        earlier = (
            list(self._notes) if config.model.pretrained or config.server or config.tiers.use_cloud else []
        )
        tiers = Tiers(self._maps, replace(self._lineup.means, earlier=earlier))
        task = Task(
            template="request",
            instruction=instruction,
            split="held_out" if instruction in self._assessors.reserved else "train",
            max_steps=config.tiers.steps,
            apps=self._apps,
            roams=True,
            allow=self._allow,
        )
        job = Job(f"{SCOPE}/{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}", 0, task)
        served = Served(tiers, self._ask, lambda done: self._progress("steps", done, task.budget))
        episode = run_episode(
            self._hold.device,
            job,
            served,
            screenshots=config.farm.screenshots,
            info=self._hold.info,
            user=served if self._ask else None,
        )
        self._workspace.record(assess(episode, self._assessors))
        if isinstance(served.stop, KeyboardInterrupt):
            raise served.stop
        course = tiers.courses.get(job.key)
        outcome = outcome_of(episode, course)
        said = outcome.answer if outcome.status == "done" else f"not done: {outcome.message}"
        self._notes.append(note_of(instruction, said))
        self._subject = _subject(course) if course and outcome.status == "done" else ""
        return outcome

    def _spelt_out(self, request: str) -> str:
        """After a request about one switch, "it" is that switch, if the map can then do all that is asked."""
        words = Words(request)
        if not (self._subject and len(found := words.each(["it", "它"])) == 1):
            return request
        start, end = words.spans[min(found[0])]
        spelt = request[:start] + self._subject + request[end:]
        return spelt if all(part.whole for part in Router(self._maps).route(spelt)) else request

    def _names(self) -> Apps:
        """What a model may call an app: as a map or a task file does, or by the end of its package."""
        installed, apps = self._hold.info.apps, Apps()
        for template in Suites(self._lineup.config).templates:
            apps |= {name: ids for name, ids in template.task(0).apps.items() if str(ids) in installed}
        apps |= {app_map.app: app_map.package for app_map in self._maps}
        ends = Counter(package.rpartition(".")[2] for package in installed)
        return apps | {
            end: p for p in installed if ends[end := p.rpartition(".")[2]] == 1 and end not in apps
        }


@contextmanager
def open_session(
    workspace: Workspace,
    config: Config,
    *,
    device: str | None = None,
    model: str | Path | None = None,
    allow: Sequence[Risk] = (),
    ask: Callable[[str], str] | None = None,
    progress: Progress = silent,
) -> Iterator[Session]:
    """Hold a phone for requests. `ask` puts a question to the person; without it, one ends its request.

    `allow` is what the guard lets through unasked. `model` takes the place of `config.tiers.model`.
    """
    phones = [slot_of(list_devices(workspace, [device])[0])] if device else slots(workspace, config.farm)
    if len(phones) > 1 and not phones[0].private:
        raise InputError(f"Say which phone with --device: {', '.join(phone.name for phone in phones[:10])}")
    with Lineup(workspace, config, model) as lineup, holding(phones[0]) as hold:
        session = Session(workspace, lineup, hold, allow, ask, progress)
        if phones[0].private:
            log.info("This is a new virtual phone. For one of yours, see `flywheel devices add`.")
        hold.clear_up()
        yield session


def _subject(course: Course) -> str:
    deeds = [(deed, part) for part in course.parts for deed in part.deeds]
    if len(deeds) != 1 or deeds[0][0].element.kind != "switch":
        return ""
    deed, part = deeds[0]
    return f"{deed.element.label} for {part.row}" if part.row else deed.element.label
