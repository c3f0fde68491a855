"""`bench report` and `bench compare`, and phoneshell's results files."""

import csv
import json
from pathlib import Path

import pytest
from lxml import html

from flywheel.bench.commands import run_bench
from flywheel.bench.reports.report import make_report
from flywheel.bench.reports.results_file import read_results, results_json
from flywheel.bench.trials import Trial
from flywheel.workspace import Workspace
from tests.flywheel.bench.farmless import Skipping, farm, write_suite  # noqa: F401

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(model="m", task="t", passed=True, **more):
    return {"task_id": task, "model": model, "passed": passed, "skipped": False, **more}


def saved(runs, name="results.json"):
    Path(name).write_text(json.dumps({"runs": runs}))
    return Path(name)


def test_the_published_table_is_reproduced_and_no_workspace_is_made(flywheel, shared_data):
    results = shared_data / "results" / "realmobile.json"
    made = flywheel("bench", "compare", results, "--json", "--workspace", "unused")
    table = {m["model"]: (f"{m['success']:.1%}", f"{m['progress']:.1%}") for m in made["models"]}
    assert table["UI-TARS-1.5-7B"] == ("24.0%", "40.5%")
    assert table["UI-Venus-1.5-30B-A3B"] == ("21.0%", "44.6%")
    assert table["GUI-Owl-1.5-32B-Instruct"] == ("22.0%", "40.6%")
    assert table["GUI-Owl-1.5-32B-Think"] == ("31.0%", "51.7%")
    assert len(made["pairs"]) == 55 and all(pair["p"] <= pair["p_holm"] <= 1 for pair in made["pairs"])
    assert "31 of 55 pairs can be told apart" in flywheel("bench", "compare", results)
    assert not Path("unused").exists()


def test_the_gain_kept_on_physical_phones(flywheel):
    for name, passes in {"virtual.json": (339, 767), "physical.json": (322, 729)}.items():
        models = dict(zip(("before", "after"), passes, strict=True))
        saved([run(model, n, n < passed) for model, passed in models.items() for n in range(1000)], name)
    command = ["bench", "report", "--virtual", "virtual.json", "--physical", "physical.json"]
    made = flywheel(*command, "--json")
    (gain,) = made["transfers"]
    assert gain["base"] == "before" and gain["kept_low"] < gain["kept"] == pytest.approx(407 / 428)
    assert made["models"][0]["model"] == "after (virtual)" and "95.1%" in flywheel(*command)
    assert "did you mean 'before'" in flywheel(*command, "--base", "befor", status=2)


def test_gains_count_from_the_weaker_model_though_the_abler_sat_a_harder_round_too():
    sittings = (("old", 1, 10), ("new", 1, 16), ("new", 2, 2))
    trials = [
        Trial(model, f"{number}-{task}", task < passes, round=number, simulated=simulated)
        for model, number, passes in sittings
        for task in range(20)
        for simulated in (True, False)
    ]
    assert [(gain.base, gain.kept) for gain in make_report(trials).transfers] == [("old", 1)]


def test_a_workspaces_benchmark_meets_phoneshells_results_of_the_same_tasks(flywheel, farm, tmp_path):
    with Workspace() as workspace:
        policy, suite = Skipping(lambda task: task.template == "quiet"), write_suite(tmp_path / "tasks")
        run_bench(
            workspace, workspace.config("demo", ["bench.trials=2"]), model=policy, name="m", fixed=[suite]
        )
    made = flywheel("bench", "report", "--results", "ours.json", "--json")
    (score,) = made["models"]
    assert (score["tasks"], score["trials"], score["false_completions"]) == (3, 6, pytest.approx(1 / 3))
    assert made["causes"] == {"m": {"stopped_early": 2}} and set(made["axes"]["scenario"]) == {
        "system",
        "messaging",
    }
    assert "quiet" in {row["task_id"] for row in json.loads(Path("ours.json").read_text())["runs"]}
    assert flywheel("bench", "report", "ours.json", "--bench", "suite", "--json")["models"] == [score]
    (pair,) = flywheel("bench", "compare", "suite", saved([run("theirs", "quiet")]), "--json")["pairs"]
    assert (pair["a"], pair["tasks"], pair["a_wins"]) == ("theirs", 1, 1)


def test_trials_survive_being_written_and_read():
    full = Trial("模型", "t#1", False, "", 0.5, 3, 1.5, 0.01, True, False, True, False, True, "ad", round=2)
    trials = [full, full, Trial("m", "u", None, "interrupted", axes={"scenario": "shop"}, spoiled=2)]
    Path("out.json").write_text(results_json(trials))
    assert read_results(Path("out.json")) == trials


def test_a_later_run_replaces_an_earlier_one_but_a_skipped_one_does_not(caplog):
    skipped = {"passed": False, "skipped": True, "skip_reason": "locked"}
    runs = [
        run(passed=False),
        run(),
        run(**skipped),
        run(task="u", **skipped),
        run(scaffold=True, turns=0, cost_usd=0),
    ]
    Path("log.jsonl").write_text("".join(f"{json.dumps(row)}\r\n\r\n" for row in runs), "utf-8-sig")
    assert read_results(Path("log.jsonl")) == read_results(saved(runs))
    assert read_results(saved(runs)) == [
        Trial("m", "t", True, spoiled=1),
        Trial("m", "u", None, "locked"),
        Trial("m (scaffold)", "t", True),
    ]
    assert "replaced by later ones" in caplog.text


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ([run(), run(passed="maybe")], "results.json: run 2: passed"),
        ([run(passed=None)], "run 1: passed: it must be true or false"),
        ([run(progress=40.5)], "progress: Input should be less than or equal to 1"),
        ([{"model": "m", "passed": True}], "task_id: Field required"),
        ([7], "a run must be an object"),
        ([], "holds no runs"),
        ([run(str(n)) for n in range(201)], "201 models are more than the 200"),
        ('{"board": {}}', 'needs a list of "runs"'),
        ('{"runs":\n[', "results.json:1: not valid JSON: what begins here is cut off"),
        ("\n{}\n{}", "results.json:2: model: Field required"),
        pytest.param("[" * 100_000, "nests too deeply", id="deep"),
    ],
)
def test_a_bad_file_is_named_with_its_row_and_cause(flywheel, content, complaint):
    Path("results.json").write_text(content) if isinstance(content, str) else saved(content)
    assert complaint in flywheel("bench", "compare", "results.json", status=2)


def test_an_output_never_overwrites_a_source(flywheel):
    before = saved([run()]).read_text()
    assert "another file name" in flywheel(
        "bench", "report", "results.json", "--csv", "results.json", status=2
    )
    assert Path("results.json").read_text() == before


def test_what_a_source_does_not_say_is_unknown(flywheel):
    saved([run("timed", seconds=4), run("bare"), run("absent", skipped=True)])
    flywheel("bench", "report", "results.json", "--html", "page.html")
    scores = {
        score["model"]: score for score in flywheel("bench", "report", "results.json", "--json")["models"]
    }
    assert (scores["bare"]["seconds"], scores["bare"]["progress"], scores["absent"]["success"]) == (None,) * 3
    assert html.parse("page.html").xpath("//tr[th='bare'][count(td)=1]/td/text()") == ["unknown"]


def test_names_stay_text_in_the_page_the_spreadsheet_and_the_terminal(flywheel):
    names = ["=1+1", '"><script>alert(1)</script>', "[/bold]\x1b[2J", "@模型", "-a", "b"]
    saved(
        [
            run(name, n, n % 3 < rank % 3, round=1 + n % 2, cause=name, axes={"scenario": name})
            for rank, name in enumerate(names)
            for n in range(12)
        ]
    )
    printed = flywheel("bench", "report", "results.json", "--html", "page.html", "--csv", "table.csv")
    assert "\x1b" not in printed and "[/bold]" in printed
    page = html.parse("page.html")
    assert names[1] in page.xpath("//th/text()") and page.xpath("//svg//circle")
    assert not page.xpath("//script | //link | //*[@src or @href]")
    with Path("table.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["model"]: row for row in csv.DictReader(file) if row["by"] == "all"}
    assert {"'=1+1", "'@模型", "'-a", "b"} < set(rows)
    assert float(rows["'=1+1"]["ability"]) < 0 and rows["b"]["cost"] == ""


def test_easy_and_hard_are_never_rated_by_the_models_own_results():
    alone = [Trial("m", str(n), n < 4) for n in range(9)]
    assert make_report(alone).gaps == []
    (gap,) = make_report([Trial("m", str(n), n < 4 or n == 8, difficulty=n) for n in range(9)]).gaps
    assert (gap.easy, gap.hard, gap.rated_by) == (1, pytest.approx(1 / 3), "the rounds")
    gaps = make_report(alone + [Trial("other", str(n), n < 6) for n in range(9)]).gaps
    assert {g.model: (g.easy, g.hard) for g in gaps} == {"m": (4 / 6, 0), "other": (1, 2 / 5)}


def test_one_rounds_report_keeps_the_whole_scale_and_unlinked_models_are_named():
    trials = [
        Trial(m, f"t{n + 5 * r}", n % 2 == 0, round=r) for r, m in enumerate("ab", 1) for n in range(10)
    ]
    assert make_report(trials, rounds=[2]).ability == {"b": make_report(trials).ability["b"]}
    assert "cannot be compared: z | a, b" in make_report([*trials, Trial("z", "own", True)]).warnings[-1]
