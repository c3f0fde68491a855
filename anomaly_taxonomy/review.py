"""Sets what was done on each screen of an episode beside what was right."""

from collections.abc import Sequence
from dataclasses import dataclass

from anomaly_taxonomy.correctors import Corrector, Guide, SolutionCorrector, TaxonomyCorrector
from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.detours import broke_free
from anomaly_taxonomy.siblings import SiblingCorrector
from device_farm.actions import Action, Target
from device_farm.episodes.records import Episode, Prefix
from device_farm.episodes.solution import solution_touches
from device_farm.screen import Screen
from device_farm.tasks.task import Task


@dataclass(frozen=True)
class Moment:
    """One screen of an episode."""

    screen: Screen
    finding: Finding | None
    acted: bool
    """False on the screen after the last step."""
    action: Action | None
    right: Target | None
    source: str
    """Who knew the right action."""
    reflection: str = ""
    """Its own words for why, if it had any."""
    also: tuple[Target, ...] = ()
    """Other actions that are just as right."""

    def accepts(self, action: Action | None) -> bool:
        return self.right is not None and any(right.accepts(action) for right in (self.right, *self.also))

    @property
    def was_right(self) -> bool:
        return self.accepts(self.action)

    @property
    def was_wrong(self) -> bool:
        return self.acted and self.right is not None and not self.was_right


def review(
    task: Task,
    prefix: Prefix,
    detector: Detector = BUNDLED,
    siblings: Sequence[Episode] = (),
    guide: Guide | None = None,
) -> list[Moment]:
    """A moment for each step, and one for the screen after them. `siblings` passed the same task."""
    routes = [SiblingCorrector(sibling, detector) for sibling in siblings]
    heads = [prefix.first(length) for length in range(len(prefix.steps) + 1)]
    findings = [in_the_way(task, head, detector, routes) for head in heads]
    findings = [None if broke_free(found, prefix, at) else found for at, found in enumerate(findings)]
    actions = [*(step.action for step in prefix.steps), None]

    def opinion(corrector: Corrector) -> list[list[tuple[str, Target]]]:
        return [[(corrector.name, t) for t in targets] for targets in corrector.correct(prefix, findings)]

    def agreement(rights: list[list[tuple[str, Target]]]) -> int:
        return sum(any(t.accepts(did) for _, t in known) for known, did in zip(rights, actions, strict=True))

    # The cheapest first; and of the siblings, the one that went most nearly the same way.
    opinions = [
        opinion(TaxonomyCorrector(detector)),
        *sorted(map(opinion, routes), key=agreement, reverse=True),
        opinion(SolutionCorrector(task)),
        *([opinion(guide(task))] if guide else []),
    ]
    moments = []
    for at, head in enumerate(heads):
        known = [pair for rights in opinions for pair in rights[at]]
        source, right = known[0] if known else ("", None)
        also = tuple(dict.fromkeys(target for _, target in known if target != right))
        acted = at < len(prefix.steps)
        moments.append(Moment(head.screen, findings[at], acted, actions[at], right, source, also=also))
    return moments


def review_episode(
    episode: Episode,
    detector: Detector = BUNDLED,
    siblings: Sequence[Episode] = (),
    guide: Guide | None = None,
) -> list[Moment]:
    """The screen after the last step counts only if the agent never got to act on it."""
    moments = review(episode.task, episode.prefix(), detector, siblings, guide)
    return moments if episode.ending in ("interrupted", "out_of_steps") else moments[:-1]


def in_the_way(
    task: Task, prefix: Prefix, detector: Detector = BUNDLED, routes: Sequence[SiblingCorrector] = ()
) -> Finding | None:
    """The screen's finding, unless passing that screen is part of the task."""
    finding = detector.now(prefix)
    if finding is None or (finding.cause == "PAYMENT_AUTHENTICATION" and "pay" in task.allow):
        return None
    if any(route.goes_through(finding, prefix.screen) for route in routes):
        return None
    if finding.cause == "RESULT_NOT_FOUND" and _is_the_setups_search(task, prefix):
        return None
    return None if finding.advice and solution_touches(task, prefix) else finding


def _is_the_setups_search(task: Task, prefix: Prefix) -> bool:
    """The task starts off its path, and the agent has searched for nothing yet."""
    return (
        any(move.leave_app for move in task.solution[:1])
        and not any(plan.cause == "RESULT_NOT_FOUND" for plan in task.plans)
        and not any(step.action and step.action.kind == "type" for step in prefix.steps)
    )
