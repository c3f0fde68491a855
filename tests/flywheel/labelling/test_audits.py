from dataclasses import replace

import pytest

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.records import Opinion, Verdict
from benchmarks.correction_returns import measure
from device_farm.episodes.records import Episode, Job
from device_farm.errors import InputError
from flywheel.collecting.suites import Suites
from flywheel.collecting.task_checks import check_judges
from flywheel.labelling.audits import audit, is_drawn, unaudited
from flywheel.running.preflight import check_supply
from flywheel.workspace import Workspace
from tests.kit import task_of

BY_MODEL = Verdict("pass", "path", opinions=(Opinion("state", "abstain"), Opinion("path", "pass", model="m")))


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "flywheel.yaml").write_text("judges: {audit_share: 0.5, audited_after: 4}")
    with Workspace(tmp_path) as opened:
        yield opened


def record(workspace, verdicts):
    task = task_of("notes.create")
    episodes = [Episode(Job("run/g", n, task), "d", "finished") for n in range(len(verdicts))]
    for episode, verdict in zip(episodes, verdicts, strict=True):
        workspace.record(Assessment(episode, verdict))
    return episodes


def label(workspace, episode, verdict):
    with workspace.database.transaction():
        workspace.ledger.add(Assessment(episode, verdict), "someone")


def test_the_false_pass_rate_is_from_the_random_sample_alone(workspace, flywheel):
    episodes, config = record(workspace, [BY_MODEL] * 30), workspace.config()
    drawn = [episode for episode in episodes if is_drawn(episode.key, config.judges)]
    chosen = [episode for episode in episodes if episode not in drawn]
    assert "has decided 30 episodes" in unaudited(workspace, config)[0]
    for episode, outcome in zip(drawn[:5] + chosen[:3], ["pass"] * 3 + ["fail"] * 5, strict=True):
        label(workspace, episode, replace(BY_MODEL, outcome=outcome, judge="person"))
    label(workspace, drawn[4], BY_MODEL)  # Undone.
    label(workspace, drawn[5], Verdict("fail", "person"))  # As a look-alike of another, unseen.
    label(workspace, drawn[6], replace(BY_MODEL, outcome="fail", judge="model"))
    found = audit(workspace, "run")
    total, path = found.false_passes[0], found.agreements[0]
    assert (total.passes, total.drawn, total.checked, total.false) == (30, len(drawn), 4, 1)
    assert (path.model, path.against, path.agreed, path.too_lenient) == ("m", "people", 3, 4)
    assert not unaudited(workspace, config) and not audit(workspace, "other").false_passes
    assert "25.0% (4.6% to 69.9%)" in flywheel("anomalies", "audit", "--workspace", workspace.folder)


def test_agreement_with_state_checks_leaves_abstentions_out(workspace, flywheel):
    pairs = [("pass", "pass"), ("fail", "fail"), ("fail", "pass"), ("pass", "fail"), ("pass", "abstain")]
    opinions = [(Opinion("state", a), Opinion("path", b, model="m")) for a, b in pairs]
    record(workspace, [Verdict("undetermined", "state+path", opinions=both) for both in opinions])
    [row] = flywheel("anomalies", "audit", "--workspace", workspace.folder, "--json")["agreements"]
    counts = [row[name] for name in ("against", "agreed", "too_lenient", "too_strict", "abstained")]
    assert (counts, row["rate"]["value"]) == (["state", 2, 1, 1, 1], 0.5)


def test_tasks_that_only_a_model_can_judge_say_so_up_front(workspace, flywheel):
    (file := workspace.folder / "bare.yaml").write_text("templates: [{id: bare, instruction: Make a note}]")

    def warnings(*overrides):
        config = workspace.config(None, overrides)
        return check_judges(config, Suites(config))

    with pytest.raises(InputError, match=r"judge\.url"):
        warnings(f"tasks.files=[{file}]")
    assert "bare cannot pass" in warnings(f"tasks.files=[{file}, builtin]")[0]
    assert not warnings(f"tasks.files=[{file}]", "judge.url=http://127.0.0.1:1/v1")
    printed = flywheel("tasks", "check", file, "--workspace", workspace.folder, status=1)
    assert "not judged" in printed and "judge.url" in printed


def test_no_degenerate_policy_earns_as_much_as_one_that_tries():
    earned = {name: figures["mean_return"] for name, figures in measure(16).items()}
    tries = [earned.pop(name) for name in ("tries: perfect", "tries: sloppy")]
    assert tries[0] == 1 and min(tries) > max(earned.values())


def test_agentic_rl_warns_of_a_judge_that_has_decided_nothing_yet(workspace):
    file = workspace.folder / "bare.yaml"
    file.write_text("templates: [{id: bare, instruction: Make a note, split: train}]")

    def warnings(*overrides):
        config = workspace.config(None, ["judge.url=http://127.0.0.1:1/v1", *overrides])
        return [one for one in check_supply(workspace, config, Suites(config)) if "agentic RL" in one]

    bare = f"tasks.files=[{file}, builtin]"
    assert warnings(bare) and not warnings() and not warnings(bare, "agentic_rl.iterations=0")
    for episode in record(workspace, [BY_MODEL] * 4):
        label(workspace, episode, replace(BY_MODEL, judge="person"))
    assert not warnings(bare) and warnings(bare, "judge.model=another")
