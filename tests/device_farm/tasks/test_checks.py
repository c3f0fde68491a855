import pytest

from device_farm.screen import Element, Screen
from device_farm.tasks.checks import Check, Evidence

CHOICES = ("enabled", "not enabled")


@pytest.mark.parametrize(
    ("check", "given", "right"),
    [
        (Check(answer="Lisbon"), " lisbon. ", True),
        (Check(answer="Lisbon"), "Lisbon or Lima", False),
        (Check(answer="1200", type="number"), "It costs $1,200.00.", True),
        (Check(answer="12", type="number"), "１２", True),
        (Check(answer="12", type="number"), "12 or 13", False),
        (Check(answer="12", type="number"), "120", False),
        (Check(answer="12", type="number"), "-12", False),
        (Check(answer="enabled", type="choice", choices=CHOICES), "It is enabled", True),
        (Check(answer="enabled", type="choice", choices=CHOICES), "It is not enabled", False),
        (Check(answer="enabled", type="choice", choices=CHOICES), "enabled, not enabled", False),
        (Check(answer="开启", type="choice", choices=("开启", "关闭")), "现在是开启的", True),
        (Check(answer="Lisbon"), None, False),
    ],
)
def test_an_answer_is_read_by_its_type(check, given, right):
    assert check.holds(Evidence(None, answer=given)) is right


def test_a_screen_check_reads_names_and_switches():
    seen = Evidence(
        Screen((10, 10), "app", (Element((0, 0, 9, 9), text="Wi-Fi", checkable=True, checked=True),))
    )
    assert Check(screen="Wi-Fi", checked=True).holds(seen)
    assert not Check(screen="Wi-Fi", checked=False).holds(seen)
    assert Check(screen="Bluetooth", negate=True).holds(seen)


def test_a_missing_tree_is_not_an_absent_element():
    assert Check(screen="Error", negate=True).holds(Evidence(Screen((10, 10), missing="protected"))) is None
