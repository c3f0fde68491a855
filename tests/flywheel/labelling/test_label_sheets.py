import csv
import json

import pytest

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.records import Verdict
from device_farm.actions import Action
from flywheel.api import InputError, Label, Workspace, get_case, get_episode, label_episode, review_queue
from flywheel.labelling.audits import audit
from flywheel.labelling.label_sheets import ImportedLabels, export_labels, import_labels
from tests.flywheel.failures import corrections, stored


@pytest.fixture
def workspace():
    with Workspace() as opened:
        for group in "abc":
            stored(opened, group, {2: "done"}, instruction="=1+1")
        yield opened


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


def edited(workspace, path, *changes):
    export_labels(workspace, path)
    rows = read(path)
    for row, change in zip(rows, changes, strict=False):
        row.update(change)
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        else:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)
    return path


def entries(workspace):
    return workspace.database.value("SELECT count(*) FROM verdicts")


@pytest.mark.parametrize("name", ["labels.csv", "labels.jsonl"])
def test_an_export_says_whose_each_label_is_and_a_round_trip_changes_nothing(workspace, tmp_path, name):
    swipe = Action("swipe", 0.1, 0.9, 0.2, 0.1)
    label_episode(workspace, "a/0/0", Label(action=swipe, reflection="'=1+1\r\n两行"), reviewer="-ana")
    label_episode(workspace, "b/0/0", Label(reject=True), reviewer="bo")
    before = entries(workspace)
    assert export_labels(workspace, tmp_path / name) == 3
    whose = [(row["source"], row["verdict_by"], row["cause_by"]) for row in read(tmp_path / name)]
    assert whose == [("person",) * 3, ("rule", "person", "rule"), ("rule", "state", "rule")]
    assert import_labels(workspace, tmp_path / name) == ImportedLabels(unchanged=3)
    assert entries(workspace) == before


def test_a_formula_stays_text_and_comes_back_as_it_was(workspace, tmp_path):
    path = edited(workspace, tmp_path / "labels.csv", {"source": "person", "reflection": "'=1+1"})
    assert read(path)[0]["instruction"] == "'=1+1"
    import_labels(workspace, path)
    assert corrections(get_episode(workspace, "a/0/0"))[0].reflection == "=1+1"
    export_labels(workspace, path, people=True)
    assert [row["reflection"] for row in read(path)] == ["'=1+1"]


@pytest.mark.parametrize("name", ["labels.csv", "labels.jsonl"])
def test_edits_are_stored_once_and_a_models_never_become_a_persons(workspace, tmp_path, name):
    edit = {"action": "tap Text", "cause": "Wrong target"}
    changes = edit | {"source": "Person"}, edit | {"source": "model"}, {"source": "person", "reviewer": "cy"}
    path = edited(workspace, tmp_path / name, *changes)
    assert import_labels(workspace, path, reviewer="ana") == ImportedLabels(by_people=2, by_models=1)
    assert import_labels(workspace, path, reviewer="ana") == ImportedLabels(unchanged=3)
    export_labels(workspace, path)
    assert [(r["source"], r["reviewer"], r["cause"]) for r in read(path)] == [
        ("person", "ana", "wrong_target"),
        ("model", "ana", "wrong_target"),
        ("person", "cy", "stopped_early"),
    ]
    modelled = get_case(workspace, "b/0/0").standing
    assert (modelled.verdict.judge, corrections(modelled)[0].source) == ("state", "teacher")
    assert not workspace.ledger.labelled("b/0/0")
    with pytest.raises(InputError, match="a model's cannot replace it"):
        import_labels(workspace, edited(workspace, path, {"source": "model", "verdict": "pass"}))


def test_a_models_rejection_is_not_exported_as_the_rules(workspace, tmp_path):
    path = edited(workspace, tmp_path / "labels.csv", {"source": "model", "reject": "true"})
    assert import_labels(workspace, path).by_models == 1
    export_labels(workspace, path)
    assert [row["source"] for row in read(path)] == ["model", "rule", "rule"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cause": "add"}, "did you mean"),
        ({"action": "tap Nowhere"}, "no element is called"),
        ({"step": "9"}, "which of 0 to"),
        ({"step": "two"}, "step: "),
        ({"key": "z/0/0"}, "There is no episode"),
        ({"key": "a/0/0"}, "on line 2 too"),
        ({"entry": "99"}, "has no entry 99"),
        ({"source": "rule", "verdict": "pass"}, "write person or model"),
    ],
)
def test_a_bad_row_names_file_line_and_cause_and_nothing_is_imported(workspace, tmp_path, change, cause):
    path = edited(workspace, tmp_path / "labels.csv", {"source": "person"}, {"source": "person"} | change)
    with pytest.raises(InputError, match=rf"labels\.csv:3: .*{cause}"):
        import_labels(workspace, path)
    assert entries(workspace) == 3


def test_a_stale_row_overwrites_nothing(workspace, tmp_path, flywheel):
    path = edited(workspace, tmp_path / "labels.csv", {"source": "person", "verdict": "pass"})
    label_episode(workspace, "b/0/0", Label(cause="side_effect"), reviewer="bo")
    assert f"{path}:3: b/0/0 has changed" in flywheel("anomalies", "import-labels", path)
    label_episode(workspace, "a/0/0", Label(cause="side_effect"), reviewer="bo")
    assert "labels.csv:2: bo has changed a/0/0" in flywheel("anomalies", "import-labels", path, status=2)
    path.write_text("key;source;verdict\na/0/0;person;pass\n")
    assert "bo's label stands" in flywheel("anomalies", "import-labels", path, status=2)
    assert flywheel("anomalies", "export-labels", path, "--people", "--json")["rows"] == 2


def test_a_models_pass_is_an_opinion_that_waits_for_a_person(workspace, tmp_path):
    workspace.ledger.add(Assessment(stored(workspace, "open").episode, Verdict("undetermined", "path")))
    (path := tmp_path / "labels.csv").write_text(
        "key,source,verdict\nopen/0/0,model,pass\na/0/0,model,pass\n"
    )
    assert import_labels(workspace, path) == ImportedLabels(by_models=2)
    assert import_labels(workspace, path) == ImportedLabels(unchanged=2)
    assert get_episode(workspace, "a/0/0").verdict.outcome == "fail"
    assert not get_episode(workspace, "open/0/0").samples
    assert review_queue(workspace)[0][:2] == ("open/0/0", "undetermined")
    assert label_episode(workspace, "open/0/0", Label(verdict="pass")).samples
    assert ("imported", "people", 1) in {(a.judge, a.against, a.agreed) for a in audit(workspace).agreements}


@pytest.mark.parametrize("action", [None, Action("wait")])
def test_an_emptied_reflection_is_gone_and_a_sheet_does_not_bring_it_back(workspace, tmp_path, action):
    assert corrections(get_episode(workspace, "a/0/0"))[0].reflection
    label_episode(workspace, "a/0/0", Label(action=action, reflection=" "))
    assert import_labels(workspace, edited(workspace, tmp_path / "labels.jsonl")) == ImportedLabels(
        unchanged=3
    )
    assert corrections(label_episode(workspace, "a/0/0", Label()))[0].reflection == ""
    stored(workspace, "passed")
    assert label_episode(workspace, "passed/0/0", Label(reflection="")).verdict.outcome == "pass"
