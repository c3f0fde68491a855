"""The phones that the contract is tested on: every driver, or with `--device` the user's own phone."""

import json
import os
import urllib.request
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from device_farm.actions import HOME
from device_farm.drivers.connect import Route, tidy
from device_farm.errors import DeviceError, InputError
from device_farm.search_field import SETTINGS
from device_farm.sim.ios.serve import serve_ios
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.serve import serve_android
from flywheel.devices.phones import connected, holding_unknown
from tests.contract.patience import impatient

RIGS = [
    f"{driver}-{turn}"
    for driver in ("virtual", "uiautomator2", "adb", "wda@2x", "wda@3x")
    for turn in ("upright", "rotated")
]


def pytest_addoption(parser):
    group = parser.getgroup("contract", "the Device contract on a phone of your own")
    group.addoption("--device", metavar="ADDRESS", help="an address, as for `flywheel devices add`")
    group.addoption("--driver", default="auto", choices=["auto", "uiautomator2", "adb"])
    group.addoption("--adb-server", metavar="HOST:PORT", help="a remote adb server")


def pytest_generate_tests(metafunc):
    if "rig" in metafunc.fixturenames:
        metafunc.parametrize("rig", ["own"] if metafunc.config.getoption("device") else RIGS, scope="module")


@pytest.fixture(scope="module")
def phone(rig, request):
    with _own(request.config.option) if rig == "own" else _virtual(rig, request) as device:
        yield device


@pytest.fixture(scope="module")
def info(phone):
    return phone.info()


@contextmanager
def _own(option):
    """The only way in which a test reaches the user's adb server, which tests/conftest.py has hidden."""
    at_start = psutil.Process().environ()
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        for name in {*os.environ, *at_start}:
            if name.startswith(("ADB", "ANDROID_")):
                patch.setenv(name, at_start[name]) if name in at_start else patch.delenv(name)
        try:
            route = Route(tidy(option.device), option.driver, option.adb_server)
            stack.enter_context(holding_unknown(route))
            device = stack.enter_context(connected(route))
            health = device.health()
        except (DeviceError, InputError) as error:
            pytest.exit(str(error), 2)
        if health.locked or not health.awake:
            pytest.exit(f"{route.name} is locked or asleep; unlock it", 2)
        yield device
        device.stop_app(SETTINGS[device.info().platform])
        device.act(HOME)


@contextmanager
def _virtual(rig, request):
    driver, _, turn = rig.partition("-")
    spare_ports = request.getfixturevalue("spare_ports")
    with ExitStack() as stack:
        stack.enter_context(impatient())
        if driver == "virtual":
            device = VirtualPhone()
        elif driver.startswith("wda"):
            address = stack.enter_context(serve_ios(2, spare_ports(2)))[driver == "wda@3x"]
            device = Route(address).connect()
        else:
            server = request.getfixturevalue("adb_server")
            [address] = stack.enter_context(serve_android(1, spare_ports()))
            stack.callback(server.disconnect, address)
            device = stack.enter_context(connected(Route(address, driver)))
        if turn == "rotated" and driver.startswith("wda"):
            body = json.dumps({"orientation": "LANDSCAPE"}).encode()
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            direct.open(f"{address}/orientation", body).close()
        elif turn == "rotated":
            device.shell("settings put system user_rotation 1")
        width, height = device.observe().size
        assert (device.info().driver, width > height) == (driver.partition("@")[0], turn == "rotated")
        yield device
