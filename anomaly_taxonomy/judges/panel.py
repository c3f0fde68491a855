"""Three judges, one verdict."""

from dataclasses import dataclass, field, replace

from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from anomaly_taxonomy.judges import state
from anomaly_taxonomy.judges.milestones import Route, rule_on_words, words_of
from anomaly_taxonomy.judges.path import PathJudge
from anomaly_taxonomy.judges.settings import JudgeSettings
from anomaly_taxonomy.records import Opinion, Verdict
from anomaly_taxonomy.taxonomy import causes
from device_farm.episodes.records import SPOILED, Episode
from device_farm.tasks.checks import leaves
from device_farm.tasks.task import Task, digest

_SETTLED = (*SPOILED, "vetoed")
_SAYS = {"pass": "passes it", "fail": "fails it", "undetermined": "abstains"}


def falls_in(share: float, *name: str) -> bool:
    """A draw that is the same every time. A larger share holds all that a smaller one did."""
    return digest(*name) < share * 2**64


@dataclass(frozen=True)
class Panel:
    """Without a chat, it is the rules alone. It is safe to share between threads."""

    chat: Chat | None = None
    settings: JudgeSettings = field(default_factory=JudgeSettings)
    _path: PathJudge | None = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.chat and "path" in self.settings.sitting:
            object.__setattr__(self, "_path", PathJudge(self.chat, self.settings))

    def lacks(self, task: Task) -> str:
        """Why no episode of this task could pass, and the cure. Empty if one could."""
        sitting, has_model = self.settings.sitting, self.chat is not None
        in_words = any(check.words for check in leaves(task.milestones))
        by_route = bool(task.milestones) and "milestones" in sitting and (has_model or not in_words)
        if any(check.words for check in task.vetoes) and not (has_model and "milestones" in sitting):
            need, seat = "it has a veto in words", "milestones"
        elif not (task.has_goal_checks or by_route or (has_model and "path" in sitting)):
            need, seat = "it has no checks", "path"
        else:
            return ""
        cure = f"add {seat} to judges.sitting" if has_model else "set judge.url to a model that can judge it"
        return f"{need}; {cure}"

    def asks_a_model(self, episode: Episode) -> bool:
        return self._reads_words(episode) or self._reads_path(episode)

    def judge(self, episode: Episode, detector: Detector = BUNDLED) -> Verdict:
        """Raises PolicyError if the model is down."""
        task, by_state = episode.task, state.judge(episode, detector)
        if episode.spoiled:
            return by_state
        route, heard, opinions = Route(episode), [by_state], [_opinion(by_state)]
        if self.chat and self._reads_words(episode):
            route = Route(episode, rule_on_words(self.chat, episode, self.settings))
        if "milestones" in self.settings.sitting and (task.milestones or route.rulings):
            suffices = not (task.has_goal_checks or by_state.scored)
            heard.append(route.judge(cut_short=state.wall_met(episode) is not None, suffices=suffices))
            opinions.append(_opinion(heard[-1], self.chat if route.rulings else None))
        if self._path and self._reads_path(episode):
            heard.append(self._path.judge(episode))
            opinions.append(_opinion(heard[-1], self.chat))
        verdict = replace(_merged(heard), opinions=tuple(opinions))
        if verdict.outcome == "pass":
            return self._upheld(verdict, route, by_state)
        if not verdict.scored and (lack := self.lacks(task)):
            verdict = replace(verdict, reason=lack)
        return _measured(verdict, heard, route, detector)

    def _reads_words(self, episode: Episode) -> bool:
        sits = self.chat is not None and "milestones" in self.settings.sitting
        return sits and episode.ending not in _SETTLED and bool(words_of(episode.task))

    def _reads_path(self, episode: Episode) -> bool:
        if not self._path or episode.ending in _SETTLED:
            return False
        # By group, so that the members whose returns are compared face the same judges.
        drawn = falls_in(self.settings.second_opinions, "second opinion", episode.job.group)
        return drawn or not state.reads_the_goal(episode)

    def _upheld(self, verdict: Verdict, route: Route, by_state: Verdict) -> Verdict:
        """A pass, unless a veto could not be ruled out or the task never meant it to end so."""
        episode = route.episode
        cleared = [words for words, ruling in route.rulings.items() if ruling.holds is False]
        if unread := [
            check for check in state.unread(episode, episode.task.vetoes) if check.words not in cleared
        ]:
            reason = self.lacks(episode.task) or f"nothing could rule out the veto ({unread[0]})"
            return replace(verdict, outcome="undetermined", reason=reason)
        named = episode.handed_off_as
        if named and not by_state.scored and named != episode.task.hand_off:
            cause = causes().get(named)
            if cause and cause.advice:
                return replace(verdict, outcome="undetermined", reason=f"only a model saw {named}")
            if not cause or cause.tactic != "hand_off":
                return replace(verdict, outcome="fail", reason=f"handed off with {named}")
        return replace(verdict, reason="", progress=1.0, goal_met=True)


def _opinion(verdict: Verdict, chat: Chat | None = None) -> Opinion:
    says = verdict.outcome if verdict.scored else "abstain"
    return Opinion(verdict.judge, says, verdict.reason, verdict.veto, chat.model if chat else "")  # type: ignore[arg-type]


def _merged(heard: list[Verdict]) -> Verdict:
    """A veto stands. Otherwise all who did not abstain must agree."""
    deciding = [v for v in heard if v.veto] or [v for v in heard if v.scored]
    judges = "+".join(v.judge for v in deciding or heard)
    effects = next((v.side_effects for v in heard if v.side_effects is not None), None)
    if len({v.outcome for v in deciding}) == 1:
        first = deciding[0]
        return Verdict(first.outcome, judges, first.reason, side_effects=effects, veto=first.veto)
    said = (": ".join(filter(None, (f"{v.judge} {_SAYS[v.outcome]}", v.reason))) for v in deciding or heard)
    return Verdict("undetermined", judges, "; ".join(said), side_effects=effects)


def _measured(verdict: Verdict, heard: list[Verdict], route: Route, detector: Detector) -> Verdict:
    """With what a return is made of: from the state if it reads the goal, and else from the others."""
    episode, (by_state, *others) = route.episode, heard
    if verdict.veto:
        return verdict
    progress = state.progress(route)
    if state.reads_the_goal(episode):
        goal_met, needless = by_state.goal_met, by_state.needless_hand_off
    else:
        if not episode.task.milestones:
            progress = max(v.progress for v in heard)
        goal_met = any(v.goal_met for v in others) and all(v.goal_met for v in others if v.scored)
        needless = any(v.needless_hand_off for v in heard) and not state.is_stuck(episode, detector)
    return replace(verdict, progress=progress, goal_met=goal_met, needless_hand_off=needless)
