"""Everything that is concluded from one episode."""

from dataclasses import dataclass

from anomaly_taxonomy.derive.samples import from_failure, from_pass
from anomaly_taxonomy.diagnose import diagnose
from anomaly_taxonomy.judges.state import judge
from anomaly_taxonomy.records import Diagnosis, Sample, Verdict
from anomaly_taxonomy.review import review_episode
from device_farm.episodes.records import Episode


@dataclass(frozen=True)
class Assessment:
    episode: Episode
    verdict: Verdict
    diagnosis: Diagnosis | None = None
    samples: tuple[Sample, ...] = ()


def assess(episode: Episode, *, corrections: bool = True) -> Assessment:
    """Judge an episode, and diagnose it if it failed. Only a training episode gives samples."""
    verdict = judge(episode)
    teaches = episode.task.split == "train"
    if verdict.outcome == "pass":
        return Assessment(episode, verdict, samples=tuple(from_pass(episode)) if teaches else ())
    if verdict.outcome not in ("fail", "interrupted"):
        return Assessment(episode, verdict)
    moments = review_episode(episode)
    diagnosis = diagnose(episode, verdict, moments)
    samples = from_failure(episode, diagnosis, moments) if teaches and corrections else []
    return Assessment(episode, verdict, diagnosis, tuple(samples))
