"""The commands, called as a user calls them."""

import subprocess
import sys

import pytest

from tests.kit import EXAMPLE_TASKS


def test_a_phone_host_and_the_command_line_start_without_torch():
    code = "import sys, flywheel.api, flywheel.cli.main; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_bundled_solution_passes_and_doing_nothing_fails(flywheel):
    listed, checks = flywheel("tasks", "list", "--json"), flywheel("tasks", "check", "--json")
    assert len(listed) >= 60 and sum(template["instances"] for template in listed) > 27_000
    assert {check["template"] for check in checks} == {template["id"] for template in listed}
    assert all(check["solution_passes"] and check["doing_nothing_fails"] for check in checks)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("tap: About phone", "tap: About tablet", "About tablet"),
        ("rotation {state.before}", "rotation {state.after}", "doing nothing passes"),
        ("may_change: {name: }", "", "changed name"),
        (
            "teardown: [settings put system",
            "teardown: [setting put system",
            "teardown of example.auto_rotate fails",
        ),
    ],
)
def test_tasks_check_says_what_is_wrong(flywheel, tmp_path, old, new, problem):
    (file := tmp_path / "mine.yaml").write_text(EXAMPLE_TASKS.read_text().replace(old, new))
    assert problem in flywheel("tasks", "check", file, status=1)


def test_a_phone_is_registered_once_checked_and_removed(flywheel, served_phones):
    flywheel("devices", "add", *served_phones, served_phones[0])
    assert [phone["address"] for phone in flywheel("devices", "list", "--json")] == served_phones
    assert "4 of 4 tasks are sound" in flywheel("tasks", "check", EXAMPLE_TASKS, "--device", served_phones[1])
    flywheel("devices", "remove", served_phones[0])
    assert served_phones[0] not in flywheel("devices", "list")
    assert "NOSUCHPHONE" in flywheel("devices", "add", "NOSUCHPHONE", status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run tunrs=2", "did you mean 'turns'"),
        ("run tasks.files=[missing.yaml]", "missing.yaml: No such file"),
        ("run phones", "flywheel devices add"),
        ("train sft --out OUT", "no samples"),
        ("train step-rl --model nothing --out OUT", "not a transformers folder"),
        ("episodes show nothing", "no episode"),
        ("episodes list --cause captcha_verification", "did you mean 'CAPTCHA_VERIFICATION'"),
        ("model promote nothing", "model list"),
        ("anomalies classify missing.xml", "missing.xml"),
        ("screen show missing.xml", "missing.xml: No such file"),
        ("devices add", "--all"),
        ("devices add ftp://127.0.0.1:1", "http://HOST:8100"),
        ("devices add http://127.0.0.1:1 --driver adb", "for Android"),
        ("devices add SERIAL --app com.example", "lists its own"),
        ("devices add SERIAL --tag a,b", "comma"),
        ("devices check", "devices add"),
        ("devices pause nothing", "not registered"),
        ("devices install missing.apk", "missing.apk: No such file"),
        ("sim serve --android 0", "one or more"),
        ("sim serve --quirk nothing", "no quirk"),
        ("sim serve --profile standrad", "standard"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(flywheel, tmp_path, arguments, message):
    said = flywheel(*(tmp_path / "out" if word == "OUT" else word for word in arguments.split()), status=2)
    assert message in said and said.count("\n") == 1


def test_classify_reads_every_real_tree(flywheel, shared_data):
    files = sorted(map(str, (shared_data / "screens").glob("*/*.xml")))
    results = flywheel("anomalies", "classify", *files, "--json")
    names = {cause["name"] for cause in flywheel("anomalies", "classes", "--json")}
    assert [result["file"] for result in results] == files
    assert {None, "PERMISSION_REQUEST"} <= {result["cause"] for result in results} <= {None, *names}
    assert all(bool(result["evidence"]) == bool(result["cause"]) for result in results)


@pytest.mark.usefixtures("ray_instance")
def test_each_stage_is_a_command_of_its_own(flywheel, tmp_path):
    shown = flywheel("rollout", "smoke", "--count", 6, "--json")
    assert (shown["episodes"], shown["success"]) == (6, 1)
    assert flywheel("rollout", "smoke", "--count", 6, "--json") == shown
    assert len(flywheel("episodes", "list", "--json")) == 6

    flywheel("train", "sft", "smoke", "--out", tmp_path / "a", "--samples", shown["scope"])
    flywheel("train", "step-rl", "smoke", "--model", tmp_path / "a", "--out", tmp_path / "b")
    flywheel("train", "agentic-rl", "smoke", "--model", tmp_path / "b", "--out", tmp_path / "c")
    assert "exists already" in flywheel("train", "sft", "smoke", "--out", tmp_path / "a", status=2)
    tried = flywheel("rollout", "smoke", "--model", tmp_path / "c", "--count", 6, "--json")
    failure = next(e for e in flywheel("episodes", "list", tried["scope"], "--json") if e["cause"])
    assert f", {failure['cause']};" in flywheel("episodes", "show", failure["key"])


@pytest.mark.usefixtures("ray_instance")
def test_a_run_can_be_lengthened_and_rolled_back_but_not_changed(flywheel):
    assert "Chart: " in flywheel("run", "smoke", "name=mine", "promotion.margin=1")
    assert [model["best"] for model in flywheel("model", "list", "--json")] == [False, True]
    assert "other settings" in flywheel("run", "smoke", "name=mine", "seed=1", status=2)
    flywheel("model", "promote", "mine/turn-0/sft")
    turns = flywheel("run", "smoke", "name=mine", "promotion.margin=1", "turns=2", "--json")["turns"]
    assert [(turn["turn"], turn["round"]) for turn in turns] == [(0, 1), (1, 2), (2, 3)]
    played = flywheel("episodes", "show", "mine/turn-2/collect/000000/0/0", "--json")
    assert played["episode"]["steps"][0]["reply"]["actor"] == "mine/turn-0/sft"
    assert {"text", "bounds"} < played["episode"]["steps"][0]["screen"]["elements"][0].keys()


@pytest.mark.usefixtures("ray_instance")
def test_a_run_whose_demonstrations_all_failed_tries_them_afresh(flywheel, tmp_path):
    (file := tmp_path / "mine.yaml").write_text(
        "templates: [{id: one, instruction: Go, split: train, "
        "checks: {screen: Nowhere}, solution: [key: home]}]"
    )
    for played in (3, 6):
        said = flywheel("run", "smoke", f"tasks.files={file}", status=2)
        assert "fewer than two validation tasks" in said and "No demonstration passed" in said
        assert len(flywheel("episodes", "list", "--json")) == played
