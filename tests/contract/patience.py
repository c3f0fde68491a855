from contextlib import contextmanager

import pytest


@contextmanager
def impatient():
    """A served phone answers an input before it returns, so the drivers need not wait to see if it will."""
    with pytest.MonkeyPatch.context() as patch:
        for wait in ("settle.REACT_S", "settle.GAP_S", "settle.WAIT_S", "ios.SWITCH_S"):
            patch.setattr(f"device_farm.drivers.{wait}", 0)
        yield
