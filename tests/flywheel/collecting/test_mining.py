import pytest

from flywheel.api import Workspace, causes, get_case

pytestmark = pytest.mark.usefixtures("ray_instance")

SMALL = ("farm.virtual=8", "corrections.quota=2", "--json")


def test_mining_fills_every_class_and_replay_proves_the_corrections(flywheel):
    mined = flywheel("anomalies", "mine", "--count", 60, *SMALL)
    [counts] = mined["coverage"].values()
    assert min(counts.get(c.name, 0) for c in causes().values() if c.family == "anomaly") >= 2
    assert (mined["samples"] >= 60, mined["short"]) == (True, {})
    assert flywheel("anomalies", "mine", "--count", 60, *SMALL) == mined
    assert flywheel("anomalies", "coverage", "--json") == mined["coverage"]

    failures = flywheel("anomalies", "list", "--limit", 0, "--json")
    proofs = flywheel("anomalies", "verify", "--steps", 100, *SMALL)
    assert proofs["verified"] > 5 and "refuted" not in proofs
    assert flywheel("anomalies", "list", "--limit", 0, "--json") == failures
    with Workspace() as workspace:
        assert 100 * 0.7 < workspace.episodes.steps("replay") < 100 * 1.5
        assert workspace.ledger.samples("replay") == []
        traced = [t for one in failures for t in get_case(workspace, one["key"]).samples if t.replayed]
    assert len(traced) == sum(proofs.values())


def test_mining_names_the_classes_that_its_tasks_cannot_bring_about(flywheel, tmp_path):
    (file := tmp_path / "tasks.yaml").write_text(
        "apps: {Notes: com.example.notes}\n"
        "templates: [{id: open, instruction: Open Notes, split: train, checks: [app: Notes], "
        "solution: [open_app: Notes]}]"
    )
    mined = flywheel("anomalies", "mine", f"tasks.files=[{file}]", *SMALL)
    assert (mined["samples"], len(mined["short"]["virtual android"])) == (0, 14)
