"""`bench run` and `bench evolve`."""

import json
import re
import subprocess
import sys
from collections import Counter

import psutil
import pytest

from device_farm.errors import InputError
from flywheel.bench.commands import evolve_bench, run_bench
from flywheel.bench.results import trials_of
from flywheel.labelling.labels import Label, label_episode
from flywheel.workspace import Workspace
from tests.flywheel.bench.farmless import LosesTaps, Skipping, farm, write_suite  # noqa: F401
from tests.processes import eventually, living
from tests.vllm_server import VllmStandIn

# ruff: noqa: F811


@pytest.fixture
def workspace():
    with Workspace() as opened:
        yield opened


@pytest.fixture
def sit(workspace, farm, tmp_path):
    suite = write_suite(tmp_path / "tasks")

    def call(policy=None, *settings, name="m", **more):
        config = workspace.config("demo", settings or ["bench.trials=1"])
        return run_bench(workspace, config, model=policy or Skipping(), name=name, fixed=[suite], **more)

    return call


def test_a_fixed_suite_is_every_task_as_it_is_and_is_never_trained_on(sit, workspace):
    result = sit(Skipping(lambda task: task.template == "quiet"))
    assert (result.bench, result.tasks, result.success.value) == ("suite", 3, pytest.approx(2 / 3))
    assert workspace.ledger.samples() == [] and len(workspace.benches.reserved()) == 3
    failed = [trial for trial in trials_of(workspace) if not trial.passed]
    assert [(t.false_completion, t.cause, t.steps) for t in failed] == [(True, "stopped_early", 1)]
    with pytest.raises(InputError, match="never evolves"):
        evolve_bench(workspace, workspace.config("demo"))


def test_a_suite_whose_files_changed_is_not_the_same_suite(sit, tmp_path):
    sit()
    (tmp_path / "tasks" / "names.py").write_text("SETTING = 'other'\n")
    with pytest.raises(InputError, match="frozen with other tasks"):
        sit()


def test_task_files_that_a_frozen_round_does_not_hold_are_not_ignored_in_silence(sit, workspace, caplog):
    sit()
    run_bench(workspace, workspace.config("demo", ["tasks.files=builtin"]), model=Skipping(), name="m")
    assert "has other tasks than tasks.files" in caplog.text


def test_more_trials_play_only_what_is_new(sit):
    assert [sit(None, f"bench.trials={count}").played for count in (1, 1, 3)] == [3, 0, 6]


def test_after_ctrl_c_no_finished_task_is_played_again(sit, farm):
    def interrupt(work, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sit(progress=interrupt)
    result = sit()
    assert (result.played, result.trials, len(farm.played)) == (1, 3, 3)


def test_a_later_command_runs_spoiled_trials_again_but_never_one_that_may_have_sent(sit, farm, workspace):
    good, farm.phone = farm.phone, LosesTaps()
    broken = sit()
    assert (broken.success, broken.unscored, broken.spoiled) == (None, {"environment_error": 3}, 2)
    farm.phone = good
    mended = sit()
    assert (mended.played, mended.success.value, mended.unscored) == (1, 1, {"environment_error": 2})
    assert Counter(episode.task.template for episode in farm.played) == {"quiet": 4, "text": 2}
    assert [trial.spoiled for trial in trials_of(workspace) if trial.passed] == [3]


def test_a_persons_later_verdict_counts(sit, workspace):
    assert sit().success.value == 1
    label_episode(workspace, trials_of(workspace)[0].episode, Label(verdict="fail"), reviewer="r")
    again = sit()
    assert (again.played, again.success.value) == (0, pytest.approx(2 / 3))


def test_a_benchmark_keeps_its_settings_and_evolves_only_after_a_run(workspace, farm):
    config = workspace.config("demo", ["bench={size: 6, anchors: 0.34}"])
    assert evolve_bench(workspace, config).round == 1
    assert len(farm.played) == 12
    config = workspace.config("demo")
    with pytest.raises(InputError, match="bench run` comes first"):
        evolve_bench(workspace, config)
    assert run_bench(workspace, config, model=Skipping(), name="m").trials == 24
    second = evolve_bench(workspace, config)
    assert (second.round, second.tasks, second.anchors, second.retired) == (2, 6, 2, 4)
    assert second.counts == {axis: {k: n for k, n in own.items() if n} for axis, own in second.quotas.items()}
    assert run_bench(workspace, config, model=Skipping(), name="m", round=1).played == 0


def test_a_task_that_doing_nothing_passes_enters_no_round(workspace, farm, tmp_path):
    (tasks := tmp_path / "idle.yaml").write_text(
        "include: [builtin]\ntemplates:\n- {id: idle, split: benchmark, instruction: Stay out of Notes, "
        "checks: [{app: Notes, negate: true}], solution: [open_app: Clock]}"
    )
    with pytest.raises(InputError, match="doing nothing passes it"):
        evolve_bench(workspace, workspace.config("demo", [f"tasks.files=[{tasks}]", "bench.size=1"]))
    assert workspace.benches.names() == []


def test_other_weights_under_a_taken_name_get_their_own(workspace):
    names = [workspace.benches.model_name("m", mark) for mark in ("aaaaaaaa", "bbbbbbbb", "aaaaaaaa")]
    assert names == ["m", "m@bbbbbb", "m"]


def test_with_no_model_it_says_how_to_name_one(flywheel):
    assert "give --model" in flywheel("bench", "run", status=2)
    assert "There is no benchmark 'main'" in flywheel("bench", "show", status=2)


def test_a_served_model_sits_a_suite_from_the_command_line(flywheel, farm, tmp_path):
    suite = write_suite(tmp_path / "tasks")
    with VllmStandIn(replies=lambda body: "done") as server:
        command = ("bench", "run", f"server.url={server.endpoint().url}", "bench.trials=1")
        first = flywheel(*command, "--fixed", suite, "--json")
        assert "3 trials of 3 tasks, 0 of them played now" in flywheel(*command)
        warmer = flywheel(*command, "bench.temperature=1", "--json")
    assert (first["played"], first["success"]["value"], warmer["played"]) == (3, 0, 3)
    assert warmer["model"].startswith(f"{first['model']}@")
    assert len(flywheel("bench", "compare", "--json")["pairs"]) == 1


PROGRAM = """
import json, sys, time
from anomaly_taxonomy.stand_ins import Advised
from device_farm.sim.phone import VirtualPhone
from flywheel.bench.commands import run_bench
from flywheel.workspace import Workspace

def progress(work, done, total):
    if sys.argv[2] == "stall" and done == total // 2:
        print("halfway", flush=True)
        time.sleep(600)

with Workspace() as workspace:
    config = workspace.config("demo", ["farm.virtual=2"])
    result = run_bench(workspace, config, model=Advised(), name="m", fixed=[sys.argv[1]], progress=progress)
print(json.dumps([result.played, result.trials, result.success.value]))
"""


def test_a_round_killed_halfway_on_the_farm_resumes_without_repeating_a_task(workspace, tmp_path):
    command = [sys.executable, "-c", PROGRAM, write_suite(tmp_path / "tasks")]
    with psutil.Popen([*command, "stall"], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "halfway\n"
        helpers = process.children(recursive=True)
        process.kill()
    eventually(lambda: not living(helpers))
    before = set(workspace.database.run("SELECT key, stored_at FROM episodes"))
    done = subprocess.run([*command, "finish"], stdout=subprocess.PIPE, check=True)
    after = set(workspace.database.run("SELECT key, stored_at FROM episodes"))
    assert json.loads(done.stdout) == [6, 12, 1]
    assert before < after and (len(before), len(after)) == (6, 12)


def test_two_served_models_under_one_name_do_not_share_results(flywheel, farm, tmp_path):
    command = ("bench", "run", "--fixed", write_suite(tmp_path / "tasks"), "--name", "mine", "bench.trials=1")
    for model in ("old", "new"):
        with VllmStandIn(model, replies=lambda body: "done") as server:
            assert flywheel(*command, f"server.url={server.endpoint().url}", "--json")["played"] == 3


def test_a_task_that_no_phone_can_take_waits_and_the_others_are_played(sit, farm, caplog):
    def require(task):
        if task.template == "quiet":
            raise InputError("No phone can take quiet")

    farm.require = require
    assert (sit().trials, "1 of 3 tasks" in caplog.text) == (2, True)
    with pytest.raises(InputError, match="No phone can take quiet"):
        sit()
    del farm.require
    assert (sit().trials, len(farm.played)) == (3, 3)


def test_a_model_judges_a_sheet_of_bare_instructions(flywheel, farm, tmp_path):
    def acts(body):
        return "done" if "Timers" in str(body["messages"]) else "open_app com.android.deskclock"

    def judges(body):
        brief, record = (body["messages"][at]["content"] for at in (0, -1))
        if not (seal := re.search(r'"seal": "(\w+)"', brief)):
            return json.dumps({"conditions": ["The app is open"]})
        holds = (False, False, "Open the clock" in record)
        said = [
            {"statement": n, "holds": h, "screens": [2], "quote": "Timers"} for n, h in enumerate(holds, 1)
        ]
        return json.dumps({"statements": said, "seal": seal[1]})

    (sheet := tmp_path / "mine.csv").write_text("instruction\nOpen the clock\nOpen my notes\n")
    with VllmStandIn(replies=acts) as server, VllmStandIn(replies=judges) as judge:
        urls = (f"server.url={server.endpoint().url}", f"judge.url={judge.endpoint().url}")
        result = flywheel("bench", "run", "--fixed", sheet, *urls, "bench.trials=1", "--json")
    assert (result["success"]["value"], result["unscored"]) == (0.5, {})
