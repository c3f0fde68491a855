import csv
import io
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from anomaly_taxonomy.assess import assess
from anomaly_taxonomy.records import PERSON, Verdict
from device_farm.errors import InputError
from flywheel.bench.quotas import tally
from flywheel.bench.rounds import Entry, Round
from flywheel.bench.store import Sitting
from flywheel.console import launching
from flywheel.running import launch
from flywheel.running.jobs import Job, now
from tests.kit import builtin, play, task_of

SCRIPT = "<script>document.title = 'ran'</script>"


@pytest.fixture(scope="module")
def tasks():
    first, *rest = (task_of(name) for name in list(builtin())[:8])
    return [first.model_copy(update={"instruction": f"Say {SCRIPT}"}), *rest]


@pytest.fixture
def bench(workspace, tasks):
    """Two rounds. One model passes all their tasks, and the other none."""
    hardened = tasks[1].model_copy(update={"hardenings": ("paraphrase",)})
    quotas = tally(tasks[:2]) | {"scenario": {"banking": 2}}
    rounds = [
        Round("main", 1, tuple(map(Entry, tasks)), quotas=tally(tasks)),
        Round(
            *("main", 2, (Entry(tasks[0], anchor=True), Entry(hardened))),
            quotas=quotas,
            shortfalls=("scenario banking has 0 of 2 tasks",),
        ),
    ]
    store = workspace.benches
    for round_ in rounds:
        store.add(round_, {})
        for at, (model, replies) in enumerate([("=1+1", None), (SCRIPT, {0: "done"})]):
            scope = store.begin(
                Sitting(f"bench/{round_.number}-{at}", "main", round_.number, model, True)
            ).scope
            store.add_goes(scope, [(go, 0) for go in range(len(round_.entries))])
            for go, entry in enumerate(round_.entries):
                workspace.record(assess(play(entry.task, replies, group=f"{scope}/{go}")))


def test_rounds_quotas_abilities_and_trials_are_shown_as_text(page, workspace, bench):
    page.goto("/benchmark")
    expect(page.locator("#results")).to_contain_text(f"=1+1 is better than {SCRIPT}.")
    expect(page.get_by_role("img", name="Each model's ability").locator("circle")).to_have_count(2)
    expect(page.locator("#quotas")).to_contain_text("Cannot be filled: scenario banking has 0 of 2 tasks")
    expect(page.locator("#quotas tr.bad")).to_contain_text("0 / 2")
    expect(page.locator("#tasks .badge")).to_have_text(["anchor", "paraphrase"])
    expect(page.locator("#tasks")).to_contain_text(f"Say {SCRIPT}")
    assert page.locator("main script").count() == 0

    failed = page.locator(".trial.bad").first
    key = failed.get_attribute("href").removeprefix("/episodes/")
    overruled = replace(assess(workspace.episodes.get(key)), verdict=Verdict("pass", PERSON), diagnosis=None)
    with workspace.database.transaction():
        workspace.ledger.add(overruled, "Ada")
    expect(page.locator(".trial.good")).to_have_count(3)

    page.get_by_role("link", name="Round 1").click()
    expect(page.locator(".trial")).to_have_count(16)
    page.goto("/benchmark/main?round=2")
    page.get_by_role("link", name="banking").click()
    expect(page.locator("#tasks")).to_contain_text("0 with scenario banking")
    page.get_by_role("link", name="Show all").click()
    page.locator(".trial").first.click()
    expect(page.locator("main")).to_contain_text(f"Say {SCRIPT}")
    assert "/episodes/bench/2-0/0" in page.url


@pytest.fixture
def submitted(monkeypatch):
    """The commands of the jobs that would start. Their checks are made in this process."""
    commands = []

    def submit(_, command):
        commands.append(command)
        return Job(1, command, ".", "ray", now())

    def here(workspace, function, *arguments):
        return launching._call(workspace.folder, function, arguments)

    monkeypatch.setattr(launch, "submit_job", submit)
    monkeypatch.setattr(launching, "apart", here)
    monkeypatch.setattr("flywheel.console.benchmark.apart", here)
    return commands


def test_reports_download_and_unknown_rounds_are_named(client, bench, submitted):
    table = client.get("/benchmark/main/report.csv")
    rows = [row for row in csv.DictReader(io.StringIO(table.text.lstrip("\ufeff"))) if row["by"] == "all"]
    assert [(row["model"], float(row["success"])) for row in rows] == [("'=1+1", 1), (SCRIPT, 0)]
    report = client.get("/benchmark/main/report.html")
    assert report.headers["content-disposition"].startswith("attachment")
    assert "Failures by cause" in report.text
    assert "<script" not in report.text
    assert "main has no round 9" in client.get("/benchmark/main?round=9").json()["error"]


def test_forms_start_a_sitting_and_an_evolution(page, bench, submitted):
    page.goto("/benchmark/main?round=1")
    form = page.locator("form", has_text="sit round 1")
    for model, mistake in [("", "There is no model to run"), ("nowhere", "nowhere is not a transformers")]:
        form.get_by_label("Model").fill(model)
        form.get_by_role("button").click()
        expect(form.locator("output")).to_contain_text(mistake)
    form.get_by_label("Model").fill("Maker/Model")
    form.get_by_label("Its name").fill("--json $(x)")
    form.get_by_label("Settings").fill("bench.trials=2")
    form.get_by_role("button").click()
    page.wait_for_url("/benchmark/jobs/1")

    page.goto("/benchmark")
    page.get_by_label("Aim at").select_option("=1+1")
    page.get_by_role("button", name="Evolve").click()
    page.wait_for_url("/benchmark/jobs/1")
    options = ["--bench=main", "--round=1", "--model=Maker/Model", "--name=--json $(x)"]
    assert submitted == [
        ["bench", "run", *options, "bench.trials=2"],
        ["bench", "evolve", "--bench=main", "--best==1+1"],
    ]


def test_a_round_that_nobody_sat_is_not_evolved(workspace, tasks, submitted):
    workspace.benches.add(Round("main", 1, (Entry(tasks[0]),)), {})
    with pytest.raises(InputError, match="No model has a score on round 1"):
        launch.launch_evolution(workspace, None, [], "main", None)
    assert not submitted
