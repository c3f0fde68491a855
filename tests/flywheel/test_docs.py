"""What the manual tells its reader to type works."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main
import yaml

from anomaly_taxonomy.detect.own import read_own
from device_farm.tasks.files import load_templates
from device_farm.tasks.schema import TaskFile, TemplateSpec
from device_farm.yaml_files import read_yaml
from flywheel import api
from flywheel.cli.main import app
from flywheel.config import load_config, preset_names
from flywheel.devices.fleet_file import read_fleet
from flywheel.maps.records import MapScreen
from tests.flywheel.pages import PAGES, ROOT, blocks, commands_in, prose
from training.stages.agentic.groups import Group

COMMANDS = typer.main.get_command(app)
PLACEHOLDERS = {"DAYS": "30", "N": "2", "URL": "http://127.0.0.1:8000/v1", "KEY=VALUE": "turns=1"}
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def check_command(words, *, whole):
    """Prose may name a command or a group, and leave out what it requires."""
    words = [re.sub(r"(?<![^=])[A-Z=]+$", lambda m: PLACEHOLDERS.get(m[0], m[0]), word) for word in words]
    command = COMMANDS
    while hasattr(command, "commands") and words:
        if words[0].startswith("-"):
            assert any(words[0] in option.opts for option in command.get_params(typer.Context(command)))
            words = words[2:]
        else:
            command = command.commands[words.pop(0)]
    if hasattr(command, "commands") or "--help" in words:
        return
    try:
        given = command.make_context("flywheel", words).params
    except typer.BadParameter as error:
        if whole or type(error).__name__ != "MissingParameter":
            raise
        return
    if command.name == "submit":
        check_command([word for word in given["command"] if word != "flywheel"], whole=whole)
    settings = given.get("settings") or ()
    preset = next((word for word in settings if "=" not in word), "CONFIG")
    assert preset in preset_names() or preset.isupper() or preset.endswith(".yaml")
    load_config(preset if preset in preset_names() else None, [word for word in settings if "=" in word])


@every_page
def test_commands_parse_and_their_settings_exist(page):
    for _, text, _ in blocks(page):
        for words in commands_in(text):
            check_command(words, whole=True)
    for code in re.findall(r"`([^`]+)`", prose(page)):
        code = " ".join(code.split())
        for words in commands_in(code):
            check_command(words, whole=False)
        if re.fullmatch(r"[a-z_.]+=\S+", code) and re.split("[.=]", code)[0] in api.Config.model_fields:
            check_command(["run", code], whole=True)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("devices tag x", "tag"),
        ("run --dryrun", "No such option"),
        ("run turn=1", "did you mean 'turns'"),
        ("run smoak", "smoak"),
        ("screen show", "Missing"),
    ],
)
def test_a_wrong_command_is_noticed(line, problem):
    [words] = commands_in(f"flywheel {line}  # a comment")
    with pytest.raises(Exception, match=problem):
        check_command(words, whole=True)


def load_example(path):
    given = yaml.safe_load(path.read_text())
    if isinstance(given, list):  # Some templates, of which parts are left out.
        read_yaml(path, list[TemplateSpec])
    elif "scrape_configs" in given:  # Prometheus's.
        return
    elif "templates" in given:
        load_templates([path])
    elif "provocations" in given:
        read_yaml(path, TaskFile)
    elif "milestones" in given:
        path.write_text(f"id: a\ninstruction: b\n{path.read_text()}")
        read_yaml(path, TemplateSpec)
    elif "devices" in given:
        read_fleet(path)
    elif "cues" in given:
        read_own(path)
    elif "screens" in given:
        read_yaml(path, dict[str, list[MapScreen]])
    else:
        load_config(path)


@every_page
def test_examples_load(page, tmp_path):
    for language, text, _ in blocks(page):
        if language == "yaml":
            (tmp_path / "example.yaml").write_text(text)
            load_example(tmp_path / "example.yaml")
        elif language == "python":
            compile(text, page.name, "exec")


@every_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.fixture
def steps_of(tmp_path, monkeypatch):
    """A page's other blocks in one language, in an empty folder that gets the files which it has saved."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def steps(name, wanted):
        for language, text, saved in blocks(ROOT / "docs" / name):
            if saved:
                Path(saved).write_text(text)
            elif language == wanted:
                yield text

    return steps


def test_a_first_phone_from_its_box_to_a_stored_episode(steps_of, flywheel, adb_server, spare_ports, request):
    shown = ""
    with api.serve_phones(android=1, ios=1, port=spare_ports(2)) as served:
        [android], [iphone] = served.values()
        adb_server.connect(android)  # It is plugged in.
        request.addfinalizer(lambda: adb_server.disconnect(android))
        for text in steps_of("first-phone.md", "sh"):
            text = text.replace("ADDRESS", android).replace("http://127.0.0.1:8100", iphone)
            for words in commands_in(text):
                if words[0] == "rollout":  # The tests' own Ray may have started before their adb server.
                    subprocess.run([sys.executable, "-m", "flywheel", *words], check=True)
                else:
                    shown += flywheel(*words)
    printed = [line for text in steps_of("first-phone.md", "") for line in text.splitlines()]
    shown = " ".join(shown.replace(iphone, "http://127.0.0.1:15556").split())
    for line in printed:
        assert " ".join(line.replace("127.0.0.1:15555", android).split()) in shown
    assert [episode["outcome"] for episode in flywheel("episodes", "list", "--json")] == ["pass"] * 2


def test_the_first_example_of_a_task_is_sound(steps_of, flywheel):
    listing, checking, _ = commands_in(next(steps_of("tasks.md", "sh")))
    assert "120 instances" in flywheel(*listing)
    assert "2 of 2 tasks are sound" in flywheel(*checking)


def test_the_virtual_phones_examples_run(steps_of, adb_server, spare_ports, capsys):
    port = spare_ports(1)
    for text in steps_of("virtual-phone.md", "python"):
        exec(text.replace("6000", str(port)), {})
    adb_server.disconnect(f"127.0.0.1:{port}")
    difference, missing = capsys.readouterr().out.splitlines()
    assert difference in (ROOT / "docs/virtual-phone.md").read_text()
    assert "black" in missing


@pytest.mark.usefixtures("ray_instance")
def test_a_device_a_policy_and_a_reward_need_only_the_api(steps_of, capsys):
    *_, example = steps_of("api.md", "python")
    assert re.findall(".*import .*", Path("own.py").read_text()) == ["from flywheel import api"]
    exec(example, names := {})
    assert capsys.readouterr().out == "1.0\n"
    del sys.modules["own"]
    with api.Workspace() as workspace:
        played = api.get_episode(workspace, api.list_episodes(workspace)[0].key)
    group = Group.of(None, [played], "switcher", names["config"].agentic_rl.returns)
    assert group.scored == [(played, pytest.approx(0.98))]
