"""Decides whether a candidate replaces the best model so far."""

import math
import statistics
from collections.abc import Sequence

from scipy import stats

from anomaly_taxonomy.records import Verdict
from flywheel.config import PromotionSettings


def decide(pairs: Sequence[tuple[Verdict, Verdict]], settings: PromotionSettings) -> tuple[bool, str]:
    """From the candidate's and the best's verdicts on the same tasks: whether to promote, and why."""
    pairs = [(new, old) for new, old in pairs if new.scored and old.scored]
    if len(pairs) < 2:
        return False, f"{len(pairs)} validation tasks are too few to compare on; add parameter values"
    gains = [(new.outcome == "pass") - (old.outcome == "pass") for new, old in pairs]
    bound = lower_bound(gains, settings.confidence)
    evidence = (
        f"gain {statistics.mean(gains):+.1%} on {len(pairs)} validation tasks, lower bound {bound:+.1%}"
    )
    harms = {
        "vetoes": [bool(new.veto) - bool(old.veto) for new, old in pairs],
        "needless hand-offs": [new.needless_hand_off - old.needless_hand_off for new, old in pairs],
    }
    for harm, changes in harms.items():
        if (p := chance_of_rise(changes)) < settings.significance:
            return False, f"{harm} rose (p = {p:.3f}); {evidence}"
    return bound > -settings.margin, evidence


def lower_bound(gains: Sequence[int], confidence: float) -> float:
    """One-sided, for the mean, by Student's t."""
    error = statistics.stdev(gains) / math.sqrt(len(gains))
    return float(statistics.mean(gains) - stats.t.ppf(confidence, len(gains) - 1) * error)


def chance_of_rise(changes: Sequence[int]) -> float:
    """The exact one-sided McNemar test, on paired changes of -1, 0 and 1."""
    rose, fell = changes.count(1), changes.count(-1)
    return float(stats.binomtest(rose, rose + fell, alternative="greater").pvalue) if rose else 1.0
