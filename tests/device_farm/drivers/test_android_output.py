import io

import pytest
from PIL import Image

from device_farm.drivers import android_output as output


@pytest.fixture
def real(shared_data):
    return lambda name: (shared_data / "adb" / f"{name}.txt").read_text()


def png(colour):
    file = io.BytesIO()
    Image.new("RGBA", (20, 40), colour).save(file, "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "package"),
    [
        ("window-android4", "com.dtmilano.android.sampleui"),
        ("window-two-displays", "eu.niko.smart.universal"),
        ("window-three-displays-null-first", "com.example.android"),
        ("window-focus-android12", "com.android.launcher3"),
        ("window-windows-no-focus-line", ""),
        ("activities-honor-android16", "com.brave.browser"),
    ],
)
def test_foreground_app_of_real_phones(real, name, package):
    assert output.foreground(real(name)) == package


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("battery-usb-80", (0.8, 25.0)),
        ("battery-honor-android16", (0.86, 41.0)),
        ("battery-absent", (None, None)),
    ],
)
def test_battery_of_real_phones(real, name, expected):
    assert output.battery(real(name)) == expected


def test_power_size_and_properties_of_real_phones(real):
    assert output.is_awake(real("power-android12")) is True
    assert output.natural_size(real("wm-size-honor")) == (1280, 2800)
    assert output.natural_size(real("wm-density-override")) is None
    assert output.properties(real("getprop-android12"))["ro.product.model"] == "redroid12_x86_64"


def test_an_override_size_wins():
    assert output.natural_size("Physical size: 1440x3200\r\nOverride size: 1080x2400\r\n") == (1080, 2400)


def test_a_dozing_phone_is_not_awake_and_silence_is_unknown():
    assert output.is_awake("  mWakefulness=Dozing\n") is False
    assert output.is_awake("Can't find service: power\n") is None


def test_a_warning_before_the_png_is_dropped():
    assert output.screenshot(b"[Warning] Multiple displays were found\n" + png("red")) == (
        png("red"),
        (20, 40),
    )


@pytest.mark.parametrize(
    ("printed", "reason"),
    [
        (b"", "nothing"),
        (b"Capturing failed.\n", "Capturing failed"),
        (png("red")[:-5], "cut off"),
        (png("red")[:45] + png("red")[55:], "damaged"),
        (png("black"), "black"),
    ],
)
def test_a_failed_screencap_is_not_a_picture(printed, reason):
    with pytest.raises(ValueError, match=reason):
        output.screenshot(printed)
