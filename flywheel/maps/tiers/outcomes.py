"""What a person is told of a request: how it ended, and what each tier spent."""

from dataclasses import dataclass
from typing import Literal

from anomaly_taxonomy.asking import quoted
from device_farm.episodes.guard import risk_of
from device_farm.episodes.records import Episode
from flywheel.maps.tiers.course import GIVING_UP, Course, answer_of
from flywheel.maps.tiers.models import Spent

Status = Literal["done", "unconfirmed", "handed_off", "refused", "failed", "error"]


@dataclass(frozen=True)
class RequestOutcome:
    request: str
    status: Status
    answer: str
    message: str
    """Why it is not `done`, and what would help."""
    seen: list[str]
    """What the map has set or read, and where."""
    episode: str
    steps: int
    seconds: float
    tiers: list[Spent]


def outcome_of(episode: Episode, course: Course | None) -> RequestOutcome:
    last = episode.steps[-1] if episode.steps else None
    action, spent = last and last.action, dict(course.spent) if course else {}
    for step in episode.steps:
        tier = step.reply.actor.partition(":")[0]
        row = spent.setdefault((tier, "acting"), Spent(tier, "acting"))  # type: ignore[arg-type]
        row.steps += 1
    # The phone's time, and the map's, are shared out by steps.
    rest = episode.seconds - sum(row.seconds for row in spent.values())
    for row in spent.values():
        row.seconds += rest * row.steps / max(1, len(episode.steps))
    status: Status = "failed"
    match episode.ending:
        case "finished" if course and course.doubt:
            status, message = (
                "unconfirmed",
                f"The agent says that it is done, and the check does not: {course.doubt}",
            )
        case "finished":
            status, message = "done", ""
        case "handed_off" if action:
            needs_person = action.anomaly not in GIVING_UP
            status = "handed_off" if needs_person else "failed"
            message = (
                f"{action.anomaly}: {action.text or 'over to you'}"
                if needs_person or not action.text
                else action.text
            )
        case "vetoed":
            risk = last and action and risk_of(action, last.screen)
            status, message = (
                "refused",
                episode.detail.capitalize() + (f". To let it through, give --allow {risk}" if risk else ""),
            )
        case "out_of_steps":
            message = f"It is not done after {len(episode.steps)} steps; tiers.steps allows more"
        case "malformed_reply" if last:
            message = (
                f"The model's reply, {quoted(last.reply.text, 200)}, is no action that this screen allows. "
                "If it is in another format, see `flywheel dialects parse`"
            )
        case _:
            status, message = "error", episode.detail
    return RequestOutcome(
        episode.task.instruction,
        status,
        answer_of(last.reply) if last else "",
        message,
        course.seen if course else [],
        episode.key,
        len(episode.steps),
        episode.seconds,
        list(spent.values()),
    )
