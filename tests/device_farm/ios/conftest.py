from contextlib import ExitStack

import pytest

from device_farm.drivers import ios, settle
from device_farm.drivers.ios import IosPhone
from device_farm.sim.ios.agent import Agent
from device_farm.sim.ios.iphone import VirtualIphone
from device_farm.sim.ios.serve import serve_agents
from device_farm.sim.timing import Profile


@pytest.fixture
def rig(monkeypatch):
    """Makes a served iPhone and its driver. The phone answers at once, so the driver need not wait for it."""
    monkeypatch.setattr(settle, "REACT_S", 0)
    monkeypatch.setattr(settle, "GAP_S", 0)
    monkeypatch.setattr(ios, "SWITCH_S", 0)
    with ExitStack() as stack:

        def make(*quirks, scale=2, profile=None, **options):
            agent = Agent(VirtualIphone("IOS1", scale, profile or Profile(), quirks))
            [url] = stack.enter_context(serve_agents([agent]))
            return IosPhone(url, **options), agent

        yield make
