"""Screenshots, people's labels, a user's cues and a model's second look."""

import io
import json
import pickle
import re
from dataclasses import replace

import pytest
from PIL import Image, ImageDraw

from anomaly_taxonomy.chat import Completion
from anomaly_taxonomy.detect.detector import BUNDLED
from anomaly_taxonomy.respond import respond
from device_farm import ocr
from device_farm.errors import InputError
from device_farm.screen import Screen
from flywheel.collecting.detection import ScreenLabels, detector_of
from flywheel.workspace import Workspace
from tests.anomaly_taxonomy.detect.sketches import dialog, page, prefix

DOUBTFUL = page("Draw your pattern")


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path) as opened:
        yield opened


def test_a_dialog_in_a_screenshot_is_named_and_its_button_is_tapped():
    image, file = Image.new("RGB", (360, 720), "grey"), io.BytesIO()
    draw = ImageDraw.Draw(image)
    draw.rectangle((20, 250, 340, 450), "white")
    for place, text in {(40, 280): "Update available", (40, 400): "Later", (240, 400): "Update"}.items():
        draw.text(place, text, "black", font_size=22)
    image.save(file, "PNG")
    screen = Screen(image.size, screenshot=file.getvalue())
    finding = BUNDLED.find(screen)
    assert finding.cause == "update_prompt"
    tap = respond(prefix(screen), finding).action
    assert 40 < tap.x * 360 < 100 and 400 < tap.y * 720 < 430


def test_a_screen_with_a_tree_is_never_read_by_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "_recognise", pytest.fail)
    file = io.BytesIO()
    Image.new("RGB", (9, 9)).save(file, "PNG")
    assert BUNDLED.watch(replace(page("Notes"), screenshot=file.getvalue())) is None


def test_a_label_carries_over_to_like_screens_only_until_it_is_withdrawn(workspace):
    wall = "Hallo {} | Deine Sitzung ist leider abgelaufen | [Weiter]".format
    labels = ScreenLabels(workspace.database)
    labels.add(dialog(wall("Ada")), "LOGIN_REQUIRED", "me", "a")
    detector = pickle.loads(pickle.dumps(detector_of(workspace)))
    assert detector.watch(dialog(wall("Grace"))).cause == "LOGIN_REQUIRED"
    assert detector.find(dialog("Hallo Ada | Notiz wirklich löschen | [Weiter]")) is None
    labels.withdraw("a")
    assert detector_of(workspace).find(dialog(wall("Ada"))) is None


def test_a_normal_label_silences_that_mistake_and_no_other(workspace):
    sketch = "Router guide, chapter {} | What to do | {}".format
    ScreenLabels(workspace.database).add(page(sketch(1, "No internet")), None, "me", "a")
    detector = detector_of(workspace)
    assert BUNDLED.find(page(sketch(2, "No internet"))) and not detector.find(page(sketch(2, "No internet")))
    assert detector.find(page(sketch(2, "No results"))).cause == "RESULT_NOT_FOUND"


def test_own_cues_find_a_screen_and_a_mistake_names_its_line(workspace):
    file = workspace.folder / "cues.yaml"
    text = "cues:\n  shift:\n    says: Shift * (Badge)\nrules:\n- {cause: LOGIN_REQUIRED, when: shift}\n"
    file.write_text(text)
    assert detector_of(workspace).find(page("Shift 12 (badge) needed")).cause == "LOGIN_REQUIRED"
    file.write_text(text.replace("when: shift", "when: shifts"))
    with pytest.raises(InputError, match=r"cues\.yaml:5: .*did you mean 'shift'"):
        detector_of(workspace)


class Model:
    calls = 0

    def complete(self, messages, **_):
        self.calls += 1
        seal = re.search(r'"seal": "(\w+)"', messages[0]["content"])[1]
        answer = {"evidence": "a grid", "cause": "PASSWORD_REQUIRED", "sure": True, "seal": seal}
        return Completion(json.dumps(answer), whole=True)


def test_only_a_doubt_goes_to_the_model_once_and_it_never_interrupts(workspace):
    detector = detector_of(workspace, model := Model())
    assert detector.offline().find(DOUBTFUL).doubtful and detector.asks_a_model(DOUBTFUL)
    assert detector.watch(DOUBTFUL) is None
    assert detector.find(page("No internet | [Retry]")).source == "rule" and model.calls == 0
    found = [detector.find(DOUBTFUL) for _ in range(2)]
    assert (found[1].source, found[1].doubtful, model.calls) == ("model", False, 1)
