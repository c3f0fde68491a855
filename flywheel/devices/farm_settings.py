"""The `farm` section of the config."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from device_farm.fleet.rules import Rules
from device_farm.yaml_files import Many, Word


class FarmSettings(Rules):
    devices: Literal["auto", "virtual", "registered"] = "auto"
    """With `auto`, the registered phones and those of hosts that have joined, if there are any."""
    tags: Many[Word] = ()
    """Only the phones that have one of these tags."""
    virtual: PositiveInt = 96
    """How many virtual phones."""
    screenshots: bool = False
    """Capture and store a screenshot at every step. The small model reads only the tree."""
    group_deadline_s: PositiveFloat = 3600
    """No member of a group starts later than this after its first."""
    cluster: str | None = None
    """A head's HOST:PORT. It is not needed on a machine where `flywheel cluster start` or `join` runs."""
    alarm: str | None = None
    """A shell command, run when a brake trips or a phone needs a person. It gets $FLYWHEEL_MESSAGE."""

    @property
    def rules(self) -> Rules:
        return Rules(**{name: getattr(self, name) for name in Rules.model_fields})
