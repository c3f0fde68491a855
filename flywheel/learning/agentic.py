"""Wires agentic RL to a workspace's phones, tasks, store and server."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from anomaly_taxonomy.assess import Assessment
from device_farm.episodes.records import Episode, Policy
from device_farm.store.episodes import pruned_screens
from device_farm.tasks.task import Task
from flywheel.collecting.collect import Collector
from flywheel.collecting.suites import Suites
from flywheel.learning.lineage import Portion

if TYPE_CHECKING:
    from flywheel.learning.stages import Stages


def agentic_rl(
    stages: "Stages", start: Path, out: Path, collector: Collector, suites: Suites, scope: str
) -> Path:
    """The checkpoint that it leaves. Its episodes are stored under `scope`."""
    settings, workspace = stages.config.agentic_rl, stages.workspace
    if not settings.iterations:
        return start
    if not out.exists():
        from training.stages.agentic.versions import Versions
        from training.stages.agentic_rl import train_agentic_rl

        stage = stages.stage(start, out, settings, scope)
        versions = Versions(
            stages.name(out), stage.model, stages.dialect, settings.temperature, stages.server
        )
        workspace.lineage.begin(stages.name(out), stages.name(start), "agentic-rl")
        train_agentic_rl(
            stage, _Rollouts(stages, collector, suites, scope, out), versions, stages.dialect, settings
        )
    scored = "outcome IN ('pass', 'fail')"
    played = workspace.ledger.select("outcome, cause, count(*)", None, scope, scored, "GROUP BY 1, 2")
    workspace.lineage.count(stages.name(out), (Portion(*row) for row in played))
    return out


@dataclass(frozen=True)
class _Rollouts:
    stages: "Stages"
    collector: Collector
    suites: Suites
    scope: str
    out: Path

    def tasks(self) -> Iterator[Task]:
        return self.suites.training(self._stage)

    def play(
        self, groups: Iterable[tuple[int, Task, Policy] | None], size: int
    ) -> Generator[tuple[int, Sequence[Assessment]], None, None]:
        settings, episodes = self.stages.config.agentic_rl, self.collector.workspace.episodes
        most = settings.iterations * settings.phone_steps
        for played in self.collector.stream(self.scope, groups, size):
            self.collector.progress(f"{self.scope}/phone-steps", min(episodes.steps(self.scope), most), most)
            yield self._number(played[0].episode.key), played

    def unused_number(self) -> int:
        return 1 + max(map(self._number, self.collector.workspace.episodes.keys(self.scope)), default=-1)

    def with_screenshots(self, episode: Episode) -> Episode | None:
        if not self.stages.dialect.sees:
            return episode
        stored = self.collector.workspace.episodes.get(episode.key, screenshots=True)
        return None if stored is None or pruned_screens(stored) else stored

    def phones(self) -> int:
        return self.collector.farm.size

    def show(self, played: Sequence[Assessment]) -> None:
        self.stages.metrics.episodes(self._stage, played)

    def reason_to_stop(self) -> str | None:
        return self.stages.budget.reached()

    @property
    def _stage(self) -> str:
        return f"{self.out.parent.name}/{self.out.name}"

    def _number(self, key: str) -> int:
        return int(key.removeprefix(f"{self.scope}/").partition("/")[0])
