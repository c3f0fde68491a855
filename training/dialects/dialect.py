"""What a trainer or a policy needs of a dialect."""

import base64
import hashlib
import io
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from PIL import Image

from device_farm.actions import Action
from device_farm.episodes.records import Prefix
from device_farm.errors import DeviceError
from device_farm.screen import Screen

Messages = list[dict[str, Any]]
"""Each has a `role`, and a `content`: a text, or a list of `{"type": "text", "text": str}` and
`{"type": "image", "image": Picture}`."""


class MalformedReply(ValueError):
    """The reply names no action that can be taken on this screen."""


class MissingScreenshot(DeviceError):
    """The dialect shows the model a screenshot, and the screen has none that can be read."""


@dataclass(frozen=True)
class Picture:
    """A screenshot as a model is shown it."""

    screenshot: bytes = field(repr=False)
    """A PNG or JPEG file, of any size."""
    size: tuple[int, int]
    """The width and height at which it is shown."""

    @cached_property
    def key(self) -> str:
        """Equal for pictures that are the same to a model."""
        return f"{hashlib.sha256(self.screenshot).hexdigest()[:32]}-{self.size[0]}x{self.size[1]}"

    def image(self) -> Image.Image:
        try:
            whole = Image.open(io.BytesIO(self.screenshot)).convert("RGB")
        except (OSError, Image.DecompressionBombError) as error:
            raise MissingScreenshot("A screenshot is damaged, or is not a PNG or JPEG file") from error
        return whole.resize(self.size, Image.Resampling.BICUBIC)

    def data_url(self) -> str:
        """A PNG, so that a server sees the very pixels that the trainer does."""
        file = io.BytesIO()
        self.image().save(file, "PNG", compress_level=1)
        return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


class Dialect(Protocol):
    name: str
    sees: bool
    """Whether its prompts hold screenshots."""

    def prompt(self, prefix: Prefix) -> Messages:
        """The chat that asks for the next action. Raises MissingScreenshot."""

    def write(self, action: Action, screen: Screen, reasoning: str = "") -> str:
        """The reply that means this action. A dialect with no place for reasoning leaves it out."""

    def parse(self, reply: str, screen: Screen) -> Action:
        """Raises MalformedReply."""

    def reasoning_span(self, reply: str) -> tuple[int, int]:
        """The characters to leave out of the loss when nobody wrote the reasoning; (0, 0) if none."""


def action_in(dialect: Dialect, reply: str, screen: Screen) -> Action | None:
    """None if it is malformed."""
    try:
        return dialect.parse(reply, screen)
    except MalformedReply:
        return None


def parts_of(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def pictures(messages: Messages) -> list[Picture]:
    """In the order in which they are shown."""
    return [part["image"] for message in messages for part in parts_of(message) if part["type"] == "image"]
