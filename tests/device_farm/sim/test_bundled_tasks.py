import random
from itertools import islice
from pathlib import Path

import pytest

import device_farm.sim
from anomaly_taxonomy.judges.state import judge
from device_farm.actions import Action
from device_farm.episodes.chores import Chores
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job, Reply
from device_farm.episodes.solution import SolutionPolicy
from device_farm.sim.catalogue import tables
from device_farm.sim.phone import VirtualPhone, diff
from device_farm.sim.state import NAMESPACES
from device_farm.tasks.files import load_templates

TEMPLATES = load_templates(["builtin"])
CHINESE = load_templates([Path(device_farm.sim.__file__).with_name("tasks") / "chinese"])
each_template = pytest.mark.parametrize("template", TEMPLATES + CHINESE, ids=lambda template: template.id)


class Idle:
    def act(self, prefixes):
        return [Reply("idle", "done", Action("done")) for _ in prefixes]


@each_template
def test_the_solution_passes_and_doing_nothing_fails(template):
    phone = VirtualPhone()
    for index in islice(template.instances(None, random.Random(0)), 5):
        job = Job("group", 0, template.task(index))
        verdict = judge(run_episode(phone, job, SolutionPolicy(job.task)))
        assert verdict.outcome == "pass", (job.task.instruction, verdict.reason)
        assert judge(run_episode(phone, job, Idle())).outcome == "fail"


@each_template
def test_setup_undoes_an_episode(template):
    task, fresh, used = template.task(0), VirtualPhone(), VirtualPhone()
    run_episode(used, Job("group", 0, task), SolutionPolicy(task))
    used.shell("am broadcast -a com.example.virtualphone.INTERRUPT --es cause ad --es variant game")
    for phone in (fresh, used):
        Chores(phone, phone.info(), task).set_up(task.setup)
    assert diff(fresh.snapshot(), used.snapshot()) == {}


def test_the_probes_cover_all_user_data():
    commands = CHINESE[0].task(0).probes.values()
    reachable = {uri for uri in tables() if "transit" not in uri}  # No bundled task can open that app.
    assert {*reachable, *NAMESPACES} <= {command.split()[-1] for command in commands}


def test_the_chinese_app_is_on_the_launcher_for_its_own_tasks_alone():
    phone = VirtualPhone()
    for template, shown in ((CHINESE[0], True), (TEMPLATES[0], False)):
        task = template.task(0)
        launcher = run_episode(phone, Job("group", 0, task), SolutionPolicy(task)).steps[0].screen
        assert (launcher.named("菜谱") is not None) is shown


def test_chinese_is_drawn_in_glyphs_and_not_in_boxes():
    phone, frames = VirtualPhone(size=(360, 800)), set()
    for name in ("红烧茄子", "清蒸豆腐"):
        phone.shell(f"content update --uri content://com.example.recipes/recipes --bind name:s:{name}")
        phone.act(Action("open_app", app="com.example.recipes"))
        frames.add(phone.screenshot())
    assert len(frames) == 2


def test_the_suite_is_as_large_as_the_docs_say():
    demo = [template for template in TEMPLATES if "advanced" not in template.spec.tags]
    assert len(demo) == 24 and min(template.size for template in demo) >= 100
    assert len(TEMPLATES) == 67 and sum(template.size for template in TEMPLATES) == 39_186
    assert len({template.spec.scenario for template in TEMPLATES}) == 8
