import json
import random
import re
import shutil
from itertools import islice
from types import SimpleNamespace

import pytest

from anomaly_taxonomy.chat import Completion
from anomaly_taxonomy.judges.panel import Panel
from anomaly_taxonomy.stand_ins import Advised
from device_farm.drivers.ios import IosPhone
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.errors import InputError, PolicyError
from device_farm.sim.ios.serve import serve_ios
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.checks import Check
from device_farm.tasks.files import load_templates
from device_farm.tasks.task import Move, Task
from flywheel.bench.admission import DoNothing
from flywheel.bench.harden.chain import joined
from flywheel.bench.harden.hardener import KINDS, Hardener
from flywheel.bench.harden.parts import with_part
from flywheel.bench.harden.words import places, withheld
from tests.kit import EXAMPLE_TASKS, builtin

HARDENER = Hardener(list(builtin().values()))
MINE = """
apps: {Settings: com.android.settings, Clock: com.android.deskclock, 菜谱: com.example.recipes}
pools: {dish: [茄子, 豆腐, 排骨, 土豆, 牛肉, 虾仁]}
setup: [am force-stop com.android.settings, input keyevent KEYCODE_HOME]
templates:
  - id: quiet
    instruction: Show me Do Not Disturb, turned on
    needs: [Settings]
    split: benchmark
    checks: [{screen: Do Not Disturb, checked: true}]
    solution: [open_app: Settings, tap: Sound, tap: Do Not Disturb]
  - id: timer
    instruction: Start a timer for {minutes} minutes
    needs: [Clock]
    split: benchmark
    params: {minutes: {range: [2, 9]}}
    probes: {state: content query --uri content://com.android.deskclock/timers}
    checks: [{probe: state, contains: "minutes={minutes},"}]
    may_change: {state: }
    solution: [open_app: Clock, tap: Timers, tap: Minutes, type: "{minutes}", tap: Start]
  - id: name
    instruction: 把手机改名为{dish}
    needs: [Settings]
    split: benchmark
    params: {dish: dish}
    probes: {state: settings get global device_name}
    checks: [{probe: state, equals: "{dish}"}]
    may_change: {state: }
    solution: [open_app: Settings, tap: About phone, tap: Device name, tap: Name, type: "{dish}", tap: Save]
  - id: dish
    instruction: 菜谱里唯一的一道菜叫什么？
    needs: [菜谱]
    split: benchmark
    params: {dish: dish}
    setup:
      - content delete --uri content://com.example.recipes/recipes
      - content insert --uri content://com.example.recipes/recipes --bind name:s:{dish}
    checks: [{answer: "{dish}"}]
    solution: [open_app: 菜谱, answer: "{dish}"]
"""


def load(tmp_path, text=MINE):
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    return {template.id: template for template in load_templates([tmp_path / "mine.yaml"])}


def fresh(name, seed=0):
    return next(HARDENER.supply.fresh(builtin()[name], random.Random(seed)))


def harder(task, *kinds, hardener=HARDENER):
    for kind in kinds:
        task = next(hardener.harder(task, random.Random(0), [kind]))
    return task


def verdict(task, moves=None, policy=None):
    """Of its solution, or of other moves."""
    played = task if moves is None else task.model_copy(update={"solution": tuple(moves)})
    return Panel().judge(run_episode(VirtualPhone(), Job("g", 0, played), policy or Advised()))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "proposed"])
def test_every_kind_gives_tasks_that_can_be_passed_and_not_by_doing_nothing(kind):
    rng, templates = random.Random(1), builtin().values()
    bases = (task for template in templates for task in islice(HARDENER.supply.fresh(template, rng), 1))
    made = list(islice((one for task in bases for one in islice(HARDENER.harder(task, rng, [kind]), 1)), 5))
    # The taxonomy does not know every wording that is kept from training.
    tasks = [task for task in made if not any(plan.unseen for plan in task.plans)]
    assert {(task.hardenings, task.split) for task in made} == {((kind,), "benchmark")}
    assert {verdict(task).outcome for task in tasks} == {"pass"}
    assert {verdict(task, policy=DoNothing()).outcome for task in tasks} == {"fail"}


@pytest.mark.parametrize(
    "kind", ["implicit", "ambiguous", "constraint", "wrong_page", "mid_path", "end_at_home"]
)
def test_the_example_file_can_be_hardened(kind):
    templates = load_templates([EXAMPLE_TASKS])
    hardener = Hardener(templates)
    task = harder(next(hardener.supply.fresh(templates[0], random.Random(0))), kind, hardener=hardener)
    assert verdict(task).outcome == "pass"


def test_tasks_without_a_shell_are_chained_and_started_off_the_path_on_an_iphone_too(tmp_path, spare_ports):
    both = EXAMPLE_TASKS.with_name("both.yaml")
    shutil.copy(both.with_suffix(".py"), tmp_path)
    name, quiet = load(tmp_path, both.read_text().replace("split: train", "split: benchmark")).values()
    hardener = Hardener([name, quiet])
    task = harder(quiet.task(0), "chain", "wrong_page", hardener=hardener)
    with serve_ios(1, spare_ports()) as [url]:
        episodes = [run_episode(p, Job("g", 0, task), Advised()) for p in (VirtualPhone(), IosPhone(url))]
    assert [(Panel().judge(episode).reason, episode.left_dirty) for episode in episodes] == [("", False)] * 2


def test_a_stored_task_climbs_to_a_long_chain_of_benchmark_instances():
    task = harder(fresh("music.add_to_playlist"), "wrong_page", "end_at_home", "distractors")
    for kind in ("chain", "carry", "chain", "chain", "ambiguous", "chain", "chain"):
        task = harder(Task.model_validate_json(task.model_dump_json()), kind)
    assert len(task.parts) == 7
    assert task.scenario == "media"
    assert 35 < task.length < task.budget < 3 * task.length
    assert verdict(task).outcome == "pass"
    for name in {source.partition("#")[0] for source in task.sources}:
        instances = builtin()[name].instances("benchmark", random.Random(0))
        allowed = {builtin()[name].task(index).instance for index in instances}
        assert {source for source in task.sources if source.startswith(f"{name}#")} <= allowed


def test_an_anomaly_is_drawn_anew_over_the_whole_of_a_chain():
    task = harder(fresh("clock.timer"), "anomaly")
    chains = [
        harder(chain, "chain") for chain in islice(HARDENER.harder(task, random.Random(0), ["chain"]), 8)
    ]
    assert {tuple(plan.cause for plan in chain.plans) for chain in chains} == {(task.plans[0].cause,)}
    assert max(int(re.search(r"after (\d+)", chain.plans[0].setup[0])[1]) for chain in chains) > task.length


def test_tasks_with_only_an_instruction_get_no_check_that_would_decide_alone(tmp_path):
    rows = [
        f"  - {{id: {w}, instruction: Order a {w}, needs: [a.{w}], split: benchmark}}\n"
        for w in ("cab", "pie")
    ]
    mine = load(tmp_path, "templates:\n" + "".join(rows))
    made = list(Hardener(list(mine.values())).harder(mine["cab"].task(0), random.Random(0)))
    assert [(task.hardenings, task.checks, task.solution) for task in made] == [(("chain",), (), ())]


def test_a_training_task_is_not_hardened():
    template = builtin()["notes.move"]
    task = template.task(next(template.instances("train", random.Random(0))))
    assert not list(HARDENER.harder(task, random.Random(0)))


def test_a_chain_fails_if_a_part_is_skipped_even_one_that_only_a_screen_shows(tmp_path):
    quiet, timer = (load(tmp_path)[name].task(0) for name in ("quiet", "timer"))
    task = joined(with_part([quiet], timer))
    assert verdict(task).outcome == "pass"
    for part in (quiet, timer):
        skipped = verdict(task, part.solution)
        assert (skipped.outcome, 0 < skipped.progress < 1) == ("fail", True)


def test_two_parts_in_one_app_back_out_between_them():
    task = joined(with_part([fresh("settings.device_name")], fresh("settings.notifications")))
    assert Move(leave_app="Settings") in task.solution
    assert verdict(task).outcome == "pass"


def test_probes_of_one_name_stay_apart(tmp_path):
    mine = load(tmp_path, MINE.replace("把手机改名为", "Rename this phone to "))
    task = joined(with_part([mine["timer"].task(0)], mine["name"].task(0)))
    assert len(task.probes) == 2
    assert verdict(task).outcome == "pass"


def test_a_chain_asks_of_its_phone_what_each_part_does():
    one = fresh("messages.send").model_copy(update={"accounts": ("a",), "phone_tags": ("sim",)})
    other = fresh("notes.delete").model_copy(update={"accounts": ("b",), "risk": "high"})
    task = joined([one, other])
    assert (task.accounts, task.phone_tags, task.allow) == (("a", "b"), ("sim",), ("send", "delete"))
    assert (task.risk, task.needs) == ("high", one.needs + other.needs)
    assert joined([one, other.model_copy(update={"models": ("Pixel 8",)})]) is None


def test_parts_that_could_spoil_each_other_unseen_are_not_chained():
    count = fresh("notes.read").model_copy(update={"instruction": "How many notes have I?"})
    assert with_part([count], fresh("notes.create", 5)) is None
    assert with_part([fresh("shop.price")], fresh("contacts.city")) is None  # An episode has one answer.
    assert with_part([fresh("shop.price")], fresh("clock.timer").model_copy(update={"checks": ()})) is None


@pytest.mark.parametrize("name", ["shop.price", "clock.timer"])
def test_a_carried_value_is_needed_and_never_stated(name):
    task = harder(fresh(name), "carry")
    [value] = withheld(task.parts[1])
    assert not places(value, task.instruction)
    assert task.instruction.count("[A]") == 2
    assert verdict(task).outcome == "pass"
    guessed = [Move(type=m.type.replace(value, "9")) if m.type else m for m in task.solution]
    assert verdict(task, guessed).outcome == "fail"


def test_chinese_tasks_are_hardened_in_chinese(tmp_path):
    mine = load(tmp_path)
    task = harder(mine["name"].task(2), "carry", "end_at_home", hardener=Hardener(list(mine.values())))
    assert task.instruction.splitlines() == [
        "请完成以下各项。",
        "（1）先查出下面问题的答案，记作【A】：菜谱里唯一的一道菜叫什么？",
        "（2）把手机改名为【A】",
        "最后回到桌面。",
    ]
    assert verdict(task).outcome == "pass"


@pytest.mark.parametrize(
    ("name", "kind"),
    [("music.play", "constraint"), ("music.play", "end_at_home"), ("music.play", "ambiguous")],
)
def test_the_old_solution_no_longer_passes(name, kind):
    assert verdict(harder(fresh(name), kind), fresh(name).solution).outcome == "fail"


def test_a_constraint_on_the_way_is_enforced_after_its_screen_is_gone():
    task = harder(fresh("notes.move"), "constraint")
    searched = [task.solution[0], Move(tap="Search"), Move(type=task.params["noun"]), *task.solution[1:]]
    assert verdict(task, searched).veto


def test_look_alikes_are_there_and_none_is_the_target():
    base = fresh("contacts.city")
    task = harder(base, "distractors", "distractors")
    rows = run_episode(VirtualPhone(), Job("g", 0, task), DoNothing()).state_before["contacts"]
    assert len(rows.splitlines()) == 7
    assert rows.count("{first} {last},".format(**base.params)) == 1


def test_a_start_in_mid_path_holds_the_wrong_text():
    task = harder(fresh("notes.create"), "mid_path")
    first = run_episode(VirtualPhone(), Job("g", 0, task), DoNothing()).steps[0].screen
    [typed] = [element.text for element in first.elements if element.editable and element.focused]
    assert typed == task.setup[-1].type
    assert typed not in task.instruction


def test_no_setup_replays_the_steps_of_a_risky_task():
    assert not list(HARDENER.harder(fresh("messages.send"), random.Random(0), ["mid_path"]))


@pytest.mark.parametrize(
    ("harder_", "cause"),
    [
        ("{implicit: 'Wait {minuets}'}", "did you mean 'minutes'"),
        ("{constraints: {say: Be quick.}}", "needs a check or a veto"),
        ("{constraints: {say: Hush., vetoes: {probe: stat, contains: x}}}", "did you mean 'state'"),
    ],
)
def test_a_mistake_under_harder_is_named_on_loading(tmp_path, harder_, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, MINE.replace("  - id: timer\n", f"  - id: timer\n    harder: {harder_}\n"))


class Model:
    """Proposes these wordings, and finds a difference only in one that says `also`."""

    def __init__(self, *wordings):
        self.wordings = wordings

    def complete(self, messages, **_):
        differences = ["it asks for more"] * ("also" in messages[-1]["content"])
        said = {"requests": self.wordings, "differences": differences, "same": True, "number": 3}
        return Completion(json.dumps(said | {"setup": "reboot"}), whole=True)


def proposals(task, *wordings):
    hardener = Hardener(list(builtin().values()), Model(*wordings))
    return list(hardener.harder(task, random.Random(0), ["proposed"]))


def test_a_model_gives_only_words_and_only_those_that_keep_the_meaning():
    task = fresh("contacts.city")
    who = "{first} {last}".format(**task.params)
    good = f"Where should I post a card to {who}?"
    [proposed] = proposals(
        task,
        "Where does she live?",
        f"Is {who} in {task.extras['city']}?",
        f"Find {who}, also ring them",
        good,
    )
    assert proposed.instruction == good
    assert proposed.parts[0].model_copy(update={"instruction": task.instruction, "hardenings": ()}) == task


def test_a_proposal_that_is_a_training_instruction_is_dropped():
    create = builtin()["music.new_playlist"]
    tasks = HARDENER.supply.fresh(builtin()["music.play"], random.Random(0))
    task = next(task for task in tasks if create.split(create.index_of(task.params)) == "train")
    assert not proposals(task, "Create a playlist named {adjective} {noun}".format(**task.params))


def test_a_model_chooses_among_the_errands_that_fit():
    task, templates = fresh("clock.timer"), list(builtin().values())
    offered = list(islice(HARDENER.harder(task, random.Random(0), ["chain"]), 3))
    assert harder(task, "chain", hardener=Hardener(templates, Model())) == offered[2]


def test_hardening_goes_on_without_a_model_that_is_down(caplog):
    def complete(*_, **__):
        raise PolicyError("no reply")

    hardener = Hardener(list(builtin().values()), SimpleNamespace(complete=complete))
    kinds = [task.hardenings for task in islice(hardener.harder(fresh("clock.timer"), random.Random(0)), 13)]
    assert ("chain",) in kinds
    assert caplog.text.count("no reply") == 1


def test_a_chains_parts_may_be_done_in_any_order(tmp_path):
    quiet, timer = (load(tmp_path)[name].task(0) for name in ("quiet", "timer"))
    timer = timer.model_copy(update={"milestones": (Check(screen="Timers"), Check(screen="Minutes"))})
    task = joined(with_part([quiet], timer))
    assert verdict(task, [*timer.solution, *quiet.solution]).outcome == "pass"
    assert "milestone 1 was not" in verdict(task, timer.solution).opinions[1].reason


def test_what_a_part_allows_is_not_allowed_in_another_parts_app():
    deleting, timer = fresh("notes.delete"), fresh("clock.timer")
    careful, bold = (
        deleting.model_copy(update={"allow": ()}),
        timer.model_copy(update={"allow": ("delete",)}),
    )
    assert verdict(joined([timer, deleting])).outcome == "pass"
    assert "would delete" in verdict(joined([bold, careful])).veto
    started = harder(deleting, "another_app")
    assert [started.allowed_in(app) for app in started.needs] == [("delete",), ()]


def test_parts_that_the_guard_cannot_tell_apart_are_chained_only_if_they_allow_the_same():
    deleting, creating, timer = fresh("notes.delete"), fresh("notes.create", 5), fresh("clock.timer")
    assert with_part([creating], deleting) is None
    assert with_part([creating.model_copy(update={"allow": deleting.allow})], deleting)
    assert with_part([timer], deleting)
    assert with_part([timer], deleting.model_copy(update={"roams": True})) is None
