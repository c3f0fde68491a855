"""The hardenings of a whole task, chain or not: where it starts, where it ends, and what gets in its way."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from anomaly_taxonomy.taxonomy import causes
from device_farm.tasks.checks import Check
from device_farm.tasks.draw import provocations_for, with_plan
from device_farm.tasks.schema import Provocation
from device_farm.tasks.task import Chore, Move, Plan, Task, chores_on
from flywheel.bench.harden.chain import common_phones, merged_teardown, steps_back
from flywheel.bench.harden.parts import apps_of, parts_of
from flywheel.bench.harden.single import ending_with
from flywheel.bench.harden.supply import Supply, shuffled
from flywheel.bench.harden.words import followed_by, words_for

_MOST_PLANS = 4


def ending_at_home(task: Task, supply: Supply, rng: random.Random) -> Iterator[Task]:
    """The guard keeps the agent out of other apps, so it is enough that none of its own is in front."""
    if not task.has_goal_checks or not task.needs or task.roams or task.hand_off:
        return
    checks = (*task.checks, *task.vetoes)
    if not any(check.phoneshell or (check.reads_the_screen and not check.ever) for check in checks):
        yield task.model_copy(
            update={
                "instruction": followed_by(task.instruction, words_for(task.instruction).home),
                "checks": (*task.checks, *(Check(app=app, negate=True) for app in apps_of(task))),
                "solution": task.solution and ending_with(task, (Move(key="home"),)),
                "max_steps": task.max_steps + 1,
            }
        )


def in_another_app(task: Task, supply: Supply, rng: random.Random) -> Iterator[Task]:
    """It joins the task's `needs`, so that only phones that have it take the task."""
    if not task.needs or (task.solution and not task.solution[0].open_app):
        return
    others = {
        app: None
        for example in supply.examples.values()
        if not example.accounts and common_phones([task, example])
        for app in example.needs
        if app not in apps_of(task) and app in map(task.package, task.apps)
    }
    for app in shuffled(list(others), rng):
        started = _starting(task, [Move(open_app=app)], ())
        yield started.model_copy(update={"needs": (*task.needs, app), "max_steps": task.max_steps + 1})


def on_a_wrong_page(task: Task, supply: Supply, rng: random.Random) -> Iterator[Task]:
    """The first page on another template's way through the same app, whose teardown therefore runs too."""
    if not task.solution or not (own := task.solution[0]).open_app:
        return
    seen = {next((move.tap for move in task.solution if move.tap), None)}
    for template in shuffled(list(supply.examples), rng):
        other = supply.examples[template]
        way = _way_in(other)
        if len(way) < 3 or way[1].tap in seen or way[1] != template.spec.solution[1]:
            continue
        if other.package(str(way[0].open_app)) != task.package(own.open_app):
            continue
        # Its Python would get this task's values.
        undoing = (*chores_on("android", other.teardown), *chores_on("ios", other.teardown))
        calls = any(not isinstance(entry, str) and entry.call for entry in undoing)
        if not calls and common_phones([task, other]):
            seen.add(way[1].tap)
            teardown = merged_teardown([task.teardown, other.teardown])
            yield _backing_out(task, [own, way[1]]).model_copy(update={"teardown": teardown})


def in_mid_path(task: Task, supply: Supply, rng: random.Random) -> Iterator[Task]:
    """Someone got as far as the first field, and typed another instance's text into it."""
    first = parts_of(task)[0]
    template, way = supply.template_of(first), _way_in(first)
    moves = [move for move in first.solution if move.ask_user is None]
    at = len(way) + any(move.key == "clear" for move in moves[len(way) :][:1])
    if template is None or first.hand_off or not way or not any(move.type for move in moves[at:][:1]):
        return
    for other in islice(supply.fresh(template, rng), 5):
        if (wrong := next((move for move in other.solution if move.type), moves[at])) != moves[at]:
            yield _backing_out(task, [*moves[:at], wrong])
            return


def provoked(task: Task, supply: Supply, rng: random.Random, family: str) -> Iterator[Task]:
    """With one more obstacle, or its one anomaly; half the time in a wording that training never shows."""
    planned = [plan.cause for plan in task.plans]
    if len(planned) >= _MOST_PLANS:
        return
    if family == "anomaly" and any(causes()[cause].family == family for cause in planned):
        return
    part, unseen = rng.choice(parts_of(task)), rng.random() < 0.5
    if template := supply.template_of(part):
        for provocation in shuffled(template.provocations, rng):
            if causes()[provocation.cause].family != family or provocation.cause in (*planned, task.hand_off):
                continue
            if _fits(provocation, part):
                kept_back = unseen and provocation in provocations_for(template, unseen=True)
                yield with_plan(task, provocation, rng, unseen=kept_back)


def replanned(task: Task, plans: Sequence[Plan], supply: Supply, rng: random.Random) -> Task:
    """At moments drawn anew. A wall left in the first part would spare the agent all the others."""
    known = {
        (provocation.cause, provocation.hand_off, provocation.reply): provocation
        for part in task.parts
        if (template := supply.template_of(part))
        for provocation in template.provocations
        if _fits(provocation, part)
    }
    for plan in plans:
        if provocation := known.get((plan.cause, plan.hand_off, plan.reply)):
            task = with_plan(task, provocation, rng, unseen=plan.unseen and bool(provocation.unseen_variants))
        else:
            task = task.model_copy(update={"plans": (*task.plans, plan)})
    return task


def _fits(provocation: Provocation, part: Task) -> bool:
    """Not if a probe of its had to be renamed."""
    probes = {check.probe for check in (provocation.met, *provocation.checks) if check.probe}
    return probes <= part.probes.keys()


def _way_in(task: Task) -> list[Move]:
    """The app that its solution opens, and the taps that follow.

    The guard does not watch over a setup, so there is none for a task that may do something risky.
    """
    moves = [move for move in task.solution if move.ask_user is None]
    taps = list(takewhile(lambda move: move.tap, moves[1:]))
    return [moves[0], *taps] if taps and moves[0].open_app and not task.allow else []


def _backing_out(task: Task, way: list[Move]) -> Task:
    started = _starting(task, way, (Move(leave_app=way[0].open_app),))
    return started.model_copy(update={"max_steps": task.max_steps + steps_back(way)})


def _starting(task: Task, way: list[Move], first: tuple[Move, ...]) -> Task:
    there = Check(app=task.package(str(way[0].open_app)))
    return task.model_copy(
        update={
            "setup": (*task.setup, *(Chore.model_validate(dict([move.parts])) for move in way)),
            "start": (*(check for check in task.start if not check.reads_the_screen), there),
            "solution": task.solution and first + task.solution,
        }
    )
