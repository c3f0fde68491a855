"""Returns for episodes, and advantages for groups."""

import math
import statistics
from collections.abc import Callable, Sequence

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.records import Verdict
from device_farm.episodes.records import Ending
from device_farm.errors import InputError
from device_farm.plugins import import_file
from training.agentic_settings import ReturnSettings


def episode_return(verdict: Verdict, ending: Ending, settings: ReturnSettings) -> float | None:
    """None for an episode that says nothing of the policy, which leaves its group."""
    if not verdict.scored:
        return None
    if verdict.outcome == "pass":
        return 1.0
    if verdict.veto:
        return settings.veto
    if verdict.needless_hand_off:
        return settings.needless_hand_off
    earned = settings.progress * verdict.progress
    if verdict.side_effects:
        earned *= settings.side_effect_discount
    if ending == "finished" and not verdict.goal_met:
        earned *= settings.false_finish_discount
    if ending in ("out_of_steps", "handed_off") and verdict.goal_met:
        earned *= settings.overrun_discount
    return earned


def final_return(played: Assessment, settings: ReturnSettings) -> float | None:
    """With the last word left to the user's function, which no fault of the rig reaches."""
    earned = episode_return(played.verdict, played.episode.ending, settings)
    if earned is None or not settings.call:
        return earned
    try:
        given = own_reward(settings.call)(played, earned)
        if given is not None and not math.isfinite(given):
            raise ValueError(f"it returned {given}")
    except Exception as error:
        raise InputError(f"{settings.call} failed on {played.episode.key}: {error!r}") from error
    return None if given is None else float(given)


def own_reward(hook: str) -> Callable[[Assessment, float], float | None]:
    file, _, name = hook.rpartition(":")
    try:
        function: Callable[[Assessment, float], float | None] = getattr(import_file(file), name)
    except (Exception, SystemExit) as error:
        raise InputError(f"agentic_rl.returns.call: {hook} cannot be loaded: {error}") from error
    return function


def group_advantages(returns: Sequence[float], std_floor: float) -> list[float]:
    """Standardise two or more returns. The floor keeps a tiny difference from looking like a large one."""
    mean, spread = statistics.mean(returns), max(statistics.stdev(returns), std_floor)
    return [(value - mean) / spread for value in returns]
