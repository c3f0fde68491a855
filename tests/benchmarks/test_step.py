"""The step benchmark reaches into the driver, so a change there can break it."""

from benchmarks import step
from device_farm.sim.private_adb import spare_ports


def test_a_round_is_walked_and_every_screen_of_it_is_at_rest(adb_server):
    steps = step._serve(step.WAYS["fast"], f"127.0.0.1:{adb_server.port}", "instant", 1, 0, spare_ports())
    assert [(one.kind, one.unsettled) for one in steps] == [
        (kind, False) for kind in ("tap", "tap", "type", "tap")
    ]
