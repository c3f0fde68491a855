"""The detector as the episode loop's `Watcher`."""

from anomaly_taxonomy.detect.screen import detect
from device_farm.episodes.records import Alert
from device_farm.screen import Screen


class Detector:
    """Alerts to the classes that come from outside: not to obstacles, nor to the agent's own doing."""

    def watch(self, screen: Screen) -> Alert | None:
        finding = detect(screen)
        return Alert(finding.cause, finding.advice) if finding and finding.advice else None
