from dataclasses import replace

import pytest

from anomaly_taxonomy.assess import Assessment, assess
from anomaly_taxonomy.ledger import Replayed
from anomaly_taxonomy.records import Sample, Verdict
from device_farm.actions import Action, Target
from flywheel.api import InputError, Label, Workspace, get_case, label_episode, review_queue, undo_label
from flywheel.collecting.detection import detector_of
from flywheel.labelling.audits import audit
from flywheel.learning.samples import Samples
from tests.flywheel.failures import corrections, stored
from tests.kit import play, task_of
from training.data.examples import mix
from training.dialects.elements import ElementsDialect


@pytest.fixture
def workspace():
    with Workspace() as opened:
        yield opened


def trained_on(workspace):
    return Samples(workspace, ElementsDialect(), None).all()


def test_a_persons_correction_replaces_the_machines_and_no_judge_overrules_it(workspace):
    failed = stored(workspace, "a", {2: "done"})
    screen = failed.episode.screens[2]
    right = screen.touch(screen.named("Text"))
    label = Label(action=right.action, reflection="The text comes first.")
    [sample] = corrections(label_episode(workspace, "a/0/0", label, reviewer="ana"))
    assert (sample.step, sample.targets, sample.source) == (2, (right,), "person")
    assert sample.reflection == "The text comes first."

    assert not workspace.ledger.add(failed)
    assert sample in trained_on(workspace)
    assert corrections(failed)[0] not in trained_on(workspace)
    assert [entry.reviewer for entry in get_case(workspace, sample.id).entries] == ["", "ana"]


def test_undo_goes_back_one_label_at_a_time_and_keeps_all_on_record(workspace):
    failed = stored(workspace, "a", {2: "done"})
    label_episode(workspace, "a/0/0", Label(reject=True))
    label_episode(workspace, "a/0/0", Label(verdict="pass"))
    assert {sample.kind for sample in trained_on(workspace)} == {"passed"}
    assert undo_label(workspace, "a/0/0").samples == ()
    assert undo_label(workspace, "a/0/0") == failed
    assert len(workspace.ledger.entries("a/0/0")) == 5
    with pytest.raises(InputError, match="none to undo"):
        undo_label(workspace, "a/0/0")


def test_a_reviewer_who_saw_an_older_entry_changes_nothing(workspace):
    stored(workspace, "a", {2: "done"})
    [seen] = workspace.ledger.entries("a/0/0")
    label_episode(workspace, "a/0/0", Label(), reviewer="ana", seen=seen.number)
    with pytest.raises(InputError, match="ana has changed a/0/0"):
        label_episode(workspace, "a/0/0", Label(verdict="pass"), reviewer="bo", seen=seen.number)
    assert get_case(workspace, "a/0/0").standing.verdict.outcome == "fail"


def test_a_cause_that_a_person_names_brings_its_response_and_teaches_the_detector(workspace):
    screen = stored(workspace, "a", {2: "done"}).episode.screens[2]
    [sample] = corrections(label_episode(workspace, "a/0/0", Label(cause="LOGIN_REQUIRED")))
    assert sample.targets[0].action == Action("hand_off", anomaly="LOGIN_REQUIRED")
    assert detector_of(workspace).find(screen).cause == "LOGIN_REQUIRED"
    undo_label(workspace, "a/0/0")
    assert detector_of(workspace).find(screen) is None


def test_a_false_alarm_becomes_a_fault_of_the_rig_and_does_not_interrupt_again(workspace):
    planned = task_of("notes.create", cause="CAPTCHA_VERIFICATION")
    episode = play(planned.model_copy(update={"plans": (), "setup": planned.setup + planned.plans[0].setup}))
    workspace.record(assess(episode))
    assert episode.ending == "interrupted"
    with pytest.raises(InputError, match="cannot be scored"):
        label_episode(workspace, episode.key, Label(verdict="fail"))
    labelled = label_episode(workspace, episode.key, Label(normal=True))
    assert (labelled.verdict.outcome, labelled.samples) == ("environment_error", ())
    assert detector_of(workspace).watch(episode.last_screen) is None


def test_a_label_on_a_held_out_episode_gives_no_sample(workspace):
    stored(workspace, "a", {2: "done"}, split="held_out")
    assert label_episode(workspace, "a/0/0", Label(action=Action("wait"))).samples == ()
    assert label_episode(workspace, "a/0/0", Label(verdict="pass")).samples == ()


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (Label(step=9), "has steps 0 to 2"),
        (Label(step=1), "Name the slip"),
        (Label(cause="add"), "did you mean"),
        (Label(verdict="pass", cause="ad"), "Only a failed"),
    ],
)
def test_a_label_that_cannot_hold_is_refused(workspace, label, message):
    stored(workspace, "a", {2: "done"})
    with pytest.raises(InputError, match=message):
        label_episode(workspace, "a/0/0", label)
    assert len(workspace.ledger.entries("a/0/0")) == 1


def test_a_refuted_correction_is_not_trained_on_until_a_person_accepts_it(workspace):
    [sample] = corrections(stored(workspace, "a", {2: "done"}))
    workspace.ledger.add_proof(sample, Replayed("refuted", "", "a/0/0"))
    assert trained_on(workspace) == []
    assert [(one.key, one.state) for one in review_queue(workspace)] == [("a/0/0", "refuted")]
    label_episode(workspace, "a/0/0", Label())
    assert sample.id in {one.id for one in trained_on(workspace)}
    assert review_queue(workspace) == []


def test_the_queue_has_undetermined_verdicts_then_doubtful_causes_rare_first_then_drawn_passes(workspace):
    (workspace.folder / "flywheel.yaml").write_text("judges: {audit_share: 1}")
    stored(workspace, "pass")
    for group, cause in (("rare", "ad"), ("common-1", None), ("common-2", None)):
        sure = stored(workspace, group, None if cause else {2: "done"}, cause=cause, on_finding="done")
        workspace.ledger.add(replace(sure, diagnosis=replace(sure.diagnosis, doubtful=True)))
    stored(workspace, "sure", {2: "done"})
    workspace.ledger.add(Assessment(stored(workspace, "open").episode, Verdict("undetermined", "state+path")))
    queued = [one.key.partition("/")[0] for one in review_queue(workspace)]
    assert queued == ["open", "rare", "common-2", "common-1", "pass", "sure"]
    label_episode(workspace, "rare/0/0", Label(reject=True))
    assert [one.key for one in review_queue(workspace, why="doubtful")] == ["common-2/0/0", "common-1/0/0"]
    with pytest.raises(InputError, match="pass or a fail"):
        label_episode(workspace, "open/0/0", Label())


def test_a_failure_is_listed_shown_and_corrected_from_the_command_line(workspace, flywheel):
    stored(workspace, "a", {2: "done"})
    assert "a/0/0  fail (stopped_early)" in flywheel("anomalies", "list")
    labelled = flywheel("anomalies", "label", "a/0/0", "--action", "tap Text", "--json")
    assert labelled["diagnosis"]["source"] == "person"
    shown = flywheel("anomalies", "show", "a/0/0")
    assert "First key error: step 2, stopped_early (person)" in shown
    assert "tap Text" in shown
    assert "Nowhere" in flywheel("anomalies", "label", "a/0/0", "--action", "tap Nowhere", status=2)


def test_accepting_a_doubtful_cause_gives_the_correction_that_the_doubt_held_back(workspace):
    sure = stored(workspace, "a", {2: "done"})
    workspace.ledger.add(replace(sure, diagnosis=replace(sure.diagnosis, doubtful=True), samples=()))
    [sample] = corrections(label_episode(workspace, "a/0/0", Label()))
    assert (sample.targets, sample.source) == (corrections(sure)[0].targets, "person")


def test_a_label_derives_samples_that_keep_clear_of_held_out_instructions(workspace, monkeypatch):
    given = []
    monkeypatch.setattr(
        "flywheel.labelling.rulings.from_failure", lambda *arguments: given.append(arguments[-1]) or []
    )
    stored(workspace, "a", {2: "done"})
    label_episode(workspace, "a/0/0", Label(action=Action("wait")))
    assert task_of("notes.create", "held_out").instruction in given[0]


def test_a_cause_that_depends_on_the_task_or_was_replaced_does_not_teach_the_detector(workspace):
    screen = stored(workspace, "a", {2: "done"}).episode.screens[2]
    for cause in ("TASK_CANT_FULFILLED", "LOGIN_REQUIRED", "stopped_early"):
        label_episode(workspace, "a/0/0", Label(cause=cause))
        assert bool(detector_of(workspace).find(screen)) == (cause == "LOGIN_REQUIRED")


def test_a_bare_rejection_is_no_check_of_the_judges(workspace):
    stored(workspace, "a")
    label_episode(workspace, "a/0/0", Label(reject=True))
    assert "people" not in {one.against for one in audit(workspace).agreements}
    assert label_episode(workspace, "a/0/0", Label(verdict="pass")).samples
    assert ("state", "people", 1) in {(a.judge, a.against, a.agreed) for a in audit(workspace).agreements}


def test_each_correction_by_a_person_is_drawn_among_thousands_as_samples_and_as_examples():
    def some(count, kind, source):
        return [
            Sample(f"{kind}/{source}/{n}", 0, (Target(Action("wait")),), kind, source) for n in range(count)
        ]

    peoples, shares = some(10, "correction", "person"), {"passed": 9, "correction": 1}
    pool = some(3000, "passed", "policy") + some(3000, "correction", "solution") + peoples * 4
    drawn = mix(pool, shares, 32, seed=1)
    assert len(drawn) == 32
    assert set(peoples) <= set(drawn)
    assert sum(sample in peoples for sample in mix(pool, shares, 8, seed=1)) == 4


def test_an_episode_that_a_person_fails_is_corrected_from_its_groups_passes(workspace):
    stored(workspace, "a", member=1)
    workspace.record(
        Assessment(play(task_of("notes.create"), {2: "done"}, group="a"), Verdict("undetermined", ""))
    )
    [sample] = corrections(label_episode(workspace, "a/0/0", Label(verdict="fail")))
    assert sample.source == "sibling"
