import csv
import io
import json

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


def test_every_real_output_is_read_as_expected(shared_data, real):
    with (shared_data / "adb" / "expected.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert {row["file"] for row in rows} == {path.name for path in (shared_data / "adb").glob("*.txt")}
    for row in rows:
        text, expected = real(row["file"].removesuffix(".txt")), json.loads(row["expected"])
        match row["command"].split()[:2]:
            case ["adb", "devices"]:
                assert output.devices(text) == [tuple(pair) for pair in expected]
            case ["dumpsys", "window" | "activity"]:
                assert output.foreground(text) == expected.get("package", "")
            case ["dumpsys", "battery"] if expected.get("present") is False:
                assert output.battery(text) == (None, None)
            case ["dumpsys", "battery"]:
                assert output.battery(text) == (expected["level"] / 100, expected["temperature_c"])
            case ["dumpsys", "power"]:
                assert output.is_awake(text) is expected["awake"]
            case ["wm", "size"]:
                assert output.natural_size(text) == tuple(expected)
            case ["wm", "density"]:  # nothing needs the density, and it must not pass for a size
                assert output.natural_size(text) is None
            case _:
                names = ("ro.build.version.release", "ro.build.version.sdk", "ro.product.model")
                read = [output.properties(text)[name] for name in names]
                assert read == [expected["release"], str(expected["sdk"]), expected["model"]]


def test_a_wireless_serial_keeps_its_space():
    serial = "adb-R5CT20ABCDE-x1Yz2a (2)._adb-tls-connect._tcp"
    assert output.devices(f"{serial}\tdevice\r\n") == [(serial, "device")]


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
