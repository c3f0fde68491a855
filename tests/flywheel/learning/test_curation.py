from collections import Counter
from dataclasses import replace
from itertools import islice

from anomaly_taxonomy.assess import Assessors, assess
from anomaly_taxonomy.curation import balanced
from anomaly_taxonomy.records import Sample
from flywheel.api import Workspace
from flywheel.collecting.coverage import Aim, aim, coverage
from flywheel.collecting.suites import Suites
from flywheel.config import CorrectionSettings, load_config
from flywheel.learning.samples import Samples
from tests.kit import play, task_of
from training.dialects.elements import ElementsDialect

ONLY_CORRECTIONS = Assessors(kinds=("correction",))
VIRTUAL = "virtual android"


def failure(group, cause="ad", template="notes.create", **changes):
    episode = play(task_of(template, cause=cause), on_finding="done", group=group)
    return assess(replace(episode, **changes), ONLY_CORRECTIONS)


def test_the_same_lesson_counts_once_on_each_kind_of_device():
    with Workspace() as workspace:
        for one in (
            failure("a"),
            failure("b"),
            failure("c", template="notes.move"),
            failure("d", simulated=False),
        ):
            workspace.record(one)
        assert coverage(workspace) == {"physical android": {"ad": 1}, VIRTUAL: {"ad": 2}}
        kept = Samples(workspace, ElementsDialect(), None).all()
        assert [sample.episode for sample in kept] == ["a/0/0", "c/0/0", "d/0/0"]


def test_of_duplicates_a_correction_is_kept_before_a_passed_step():
    task = task_of("notes.create")
    with Workspace() as workspace:
        workspace.record(assess(play(task, group="a")))
        workspace.record(assess(play(task, {2: "done"}, group="b"), ONLY_CORRECTIONS))
        kept = Samples(workspace, ElementsDialect(), None).all()
    assert [sample.kind for sample in kept if sample.step == 2] == ["correction"]


def test_causes_are_drawn_in_their_quotas_proportions_with_a_bound_on_repeats():
    sizes = {"ad": 12, "loading": 4, "app_crash": 1, "update_prompt": 12, "rating_prompt": 5, None: 3}
    samples = [
        Sample("e", n, (), "correction", "", cause) for cause, size in sizes.items() for n in range(size)
    ]
    quota = CorrectionSettings(quotas={"update_prompt": 200, "rating_prompt": 0}).quota_of
    drawn = Counter(sample.cause for sample in balanced(samples, quota))
    assert drawn == {"ad": 12, "loading": 12, "app_crash": 4, "update_prompt": 24, None: 3}


def test_collection_aims_at_what_is_short_on_its_own_phones_or_still_failing():
    settings = CorrectionSettings(quota=1)
    with Workspace() as workspace:
        for one in (
            failure("run/1/a"),
            failure("run/1/b", "rating_prompt"),
            failure("run/2/a", "rating_prompt"),
        ):
            workspace.record(one)
        for group, cause in (("run/2/b", "ad"), ("run/2/c", "rating_prompt")):
            workspace.record(assess(play(task_of("notes.create", cause=cause), group=group)))
        weights = aim(workspace, settings, [VIRTUAL], ["run"], ["run/2"]).causes
        assert (weights["ad"], weights["rating_prompt"], weights["LOGIN_REQUIRED"]) == (1, 2.5, 4)
        assert aim(workspace, settings, ["physical ios"], ["run"]).causes["ad"] == 4


def test_a_template_that_meets_a_wanted_cause_unprovoked_is_drawn_more():
    planned = task_of("notes.move", cause="ad")
    unprovoked = planned.model_copy(update={"plans": (), "setup": planned.setup + planned.plans[0].setup})
    with Workspace() as workspace:
        workspace.record(assess(play(unprovoked, on_finding="done", group="run/a"), ONLY_CORRECTIONS))
        workspace.record(failure("run/b"))
        found = aim(workspace, CorrectionSettings(), [VIRTUAL], ["run"])
    assert found.templates == {"notes.move": 4, "notes.create": 1}


def test_an_aim_changes_what_is_drawn_and_a_rounds_instances_are_never_drawn():
    config = load_config("demo")

    def drawn(aimed, reserved=()):
        return list(islice(Suites(config, reserved).training("", aimed), 200))

    plain, aimed = drawn(None), drawn(Aim({"ad": 4}, {"notes.move": 4}))
    for count in (lambda t: t.template == "notes.move", lambda t: any(p.cause == "ad" for p in t.plans)):
        assert sum(map(count, aimed)) > 2.5 * sum(map(count, plain))
    assert plain[0].instance not in {task.instance for task in drawn(None, {plain[0].instance})}
