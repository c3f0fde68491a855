"""A group of episodes on one task: its returns, and what it can teach."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from anomaly_taxonomy.assess import Assessment
from device_farm.episodes.records import Episode
from device_farm.tasks.task import Task
from training.agentic_settings import ReturnSettings
from training.rewards import final_return, group_advantages


@dataclass(frozen=True)
class Ticket:
    """Leave to play one group."""

    number: int
    version: int
    """Of the policy that plays it: the count of iterations that made it."""
    task: Task


@dataclass(frozen=True)
class Group:
    ticket: Ticket
    played: Sequence[Assessment]
    scored: Sequence[tuple[Assessment, float]]
    """The members that say something of the policy, with their returns."""

    @classmethod
    def of(
        cls, ticket: Ticket, played: Sequence[Assessment], actor: str, settings: ReturnSettings
    ) -> "Group":
        """An episode with no return, or in which anyone but `actor` acted, leaves the group."""
        scored = []
        for member in sorted(played, key=lambda member: member.episode.job.member):
            earned = final_return(member, settings)
            if earned is not None and all(step.reply.actor == actor for step in member.episode.steps):
                scored.append((member, earned))
        return cls(ticket, played, scored)

    @property
    def teaches(self) -> bool:
        return len({earned for _, earned in self.scored}) > 1

    @property
    def passed(self) -> list[bool]:
        return [member.verdict.outcome == "pass" for member, _ in self.scored]

    @property
    def phone_steps(self) -> int:
        """At least one, so that phones which take none cannot spin for ever."""
        return max(1, sum(len(member.episode.steps) for member in self.played))

    def advantages(self, std_floor: float) -> list[tuple[Episode, float]]:
        advantages = group_advantages([earned for _, earned in self.scored], std_floor)
        return [(member.episode, a) for (member, _), a in zip(self.scored, advantages, strict=True)]


def describe(batch: Sequence[Group], iteration: int) -> dict[str, float]:
    """Figures for the log."""
    returns = [earned for group in batch for _, earned in group.scored]
    ages = [iteration - group.ticket.version for group in batch if group.teaches]
    figures: dict[str, float] = {
        "groups": len(batch),
        "dropped_groups": len(batch) - len(ages),
        "episodes": len(returns),
        "phone_steps": sum(group.phone_steps for group in batch),
    }
    if returns:
        figures["reward"] = statistics.mean(returns)
        figures["success"] = statistics.mean(passed for group in batch for passed in group.passed)
    if ages:
        figures |= {"staleness": statistics.mean(ages), "max_staleness": max(ages)}
    return figures


def why_dropped(log: Sequence[dict[str, float]], in_a_row: int, iterations: int) -> str:
    """For a stage whose last groups taught nothing, with the cure."""
    success = log[-1].get("success")
    if success is None:
        cause = "No episode could be scored; `flywheel episodes list` shows why"
    elif success < 0.5:
        cause = "The policy fails alike every time; teach it more with SFT first, or give it easier tasks"
    else:
        cause = "The policy passes these tasks every time; give it harder ones"
    return (
        f"Agentic RL ended after {len(log)} of {iterations} iterations, and its last {in_a_row} groups "
        f"had no two different returns to learn from. {cause}, or raise agentic_rl.temperature."
    )
