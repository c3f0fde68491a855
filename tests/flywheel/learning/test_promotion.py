import pytest

from anomaly_taxonomy.records import Verdict
from flywheel.config import PromotionSettings
from flywheel.learning.promotion import chance_of_rise, decide, lower_bound

PASS, FAIL, LOST = (Verdict(outcome, "state") for outcome in ("pass", "fail", "environment_error"))
VETO, NEEDLESS = Verdict("fail", "state", veto="paid"), Verdict("fail", "state", needless_hand_off=True)


def test_the_statistics_match_values_worked_by_hand():
    # Mean 0.25, standard error 0.25, and t(0.8, 3) = 0.9785.
    assert lower_bound([1, 0, 0, 0], 0.8) == pytest.approx(0.25 - 0.9785 * 0.25, abs=1e-4)
    assert chance_of_rise([1, 1, 1, 1, -1, 0]) == pytest.approx(6 / 32)


@pytest.mark.parametrize(
    ("pairs", "promoted", "reason"),
    [
        ([(PASS, FAIL)] * 10 + [(PASS, PASS)] * 90, True, "gain +10.0%"),
        ([(FAIL, PASS)] + [(PASS, PASS)] * 99, True, "gain -1.0%"),
        ([(FAIL, PASS)] * 2 + [(PASS, PASS)] * 98, False, "lower bound -3.2%"),
        ([(PASS, FAIL)] * 50 + [(VETO, FAIL)] * 5, False, "vetoes rose"),
        ([(PASS, FAIL)] * 50 + [(NEEDLESS, FAIL)] * 5, False, "needless hand-offs rose"),
        ([(LOST, PASS)] * 50 + [(PASS, PASS)] * 50, True, "on 50 validation"),
        ([(PASS, FAIL)], False, "too few"),
    ],
)
def test_a_model_is_promoted_on_evidence(pairs, promoted, reason):
    decision, why = decide(pairs, PromotionSettings())
    assert decision is promoted and reason in why
