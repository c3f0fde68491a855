"""Settling, on a clock that only looks and sleeps move."""

import io
from dataclasses import replace

import pytest
from PIL import Image

from device_farm.drivers import settle
from device_farm.drivers.images import check_image
from device_farm.drivers.settle import Settler
from device_farm.screen import Element, Screen

LOOK_S = 0.1


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def picture(dark=0, kind="PNG", across=200):
    """With this many of its 400 rows dark."""
    image, file = Image.new("RGB", (200, 400), "white"), io.BytesIO()
    image.paste("black", (0, 0, across, dark))
    image.save(file, kind)
    return file.getvalue()


def screen(text=None, dark=0):
    return Screen((200, 400), "a.b", text and (Element((0, 50, 90, 90), text),), picture(dark))


@pytest.fixture
def step(monkeypatch):
    """Call it with the screen as a function of the time since an input; gives what was kept, and when."""
    clock, settler = Clock(), Settler()
    monkeypatch.setattr(settle, "time", clock)

    def take(shown):
        def look():
            clock.sleep(LOOK_S)
            return shown(round(clock.now - LOOK_S - start, 3))

        start = clock.now
        settler.disturb()
        return settler.settle(look), round(clock.now - start, 3)

    take(lambda _: screen("old"))
    return take


def test_a_prompt_answer_takes_two_looks(step):
    assert step(lambda _: screen("new")) == (screen("new"), 2 * LOOK_S)


@pytest.mark.parametrize(
    "early",
    [
        lambda t: screen(str(t)),
        lambda t: screen("new", dark=round(40 + 400 * t)),
        lambda t: screen("old", dark=100),
        lambda t: screen(None, dark=100),
    ],
    ids=["moving tree", "moving pixels", "ripple", "between windows"],
)
def test_what_comes_before_the_new_screen_is_not_taken_for_it(step, early):
    assert step(lambda t: early(t) if t < 0.45 else screen("new"))[0] == screen("new")


def test_an_input_that_changes_nothing_is_given_a_moment(step):
    assert settle.REACT_S <= step(lambda _: screen("old"))[1] <= settle.REACT_S + 2 * LOOK_S


def test_a_cursor_is_not_movement(step):
    blinks = [replace(screen("new"), screenshot=picture(rows, across=2)) for rows in (0, 20)]
    assert step(lambda t: blinks[round(t * 10) % 2])[1] == 2 * LOOK_S


def test_a_video_under_a_still_tree_is_not_waited_out(step):
    assert step(lambda t: screen("new", dark=round(t * 10) % 2 * 200))[1] <= settle.RESTLESS_S + 2 * LOOK_S


def test_a_screen_that_never_rests_costs_the_full_limit_only_once(step):
    assert settle.LIMIT_S <= step(lambda t: screen(str(t)))[1] <= settle.LIMIT_S + 2 * LOOK_S
    assert step(lambda t: screen(str(t)))[1] <= settle.RESTLESS_S + 2 * LOOK_S
    step(lambda _: screen("still"))
    assert step(lambda t: screen(str(min(t, 2))))[0] == screen("2")


def test_without_a_tree_the_pixels_decide(step):
    assert step(lambda t: screen(None, dark=round(min(t, 2) * 100)))[0] == screen(None, dark=200)


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_an_image_must_be_whole_and_not_black(kind):
    assert check_image(picture(370, kind)) == (200, 400)
    broken = {"cut off": picture(9, kind)[:-9], "black": picture(400, kind), "says 'Killed'": b"Killed\n"}
    for reason, data in broken.items():
        with pytest.raises(ValueError, match=reason):
            check_image(data)
