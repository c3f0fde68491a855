import json
import pkgutil
import subprocess
import sys
from dataclasses import fields, replace

import pytest
from playwright.sync_api import expect

from anomaly_taxonomy.records import PERSON, Sample
from device_farm.fleet.machine import machine_node
from flywheel.config import Config
from flywheel.console.launching import Launch
from flywheel.learning.lineage import Portion
from flywheel.running.history import Turn
from flywheel.running.jobs import Job, JobFiles, list_jobs, log_since, now
from flywheel.running.runs import alone_in
from tests.processes import eventually
from training.metrics import LOG, Metrics, MetricsSettings

SCRIPT = "<script>document.title = 'ran'</script>"


@pytest.fixture
def metrics(workspace):
    """Of a run whose second turn was turned down."""
    workspace.history.begin_run("mine", "mark", Config(preset="smoke").model_dump_json())
    blank = Turn(**{field.name: 0 for field in fields(Turn)} | {"causes": {}, "samples": {}})
    for number, why in enumerate(["the first model", "vetoes rose"]):
        workspace.history.begin_turn("mine", number)
        models = {"candidate": f"mine/turn-{number}/sft", "best": "mine/turn-0/sft"}
        turn = replace(
            blank, turn=number, promoted=not number, promotion=why, held_out_success=0.25, **models
        )
        workspace.history.end_turn("mine", turn)
    return Metrics(MetricsSettings(), workspace.runs / "mine")


def stored_job(workspace, log, command=("run", f"name={SCRIPT}")):
    (files := JobFiles(workspace.folder / "jobs" / "1")).folder.mkdir(parents=True)
    files.write(Job(1, list(command), ".", "ray", now(), "failed"))
    files.log.write_bytes(log)
    return files


def test_empty_pages_say_what_to_run_and_load_neither_torch_nor_ray(workspace):
    program = """if True:
        import sys
        from pathlib import Path
        from starlette.testclient import TestClient
        from flywheel.console.app import Access, console
        client = TestClient(console(Path(sys.argv[1]), Access()), base_url="http://localhost")
        assert "flywheel run smoke" in client.get("/training").text
        assert "flywheel bench run" in client.get("/benchmark").text
        assert not {"torch", "ray"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", program, workspace.folder], check=True)


@pytest.mark.parametrize(
    ("typed", "overrides"),
    [
        ("turns=2 seed=1\r\n\r\n name=x ", ["turns=2", "seed=1", "name=x"]),
        ("tasks.files=[a b.yaml, c]", ["tasks.files=[a b.yaml, c]"]),
        ("'tasks.files=[a, c]' seed=1", ["tasks.files=[a, c]", "seed=1"]),
        ("tasks.files=[Ada's]", ["tasks.files=[Ada's]"]),
    ],
)
def test_settings_are_read_by_the_line_or_as_in_a_shell(typed, overrides):
    assert Launch(settings=typed).overrides == overrides


@pytest.mark.parametrize(
    "form", [{"preset": "../own.yaml"}, {"settings": "--workspace=/elsewhere"}, {"settings": "; touch x"}]
)
def test_only_presets_and_settings_reach_a_command(client, workspace, form):
    assert client.post("/training/launch", json=form).status_code == 400
    assert not list_jobs(workspace)


def test_a_run_is_checked_launched_followed_and_stopped(page, workspace, monkeypatch):
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    page.goto("/training")
    page.get_by_label("Preset").select_option("smoke")
    for settings, mistake in [("turs=2", "did you mean 'turns'"), ("model.lora.rank=4", "needs weights")]:
        page.get_by_label("Settings").fill(settings)
        page.get_by_role("button", name="Launch").click()
        expect(page.locator("form output")).to_contain_text(mistake, timeout=120_000)
    assert not list_jobs(workspace)

    page.get_by_label("Settings").fill("name=mine farm.virtual=2\ndemonstrations.episodes=5000")
    try:
        page.get_by_role("button", name="Launch").click()
        page.wait_for_url("/training/jobs/1", timeout=240_000)
        expect(page.locator("#log")).to_contain_text("mine: turn 0, preset smoke", timeout=240_000)
        expect(page.locator("#job-state")).to_contain_text("mine/turn-0/demonstrations", timeout=240_000)
        expect(page.locator("h1")).to_have_text("Training / mine")
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Stop").click()
        expect(page.locator("#job-state .badge")).to_have_text("stopped", timeout=240_000)
        eventually(lambda: not machine_node())
    finally:
        if node := machine_node():
            node.kill()
    [job] = list_jobs(workspace)
    assert job.command[:3] == ["run", "smoke", "name=mine"]
    assert job.exit_status == 130, "It left as after Ctrl-C, with its teardowns, and was not killed"
    assert workspace.episodes.keys("mine/turn-0/demonstrations")


def test_the_dry_run_button_submits_a_dry_run(page, workspace, monkeypatch):
    def in_this_process(workspace, function, *arguments):
        return pkgutil.resolve_name(function)(workspace, *arguments)

    def submit(workspace, command):
        stored_job(workspace, b"", command)
        return list_jobs(workspace)[0]

    monkeypatch.setattr("flywheel.console.launching.apart", in_this_process)
    monkeypatch.setattr("flywheel.running.launch.submit_job", submit)
    page.goto("/training")
    page.get_by_label("Preset").select_option("smoke")
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#job-state code")).to_have_text("flywheel run --dry-run smoke", timeout=60_000)


def test_a_terminals_run_has_live_curves_and_can_be_promoted_and_rolled_back(page, workspace, metrics):
    metrics.log("turn", 0, {"held_out_success": 0.25})
    metrics.log("turn-1/sft", 1, {"loss": 3.5})
    with alone_in(workspace.runs / "mine"):
        page.goto("/training")
        expect(page.get_by_role("row", name="mine")).to_contain_text("working")
    page.get_by_role("link", name="mine").click()
    expect(page.locator("#curves h2")).to_have_text(["Held-out success by turn", "SFT: loss"])
    metrics.log("turn-1/step-rl", 1, {"loss": 0.1, "reward": 0.75})
    expect(page.locator("#curves .key")).to_have_text(["all: 25%", "turn-1: 3.5", "turn-1: 0.75"])

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("row", name="vetoes rose").get_by_role("button", name="Promote").click()
    expect(page.locator(".notice")).to_contain_text("mine/turn-1/sft: chosen by a person")
    assert workspace.history.best("mine") == "mine/turn-1/sft"
    page.get_by_role("button", name="Roll back").click()
    expect(page.get_by_role("button", name="Promote")).to_be_visible()
    assert workspace.history.best("mine") == "mine/turn-0/sft"


def test_curves_bring_only_whole_new_entries(client, workspace, metrics):
    metrics.log("turn-0/sft", 1, {"loss": 3})
    line = json.dumps({"stage": "turn-0/sft", "step": 2, "figures": {"loss": 2}}) + "\n"
    offset, steps = 0, []
    for piece in (line[:20], line[20:], ""):
        with (workspace.runs / "mine" / LOG).open("a") as log:
            log.write(piece)
        answer = client.get("/training/runs/mine/curves", params={"offset": offset}).json()
        offset = answer["offset"]
        steps.append([step for _, step, _ in answer["points"]])
    assert steps == [[1], [2], []]
    assert client.get("/training/runs/%2E%2E/curves").status_code == 400


def test_lineage_goes_back_stage_by_stage(page, workspace, metrics, flywheel):
    shown = [Sample("e", step, (), "demonstration", "solution") for step in range(3)]
    mended = [Sample("f", at, (), "correction", by, "ad") for at, by in enumerate([PERSON, "taxonomy"])]
    lineage = workspace.lineage
    for checkpoint, start, stage, drawn in [
        ("mine/turn-0/sft", SCRIPT, "sft", shown * 2),
        ("mine/turn-1/cpt", "mine/turn-0/sft", "cpt", []),
        ("mine/turn-1/sft", "mine/turn-1/cpt", "sft", shown + mended),
    ]:
        lineage.begin(checkpoint, start, stage, drawn)
        if stage == "cpt":
            lineage.count(checkpoint, [Portion("grounding", None, 40)])
        lineage.finish(checkpoint)
    page.goto("/training/checkpoints/mine/turn-1/sft")
    expect(page.locator("main dl")).to_contain_text("turned down vetoes rose")
    expect(page.locator("main dl")).to_contain_text(f"From {SCRIPT}, by sft → cpt → sft")
    expect(page.locator(".lineage b")).to_have_text(
        ["5 samples, 1 of them a person's", "40 exercises", "3 samples, 0 of them a person's"]
    )
    last = flywheel("model", "lineage", "mine/turn-1/sft", "--json")[-1]
    assert last["portions"][1] == {"kind": "correction", "cause": "ad", "number": 2, "by_person": 1}


def test_a_log_and_a_command_stay_text(page, workspace):
    stored_job(workspace, SCRIPT.encode())
    page.goto("/training")
    page.get_by_role("link", name="Job 1").click()
    expect(page.locator("#log")).to_have_text(SCRIPT)
    expect(page.locator("#job-state")).to_contain_text("name=<script>")
    assert page.locator("main script").count() == 0


def test_a_log_is_read_in_whole_characters_and_a_flood_from_its_end(workspace):
    files, [job] = stored_job(workspace, "设置".encode()[:4]), list_jobs(workspace)
    assert log_since(workspace, job) == ("设", 3)
    files.log.write_text("设置")
    assert log_since(workspace, job, 3) == ("置", 6)
    files.log.write_text("a line\n" * 10**6 + "the end")
    text, offset = log_since(workspace, job, 6)
    assert text.startswith("[Lines are left out")
    assert text.endswith("the end")
    assert len(text) < 10**6 < offset == files.log.stat().st_size
