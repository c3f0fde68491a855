"""The served iPhone, as the unmodified facebook-wda client and a bare HTTP client find it."""

import http.client
import json

import pytest
import wda

from device_farm.errors import InputError
from device_farm.sim.ios.serve import serve_ios

SETTINGS = "com.apple.Preferences"


def request(url, method, path, body=None, headers=()):
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=30)
    connection.request(method, path, body, dict(headers))
    with connection.getresponse() as response:
        return response.status, json.load(response)["value"]


def test_the_stock_client_drives_it_at_both_scales(spare_ports):
    with serve_ios(2, spare_ports(2)) as urls:
        for url, scale, points in zip(urls, (2, 3), ((414, 896), (390, 844)), strict=True):
            client = wda.Client(url)
            assert client.is_ready() and client.status()["sessionId"] is None
            with client.session(SETTINGS) as app:
                assert (app.scale, app.window_size()) == (scale, points)
                assert app.screenshot().size == (points[0] * scale, points[1] * scale)
                app.click(0.5, 0.22)
                assert "Bluetooth" in app.source()
                app.swipe_right()
                assert "About phone" in app.source() and not app.alert.exists
                app.orientation = wda.LANDSCAPE
                assert app.window_size() == points[::-1]
            assert client.app_current()["bundleId"] == "com.apple.springboard"
    assert not wda.Client(urls[0]).is_ready()


def test_the_stock_client_taps_twice_and_accepts_alerts(rig):
    phone, agent = rig("tap-error", "zero-window")
    client = wda.Client(phone.url).session(SETTINGS)
    with pytest.raises(wda.WDARequestError):
        client.tap(1, 1)
    assert list(agent.requests)[-2:] == ["POST /wda/tap", "POST /wda/tap/0"]
    interrupt = "am broadcast -a com.example.virtualphone.INTERRUPT"
    agent.iphone.phone.shell(f"{interrupt} --es cause rating_prompt --es variant enjoying")
    with pytest.raises(AssertionError):
        client.window_size()
    assert "/alert/accept" in agent.inputs


def test_a_locked_phone_answers_200_and_does_nothing(rig):
    phone, agent = rig("locked")
    request(phone.url, "POST", "/session", '{"capabilities": {}}')
    launch = f"/session/{agent.session}/wda/apps/launch", json.dumps({"bundleId": SETTINGS})
    assert request(phone.url, "POST", *launch) == (200, None)
    assert agent.iphone.state_of(SETTINGS) == 1


def test_its_errors_are_worded_as_real_ones(rig, shared_data):
    phone, agent = rig("old-wda")
    request(phone.url, "POST", "/session", '{"capabilities": {}}')
    for name, session, status in (("invalid-session", "gone", 404), ("no-keyboard", agent.session, 400)):
        real = json.loads((shared_data / "wda" / f"error-{name}.json").read_text())["value"]
        code, value = request(phone.url, "POST", f"/session/{session}/wda/keys", '{"value": ["a"]}')
        assert (code, value["error"]) == (status, real["error"]) and value["message"] in real["message"]


@pytest.mark.parametrize("header", [("Host", "phone.example"), ("Origin", "https://page.example")])
def test_a_foreign_host_or_origin_is_refused(rig, header):
    phone, agent = rig()
    assert request(phone.url, "POST", "/wda/homescreen", headers=[header])[0] == 403
    assert not agent.requests


@pytest.mark.parametrize("body", ["{", "[]", "{}", '{"orientation": []}'])
def test_a_bad_body_gets_an_error(rig, body):
    status, value = request(rig()[0].url, "POST", "/orientation", body)
    assert (status, value["error"]) == (400, "invalid argument")


def test_mistakes_are_named(spare_ports):
    port = spare_ports()
    with pytest.raises(InputError, match="locked"), serve_ios(1, port, quirks=["lockd"]):
        pass
    with serve_ios(1, port), pytest.raises(InputError, match="another port"), serve_ios(1, port):
        pass
