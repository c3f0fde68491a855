"""Finds the anomaly or obstacle on one screen, by the rules."""

from dataclasses import dataclass
from typing import Literal

from anomaly_taxonomy.detect.layers import Layer, layers
from anomaly_taxonomy.detect.reading import read
from anomaly_taxonomy.detect.rules import Rulebook
from anomaly_taxonomy.taxonomy import NORMAL, causes
from device_farm.episodes.records import Advice
from device_farm.screen import Screen

SURE = 0.7


@dataclass(frozen=True)
class Finding:
    cause: str
    evidence: str
    """What gave it away, for a person to read. It quotes the screen, so it is not to be trusted."""
    confidence: float = 1.0
    advice: Advice | None = None
    """What the phone should do if this interrupts an episode; None if it does not interrupt."""
    source: Literal["rule", "label", "model"] = "rule"

    @property
    def doubtful(self) -> bool:
        """A model or a person should look before much is made of it."""
        return self.confidence < SURE


def locate(screen: Screen, book: Rulebook) -> tuple[Finding, Layer] | None:
    """The foremost finding, and the layer that it is on."""
    for layer in layers(screen):
        reading = read(layer, book.cues)
        if rule := book.first(reading):
            if rule.cause == NORMAL:
                return None
            advice = rule.advice or causes()[rule.cause].advice
            return Finding(rule.cause, rule.evidence(reading), rule.confidence, advice), layer
    return None
