"""The tasks that are written from a map, and the map as their corrector."""

import functools
from pathlib import Path

import pytest

from anomaly_taxonomy.assess import Assessors, assess
from anomaly_taxonomy.derive.settings import TakeoverSettings
from anomaly_taxonomy.derive.takeover import Takeover
from anomaly_taxonomy.detect.detector import BUNDLED
from anomaly_taxonomy.judges.state import judge
from anomaly_taxonomy.review import review_episode
from device_farm.actions import Action
from device_farm.episodes.chores import Chores
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job, Reply
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import InputError
from device_farm.sim.catalogue import LAUNCHER, apps
from device_farm.sim.ios.serve import serve_ios
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.answers import gives
from device_farm.tasks.files import load_templates
from flywheel.bench.admission import DoNothing
from flywheel.bench.harden.chain import joined
from flywheel.collecting.suites import Suites
from flywheel.maps.crawl.run import crawl
from flywheel.maps.files import find_map, map_path, read_map, write_map
from flywheel.maps.records import AppMap
from flywheel.maps.tasks.apps import with_app_tasks
from flywheel.maps.tasks.corrector import MapCorrector
from flywheel.maps.tasks.files import write_tasks
from flywheel.running.dry_run import dry_run
from flywheel.running.fingerprint import fingerprint
from flywheel.workspace import Workspace

SETTINGS, TRANSIT = "com.android.settings", "com.example.transit"
FROM_THE_LAUNCHER = {"start": {"app": "", "first": "", "then": ""}}


@functools.cache
def mapped(package):
    return crawl([VirtualPhone()], apps()[package].name, package)


@pytest.fixture(scope="module")
def templates_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    return functools.cache(lambda package: written(mapped(package), folder / f"{package}.yaml"))


def written(app_map, path):
    return {template.id: template for template in load_templates([write_tasks(app_map, path).file])}


def instance(template, **params):
    if turn := params.get("turn"):
        params["turn"] = next(way for way in template.params["turn"] if way["to"] == turn)
    task = template.task(template.index_of(params), given=FROM_THE_LAUNCHER)
    return task.model_copy(update={"split": "train"})


@pytest.fixture
def badge(templates_of):
    return instance(
        templates_of(SETTINGS)["settings.notifications.any.switch"], row="Clock", name="Badge", turn="on"
    )


class Scripted:
    """Taps these names or takes these actions, and then says done."""

    def __init__(self, *steps):
        self._steps = list(steps)

    def act(self, prefixes):
        step, screen = self._steps.pop(0) if self._steps else Action("done"), prefixes[0].screen
        return [
            Reply("learner", "", screen.touch(screen.named(step)).action if isinstance(step, str) else step)
        ]


def opening(app):
    return Action("open_app", app=app)


BACK = Action("key", key="back")


def play(task, policy, phone=None):
    return run_episode(phone or VirtualPhone(), Job("group", 0, task), policy)


def data(phone):
    return {part: phone.snapshot()[part] for part in ("tables", "settings")}


@pytest.mark.parametrize("package", [package for package in apps() if package != LAUNCHER])
def test_every_apps_tasks_are_sound_and_leave_its_data_as_it_was(package, templates_of):
    phone = VirtualPhone()
    for seed, template in enumerate(templates_of(package).values()):
        task = template.task(template.size - 1, seed)
        assert judge(play(task, SolutionPolicy(task), phone)).outcome == "pass", task.instruction
        assert judge(play(task, DoNothing(), phone)).outcome == "fail", task.instruction
        assert data(phone) == data(VirtualPhone())


def test_tasks_check_passes_on_an_iphone(flywheel, spare_ports):
    with serve_ios(1, spare_ports(1)) as [address]:
        flywheel("devices", "add", address, "--app", "com.example.recipes")
        checks = flywheel("tasks", "check", "apps=Recipes", "--instances", 1, "--json")
    assert len(checks) >= 3 and not any(check["problem"] for check in checks)


def test_a_chinese_app_gets_chinese_instructions(templates_of):
    wordings = templates_of("com.example.recipes")["菜谱.any.switch"].spec.instruction
    assert all("「{name}」" in wording for wording in wordings)


def test_no_task_touches_what_the_guard_forbids(templates_of):
    tasks = [
        t.task(at) for app in (SETTINGS, TRANSIT) for t in templates_of(app).values() for at in range(t.size)
    ]
    taps = {move.tap for task in tasks for move in task.solution}
    assert {"Roaming", "Badge", "Storage"} <= taps
    assert not taps & {"Wi-Fi", "Mobile data", "Airplane mode", "Forget", "Buy now", "Sign out"}


def test_the_same_switch_under_another_row_is_neither_flipped_nor_counted(badge):
    phone = VirtualPhone()
    phone.shell("content update --uri content://com.android.settings/notifications --bind badge:i:1")
    there = [opening("Settings"), "Notifications", "Calendar"]
    assert judge(play(badge, Scripted(*there), phone)).outcome == "fail"
    before = data(phone)
    assert "switch" in judge(play(badge, Scripted(*there, "Badge"), phone)).veto
    assert data(phone) == before


def test_a_switch_counts_as_it_was_last_seen(badge):
    there = [opening("Settings"), "Notifications", "Clock", "Badge"]
    assert judge(play(badge, Scripted(*there, BACK, BACK))).outcome == "pass"
    assert judge(play(badge, Scripted(*there, "Badge", BACK))).outcome == "fail"


def test_a_row_is_not_its_page(templates_of):
    task = instance(templates_of(SETTINGS)["settings.sound.reach"])
    assert judge(play(task, Scripted(opening("Settings")))).outcome == "fail"
    assert judge(play(task, Scripted(opening("Settings"), "Notifications", "Clock"))).outcome == "fail"


def test_the_teardown_puts_back_what_the_user_chose_after_the_crawl_even_after_a_kill(badge):
    phone, notes = VirtualPhone(), []
    phone.shell("content update --uri content://com.android.settings/notifications --bind badge:i:1")
    before = data(phone)
    Chores(phone, phone.info(), badge, remember=notes.append).set_up(badge.setup)
    assert data(phone) != before
    Chores(phone, phone.info(), badge, notes[-1]).tear_down()
    assert data(phone) == before


def test_an_answer_is_compared_with_the_screen_and_not_with_the_map(templates_of):
    task, phone = (
        instance(templates_of(SETTINGS)["settings.about_phone.read"], name="Device name"),
        VirtualPhone(),
    )
    phone.shell("settings put global device_name 'Fox 12'")
    there = [opening("Settings"), "About phone"]
    outcomes = {"Virtual Phone": "fail", "It is fox 12.": "pass", "Fox 123": "fail", "Fox 12, or 14": "fail"}
    for answer, outcome in outcomes.items():
        assert judge(play(task, Scripted(*there, Action("answer", text=answer)), phone)).outcome == outcome
    assert judge(play(task, Scripted(Action("answer", text="Fox 12")), phone)).outcome == "fail"


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        ("On", "On the Display page, Dark theme is on.", "On the Display page, Dark theme is off."),
        ("On", "On", "It is not on"),
        ("Dark", "Dark theme: Dark", "Dark theme: Light"),
        ("Display default", "It shows Display default", "Display"),
        ("开启", "已开启", "未开启"),
    ],
)
def test_an_answer_that_repeats_the_question_or_denies_the_value_fails(value, right, wrong):
    assert gives(right, value, "Dark theme", "Display")
    assert not gives(wrong, value, "Dark theme", "Display")


@pytest.mark.parametrize("label", ["{name}", "a {{b}} ${c}", 'It\'s "so" ]|//*[', "null", "007: #x", "{0} {"])
def test_a_label_stays_text(label, tmp_path):
    screens = [
        {"id": "a", "title": "Home", "elements": [{"label": label, "leads_to": "b"}]},
        {"id": "b", "title": label, "back": "a", "elements": [{"label": f"{label}!", "kind": "switch"}]},
    ]
    *_, template = written(AppMap(app="{app}", package="a.b", screens=screens), tmp_path / "t.yaml").values()
    task = template.task(0)
    assert [move.tap for move in task.solution[-2:]] == [label, f"{label}!"]
    assert (task.checks[0].screen, task.checks[0].under, task.needs) == (f"{label}!", label, ("a.b",))
    assert f"{label}!" in task.instruction and "{app}" in task.instruction


def test_a_phonecli_map_gives_the_pages_that_its_labels_tell_apart(tmp_path):
    (path := tmp_path / "theirs.yaml").write_text(
        "{app: Settings, package: com.android.settings, screen_w: 1080, screens: [\n"
        " {id: s0, elements: [{text: Sound, leads_to: s1}, {text: Battery, leads_to: s2}]},\n"
        " {id: s1, elements: [{text: Do Not Disturb}, {text: Touch sounds}]}, {id: s2, elements: []}]}"
    )
    [template] = written(read_map(path), tmp_path / "tasks.yaml").values()
    task = template.task(0)
    assert judge(play(task, SolutionPolicy(task))).outcome == "pass"
    assert judge(play(task, Scripted(opening("Settings"), "Battery"))).outcome == "fail"


def test_an_edited_file_is_replaced_only_when_asked(flywheel):
    flywheel("map", "crawl", "Clock")
    [first] = flywheel("map", "tasks", "clock", "--json")
    assert flywheel("map", "tasks", "Clock", "--json") == [first]
    with Path(first["file"]).open("a") as file:
        file.write("# mine\n")
    assert "has been edited" in flywheel("map", "tasks", "Clock", status=2)
    flywheel("map", "tasks", "Clock", "--force")
    flywheel("map", "tasks", "Clock")


def guide(task):
    return MapCorrector(task, [mapped(SETTINGS)], BUNDLED)


def test_the_map_knows_the_way_back_from_anywhere(badge):
    episode = play(badge, Scripted(opening("Settings"), "Display", "Font size", BACK, "Screen timeout"))
    assert all(moment.right is None for moment in review_episode(episode)[2:])
    done = assess(episode, Assessors(guide=guide))
    assert (done.diagnosis.step, done.diagnosis.cause) == (1, "wrong_target")
    taught = [(s.kind, s.step, s.targets[0].action) for s in done.samples if s.source == "map"]
    assert taught == [("recovery", at, BACK) for at in (2, 4, 5)]


def test_the_map_takes_over_and_finishes_the_task(badge):
    learner = Scripted(opening("Settings"), "Notifications", "Calendar", *[Action("wait")] * 9)
    episode = play(badge, Takeover(learner, TakeoverSettings(after=2), guide=guide))
    assert judge(episode).outcome == "pass"
    assert episode.steps[4].reply.actor == "takeover:map"


def test_it_helps_a_hand_written_task_only_until_something_may_have_changed(tmp_path):
    (path := tmp_path / "mine.yaml").write_text(
        "apps: {Settings: com.android.settings}\n"
        "templates: [{id: a, instruction: Rename it, max_steps: 9, checks: {screen: Fox}, solution: [\n"
        "  open_app: Settings, tap: About phone, tap: Device name, tap: Name, type: Fox, tap: Save]}]"
    )
    task = load_templates([path])[0].task(0)
    episode = play(task, Scripted(opening("Settings"), "Sound", "Touch sounds", Action("wait")))
    sources = [moment.source for moment in review_episode(episode, guide=guide)]
    assert sources == ["solution", "solution", "map", "", ""]


def test_apps_stand_for_their_tasks_and_a_repair_makes_no_other_run():
    with Workspace() as workspace:
        given = workspace.config("smoke", ["apps=[Transit]"])

        def mark():
            config = with_app_tasks(workspace, given)
            assert all(template.id.startswith("transit.") for template in Suites(config).templates)
            return fingerprint(workspace, config, Suites(config))

        first, app_map = mark(), find_map(workspace, "Transit")
        repaired = app_map.model_copy(update={"screens": app_map.screens[:9]})
        write_map(map_path(workspace, TRANSIT, "android"), repaired)
        assert mark() == first
        both = with_app_tasks(workspace, workspace.config(None, ["apps=Transit", "tasks.files=builtin"]))
        assert len(both.tasks.files) == 2
        with pytest.raises(InputError, match="Transit"):
            with_app_tasks(workspace, workspace.config(None, ["apps=Transitt"]))


def test_a_dry_run_and_a_list_crawl_nothing(flywheel, ray_instance):
    assert "no map yet" in flywheel("tasks", "list", "apps=[Transit]", status=2)
    with Workspace() as workspace:
        assert dry_run(workspace, workspace.config("smoke", ["apps=Transit"])).ok
        assert not (workspace.folder / "maps").exists()


def test_two_of_them_can_be_joined_into_a_harder_task(templates_of, badge):
    inside = {"start": {"app": "Settings", "first": "Display", "then": ""}}
    other = templates_of(SETTINGS)["settings.sound.switch"].task(0, given=inside)
    task, phone = joined([badge, other]), VirtualPhone()
    assert judge(play(task, SolutionPolicy(task), phone)).outcome == "pass"
    assert data(phone) == data(VirtualPhone())
