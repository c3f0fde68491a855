"""Revoked permissions, a cut network, a lock and animations."""

from statistics import quantiles

import pytest

from device_farm.actions import Action
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.timing import PROFILES, Profile, Timing

SHOP, MICROPHONE = "com.example.shop", "android.permission.RECORD_AUDIO"


def opened(phone, app=SHOP):
    phone.stop_app(SHOP)
    phone.act(Action("open_app", app=app))
    return phone.observe(screenshot=False)


@pytest.mark.parametrize(("button", "granted"), [("Allow", "true"), ("Deny", "false")])
def test_a_revoked_permission_is_asked_for_until_it_is_granted(button, granted):
    phone = VirtualPhone()
    assert phone.shell(f"pm revoke {SHOP} {MICROPHONE}") == (0, "")
    prompt = opened(phone)
    assert prompt.named("Allow Shop to record audio?")
    phone.act(prompt.touch(prompt.named(button)).action)
    assert phone.observe(screenshot=False).app == SHOP
    assert f"{MICROPHONE}: granted={granted}" in phone.shell(f"dumpsys package {SHOP}")[1]
    assert (opened(phone).app == SHOP) == (button == "Allow")
    phone.shell(f"pm grant {SHOP} {MICROPHONE}")
    assert opened(phone).app == SHOP


def test_the_shop_is_offline_while_both_radios_are_cut():
    phone = VirtualPhone()
    phone.shell("svc wifi disable")
    assert opened(phone).named("Cart")
    phone.shell("svc data disable")
    assert opened(phone).named("No internet connection")
    assert opened(phone, "com.example.notes").named("New note")
    phone.shell("svc wifi enable")
    assert opened(phone).named("Cart")


def test_a_locked_phone_ignores_inputs():
    phone = VirtualPhone()
    phone.lock()
    assert opened(phone).named("Enter your PIN")
    phone.lock(False)
    assert phone.observe(screenshot=False).app == "com.android.launcher3"


def test_an_animation_moves_the_tree_and_the_pixels():
    phone = VirtualPhone(profile=Profile(animation_median_s=600))
    phone.act(Action("open_app", app=SHOP))
    moving = phone.observe()
    phone.system.display.timing.ends = 0
    still = phone.observe()
    assert moving.elements[0].bounds[0] > still.elements[0].bounds[0] == 0
    assert moving.screenshot != still.screenshot


def test_the_standard_animation_has_its_stated_median_and_tail():
    timing, lengths = Timing(PROFILES["standard"], "seed"), []
    for _ in range(20_000):
        timing.animate()
        lengths.append(timing.ends - timing.starts)
    cuts = quantiles(lengths, n=20)
    assert (cuts[9], cuts[18]) == pytest.approx((0.3, 1.2), rel=0.04)
