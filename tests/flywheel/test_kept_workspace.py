"""What each release stored opens whole. Never edit a fixture to make these pass: add a migration."""

import gzip
import json
import re
import shutil
from pathlib import Path

import httpx
import pytest

from flywheel import api
from tests.flywheel.console.conftest import serving
from tests.flywheel.kept_workspace import CONTENTS, FIXTURES, RUN, TASKS, contents


@pytest.fixture(params=sorted(FIXTURES.glob("workspace-*")), ids=lambda path: path.name)
def kept(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "moved"))
    with api.Workspace(Path()) as workspace:
        yield workspace


def as_far_as(then, now):
    """`now`, without the keys that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(value, now[key]) for key, value in then.items() if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [as_far_as(*pair) for pair in zip(then, now, strict=True)]
    return now


def test_all_that_it_held_is_there(kept):
    then = json.loads(gzip.decompress((kept.folder / CONTENTS).read_bytes()))
    assert [name for name, held in then.items() if not held] == []
    assert as_far_as(then, contents(kept)) == then
    named = [path for key in then["cases"] for path in kept.episodes.screenshot_paths(key) if path]
    assert named and all(path.is_file() for path in named)


def test_its_benchmark_finds_the_task_files_that_moved_with_it(kept):
    assert kept.benches.settings(RUN)["tasks"]["files"] == [str(kept.folder / "tasks/settings.yaml")]


def test_its_exports_are_read(kept, tmp_path):
    labels = api.import_labels(kept, "exports/labels.csv")
    assert labels.unchanged and not (labels.by_people or labels.by_models or labels.outdated)
    with api.Workspace(tmp_path / "another") as another:
        assert api.import_data(another, "exports/samples").samples > 0


def test_the_console_shows_it(kept):
    pages = ["/anomalies", "/labelling", "/episodes", "/farm", "/training", "/benchmark", "/training/jobs/1"]
    pages += [f"/training/runs/{RUN}", f"/benchmark/{RUN}", f"/benchmark/{RUN}/report.html"]
    pages += [f"/episodes/{episode.key}" for episode in api.list_episodes(kept)]
    pages += [f"/training/checkpoints/{model.name}" for model in api.list_models(kept)]
    with serving(kept.folder) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        answers = [client.get(page, timeout=60).raise_for_status().text for page in pages]
        images = set(re.findall(r'"(/(?:images|thumbnails)/[^"]+)"', "".join(answers)))
        assert images and all(client.get(image).is_success for image in images)


@pytest.mark.usefixtures("ray_instance")
def test_its_run_carries_on(kept):
    before = kept.history.turns(RUN)
    result = api.run(kept, kept.config(None, [TASKS, "turns=2"]))
    assert result.turns[:-1] == before and result.turns[-1].turn == 2
