"""A workspace's detector: its own cues, and the screens that people have labelled."""

import getpass
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.detect import precedents
from anomaly_taxonomy.detect.detector import Detector, legible
from anomaly_taxonomy.detect.files import classify_file
from anomaly_taxonomy.detect.own import read_own
from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.detect.second_look import SecondLook
from anomaly_taxonomy.endpoint import Endpoint
from anomaly_taxonomy.taxonomy import screen_cause, screen_causes
from device_farm.drivers.captures import read_capture
from device_farm.errors import InputError, PolicyError
from device_farm.screen import Screen
from device_farm.store.database import Database
from device_farm.yaml_files import yaml_named
from flywheel.progress import Progress, silent

if TYPE_CHECKING:
    from flywheel.workspace import Workspace


class ScreenLabels:
    """Appended, and the newest for a kind of screen stands."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, screen: Screen, cause: str | None, by: str, origin: str) -> bool:
        """None is normal. False, and nothing is kept, for a cause that no screen shows, or a blank tree."""
        likeness = precedents.likeness_of(legible(screen))
        if not likeness.words or cause not in (None, *screen_causes()):
            return False
        insert = "INSERT INTO screen_labels (likeness, cause, person, origin, at) VALUES (?, ?, ?, ?, ?)"
        self._database.run(insert, likeness.dumps(), cause, by, origin, time.time())
        return True

    def withdraw(self, origin: str) -> int:
        """How many labels had that origin."""
        update = "UPDATE screen_labels SET withdrawn = 1 WHERE origin = ? AND NOT withdrawn"
        return self._database.run(update, origin).rowcount

    def packed(self) -> bytes:
        newest = self._database.run(
            "SELECT likeness, cause, max(id) AS latest FROM screen_labels WHERE NOT withdrawn "
            "GROUP BY likeness ORDER BY latest DESC LIMIT ?",
            precedents.MOST,
        ).fetchall()
        return precedents.pack(row[:2] for row in newest) if newest else b""


def detector_of(workspace: "Workspace", chat: Chat | None = None) -> Detector:
    """With the workspace's `cues.yaml` and labels. Doubtful screens go to `chat`, if there is one."""
    own = yaml_named(workspace.folder, "cues")
    labels = ScreenLabels(workspace.database).packed()
    return Detector(read_own(own) if own else "", labels, SecondLook(chat) if chat else None)


def classify_screens(
    workspace: "Workspace",
    paths: Sequence[str | Path],
    *,
    judge: Endpoint | None = None,
    progress: Progress = silent,
) -> list[Finding | InputError | PolicyError | None]:
    """For each saved screen: its finding, None if it is normal, or why it could not be told."""
    detector = detector_of(workspace, Chat(judge) if judge else None)
    found: list[Finding | InputError | PolicyError | None] = []
    for path in paths:
        try:
            found.append(classify_file(path, detector))
        except (InputError, PolicyError) as error:
            found.append(error)
        if len(paths) > 1:
            progress("reading", len(found), len(paths))
    return found


def label_screen(
    workspace: "Workspace", path: str | Path, cause: str | None, *, reviewer: str | None = None
) -> None:
    """Say what a saved screen shows: a cause or `normal`. None takes back what was said of that file."""
    labels, origin = ScreenLabels(workspace.database), Path(path).resolve().as_uri()
    if cause is None:
        if not labels.withdraw(origin):
            raise InputError(f"{path} has no label to take back")
        return
    try:
        named = screen_cause(cause)
    except ValueError as error:
        raise InputError(str(error)) from error
    if not labels.add(read_capture(Path(path)), named, reviewer or getpass.getuser(), origin):
        raise InputError(f"{path}: its tree has no text or id to know it by; label a screenshot of it")
