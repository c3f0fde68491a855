"""The Python that both.yaml calls. A function gets the phone, and the task's parameters by name.

For an app that keeps its state on a server, this is the place to reset or read it over the server's API.
"""

from typing import Any

from device_farm.device import Device


def nothing_is_being_edited(device: Device, values: dict[str, Any]) -> bool:
    """A name that is typed and not yet saved is on the screen too."""
    elements = device.observe(screenshot=False).elements or ()
    return not any(element.editable and values["animal"] in element.text for element in elements)
