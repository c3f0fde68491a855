import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageChops

from device_farm.screen import Element
from device_farm.sim.draw import draw

SIZE = (540, 1200)
PAGE = Element((0, 0, *SIZE), role="android.widget.FrameLayout")
ROW = (0, 300, 540, 380)
ROLES = [
    "TextView", "Button", "ImageButton", "ImageView", "EditText",
    "Switch", "CheckBox", "RadioButton", "SeekBar", "ProgressBar", "Toolbar",
]  # fmt: skip


def widget(role, bounds=ROW, **fields):
    return Element(bounds, role=f"android.widget.{role}", depth=1, **fields)


def picture(*elements, size=SIZE, accent="#1a73e8", beneath=()):
    return Image.open(io.BytesIO(draw(elements, size, accent=accent, beneath=beneath)))


def changed(first, second):
    return ImageChops.difference(first, second).getbbox()


@pytest.mark.parametrize("role", ROLES)
def test_a_widget_is_painted_inside_its_bounds(role):
    left, top, right, bottom = changed(picture(PAGE), picture(PAGE, widget(role, text="Long words " * 40)))
    assert ROW[0] <= left < right <= ROW[2] and ROW[1] <= top < bottom <= ROW[3]


@pytest.mark.parametrize(
    ("role", "state"),
    [
        ("Switch", {"checked": True}),
        ("CheckBox", {"checked": True}),
        ("RadioButton", {"checked": True}),
        ("EditText", {"focused": True}),
        ("EditText", {"hint": "Name"}),
        ("Button", {"enabled": False}),
        ("ImageButton", {"description": "Navigate up"}),
    ],
)
def test_a_widgets_state_can_be_seen(role, state):
    assert changed(picture(PAGE, widget(role)), picture(PAGE, widget(role, **state)))


def test_a_password_cannot_be_read_from_the_picture():
    first, second = (picture(PAGE, widget("EditText", text=text, password=True)) for text in ("abcd", "wxyz"))
    assert changed(first, second) is None


def test_a_dialog_dims_the_page_beneath_and_covers_it():
    page = [PAGE, widget("Toolbar", (0, 40, 540, 120)), widget("Button", (100, 560, 440, 640))]
    plain, covered = picture(*page), picture(Element((40, 500, 500, 700)), beneath=page)
    assert sum(covered.getpixel((270, 80))) < 0.7 * sum(plain.getpixel((270, 80)))
    assert covered.getpixel((270, 80)) != covered.getpixel((270, 300))
    assert covered.getpixel((270, 600)) == covered.getpixel((270, 520)) != plain.getpixel((270, 600))


def test_the_toolbar_takes_the_accents_tint():
    red, _, blue = picture(PAGE, widget("Toolbar"), accent="#ff0000").getpixel((270, 340))
    assert red > blue + 20


@settings(max_examples=30)
@given(st.sampled_from(ROLES), st.text(), st.integers(1, 300), st.integers(1, 300), st.booleans())
def test_any_text_in_any_bounds_gives_a_picture_of_the_screens_size(role, text, width, height, launcher):
    package = "com.android.launcher3" if launcher else "a.b"
    element = widget(role, (5, 5, 5 + width, 5 + height), text=text, package=package, clickable=True)
    assert picture(PAGE, element).size == SIZE
