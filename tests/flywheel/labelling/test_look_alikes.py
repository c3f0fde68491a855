import pytest

from device_farm.actions import Action
from device_farm.sim.phone import VirtualPhone
from flywheel.api import Label, Workspace, get_episode, label_episode, review_queue, undo_label
from flywheel.labelling.audits import audit
from flywheel.labelling.labels import Labels
from flywheel.labelling.look_alikes import label_group, look_alikes
from tests.flywheel.failures import corrections, stored, with_an_ad


@pytest.fixture
def workspace():
    with Workspace() as opened:
        yield opened


def group_of(workspace, key="lead/0/0"):
    labels = Labels(workspace)
    lead = labels.standing(key)
    return lead.entry.number, {m.assessment.episode.key: m.entry.number for m in look_alikes(labels, lead)}


def decide(workspace, label, group=None):
    return label_group(Labels(workspace, "ana"), "lead/0/0", label, *(group or group_of(workspace)))


def test_a_slip_is_grouped_only_with_the_same_task_at_the_same_point(workspace):
    for group in ("lead", "twin"):
        stored(workspace, group, {2: "done"})
    stored(workspace, "other-task", {2: "done"}, instruction="Write a shopping list")
    stored(workspace, "later", {3: "done"})
    assert list(group_of(workspace)[1]) == ["twin/0/0"]
    assert decide(workspace, Label(verdict="pass")).members == []
    assert get_episode(workspace, "twin/0/0").verdict.outcome == "fail"


def test_a_touch_on_an_obstacle_is_found_again_on_other_phones_and_in_other_tasks(workspace):
    lead = with_an_ad(workspace, "lead")
    others = [
        with_an_ad(workspace, f"other-{n}", instruction="Write a list", phone=VirtualPhone(size=size))
        for n, size in enumerate([(720, 1280), (1080, 2400)])
    ]
    screen = lead.episode.screens[lead.diagnosis.step]
    proposed = corrections(lead)[0].targets[0]
    button = next(
        e for e in reversed(screen.elements) if e.clickable and e.name and screen.touch(e) != proposed
    )
    covered = decide(workspace, Label(action=screen.touch(button).action, reflection="About my note."))
    assert len(covered.members) == len(others)
    points = set()
    for other in others:
        [sample] = corrections(get_episode(workspace, other.episode.key))
        action = sample.targets[0].action
        assert other.episode.screens[sample.step].element_at(action.x, action.y).name == button.name
        assert (sample.source, sample.reflection != "About my note.") == ("person", True)
        points.add((action.x, action.y))
    assert len(points) > 1


@pytest.mark.parametrize(
    "label",
    [
        Label(action=Action("type", text="Milk")),
        Label(action=Action("done")),
        Label(cause="wrong_target"),
        Label(cause="TASK_CANT_FULFILLED"),
        Label(reject=True),
    ],
)
def test_what_depends_on_the_instruction_reaches_no_other_instruction(workspace, label):
    with_an_ad(workspace, "lead")
    with_an_ad(workspace, "twin")
    with_an_ad(workspace, "other", instruction="Write a list")
    covered = decide(workspace, label)
    assert (covered.members, list(covered.left)) == (["twin/0/0"], ["other/0/0"])
    assert [one.key for one in review_queue(workspace)] == ["other/0/0"]


def test_a_group_spares_anothers_label_counts_once_in_the_audit_and_is_undone_whole(workspace):
    before = {group: with_an_ad(workspace, group) for group in ("lead", "twin", "sooner", "later")}
    group = group_of(workspace)
    label_episode(workspace, "sooner/0/0", Label(reject=True), reviewer="bo")
    assert "bo has changed" in decide(workspace, Label(), group).left["sooner/0/0"]
    assert [a.agreed for a in audit(workspace).agreements if (a.judge, a.against) == ("state", "people")] == [
        1
    ]
    label_episode(workspace, "later/0/0", Label(reject=True), reviewer="bo")
    undo_label(workspace, "lead/0/0")
    assert [g for g, was in before.items() if get_episode(workspace, f"{g}/0/0") == was] == ["lead", "twin"]


def test_another_answer_to_a_permission_reaches_no_other_instruction(workspace):
    for group, instruction in (("lead", None), ("other", "Write a list")):
        stored(workspace, group, cause="PERMISSION_REQUEST", on_finding="done", instruction=instruction)
    assert list(decide(workspace, Label(action=Action("key", key="back"))).left) == ["other/0/0"]
