"""What a command gives the farm to play, and when it is played again."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from device_farm.episodes.records import Episode, Job, Policy

MOST_RETRIES = 2


@dataclass(frozen=True)
class Work:
    job: Job
    policy: Policy | None
    """With none, the task's solution acts."""
    wanted: Callable[[], bool] = lambda: True
    """Asked before its first attempt starts, and while no phone can work. If not, the job is dropped."""
    starting: Callable[[], None] = lambda: None

    def is_dropped(self) -> bool:
        return not self.job.attempt and not self.wanted()


def retry_of(episode: Episode) -> Job | None:
    """The job that collects an episode again, if it said nothing of the policy and may be repeated."""
    if episode.spoiled and not episode.irreversible and episode.job.attempt < MOST_RETRIES:
        return replace(episode.job, attempt=episode.job.attempt + 1)
    return None
