import random
from dataclasses import dataclass, field, replace

import pytest

from anomaly_taxonomy.assess import assess
from anomaly_taxonomy.stand_ins import Advised
from device_farm.episodes.fit import misfit
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import InputError
from device_farm.fleet.work import retry_of
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.files import load_templates
from flywheel.bench.admission import SOLVER_TRIES, DoNothing, admit
from flywheel.bench.harden.chain import joined
from flywheel.collecting.collect import Collector
from flywheel.progress import silent
from flywheel.workspace import Workspace
from tests.flywheel.bench.farmless import LosesTaps
from tests.flywheel.bench.test_harden import fresh, harder, proposals
from tests.kit import EXAMPLE_TASKS, FaultyPhone, builtin, task_of
from training.stopping import Stopped

TASK = fresh("clock.timer")


@dataclass
class OnePhone:
    """A farm without Ray."""

    phone: VirtualPhone = field(default_factory=VirtualPhone)
    played: int = 0

    @property
    def phones(self):
        return {"one": self.phone.info()}

    def require(self, task):
        if lacking := misfit(task, self.phone.info()):
            raise InputError(f"No phone can take it: it needs {lacking}")

    def serve(self, work):
        for one in filter(None, work):
            job = None if one.is_dropped() else one.job
            while job:
                self.played += 1
                yield (episode := run_episode(self.phone, job, one.policy or SolutionPolicy(job.task)))
                job = retry_of(episode)


@pytest.fixture
def gate():
    with Workspace() as workspace:
        yield Collector(workspace, OnePhone(), workspace.config(), silent)


def reasons(gate, *tasks, solver=None, **options):
    options.setdefault("templates", list(builtin().values()))
    admissions = admit(gate, "admission", tasks, solver, **options)
    assert [admission.task for admission in admissions] == list(tasks)
    return [(admission.admitted, admission.reason) for admission in admissions]


def changed(task, **fields):
    return task.model_copy(update=fields)


def test_passed_tasks_enter_give_no_samples_and_are_never_run_again(gate):
    provoked = task_of("notes.create", "benchmark", "ad")
    assert reasons(gate, TASK, provoked, TASK) == [(True, "its solution passed it")] * 3
    assert (gate.farm.played, gate.workspace.ledger.samples()) == (4, [])
    assert all(admitted for admitted, _ in reasons(gate, harder(TASK, "chain"), provoked, TASK))
    assert gate.farm.played == 6


def test_each_refusal_says_why(gate):
    provoked = task_of("notes.create", "benchmark", "ad")
    idle = changed(fresh("notes.delete"), setup=TASK.setup, vetoes=())
    refused = {
        "doing nothing passes it": idle,
        "its part notes.delete is done from the start": joined([TASK, idle]),
        "its solution fails it: a check fails": changed(TASK, solution=TASK.solution[:-1]),
        "ad was provoked and did not come about": changed(
            provoked, plans=(changed(provoked.plans[0], setup=()),)
        ),
        "neither a person nor a model": changed(TASK, solution=()),
        "it is of the train split": task_of("clock.timer"),
        "No phone can take it": changed(TASK, models=("Pixel 8",)),
    }
    found = reasons(gate, *refused.values())
    assert [(ok, why[: len(start)]) for (ok, why), start in zip(found, refused, strict=True)] == [
        (False, start) for start in refused
    ]


def test_a_fault_of_the_rig_decides_nothing_and_a_later_call_tries_again(gate):
    gate.farm.phone = FaultyPhone(good=2)
    [spoiled] = admit(gate, "admission", [TASK], templates=[])
    assert (spoiled.admitted, spoiled.decided) == (False, False)
    assert "the cable came out" in spoiled.reason
    gate.farm.phone = VirtualPhone()
    assert reasons(gate, TASK) == [(True, "its solution passed it")]


def test_a_spent_budget_stops_it(gate):
    with pytest.raises(Stopped, match="spent"):
        reasons(replace(gate, reached=lambda: "spent"), TASK)
    assert gate.farm.played == 0


def test_a_model_gets_a_few_tries_and_another_model_its_own(gate):
    task = changed(TASK, solution=())
    [(admitted, why)] = reasons(gate, task, solver=DoNothing(), solver_name="weak")
    assert (admitted, why[:18], gate.farm.played) == (False, "the model fails it", 1 + SOLVER_TRIES)
    assert reasons(gate, task, solver=SolutionPolicy(TASK), solver_name="strong") == [
        (True, "the model passed it")
    ]


def test_only_a_persons_passing_demonstration_of_that_very_task_counts(gate):
    task = changed(TASK, solution=())

    def show(group, shown, policy):
        episode = run_episode(VirtualPhone(), Job(group, 0, shown), policy)
        steps = tuple(replace(step, reply=replace(step.reply, actor="person")) for step in episode.steps)
        gate.workspace.record(assess(replace(episode, steps=steps)))

    show("failed", task, DoNothing())
    show("other", changed(task, max_steps=99), SolutionPolicy(TASK))
    assert not reasons(gate, task)[0][0]
    show("shown", task, SolutionPolicy(TASK))
    assert reasons(gate, task) == [(True, "a person passed it in shown/0/0")]


def test_a_models_wording_needs_a_pass_by_someone_who_reads_it(gate):
    [proposed] = proposals(TASK, "My {label} takes {minutes} minutes; count them down".format(**TASK.params))
    chain = harder(proposed, "chain")
    for solver in (None, DoNothing()):
        assert all("a model worded it" in why for _, why in reasons(gate, proposed, chain, solver=solver))
    assert all(
        ok for ok, _ in reasons(gate, proposed, chain, solver=SolutionPolicy(TASK), solver_name="reader")
    )


def test_what_was_trained_on_under_an_old_id_and_wording_stays_out(gate, tmp_path):
    text = (
        EXAMPLE_TASKS.read_text().replace("example.device_name", "renamed").replace("Rename this", "Call my")
    )
    (tmp_path / "new.yaml").write_text(text.replace("Change the device name to", "Be"))
    old, new = load_templates([EXAMPLE_TASKS])[0], load_templates([tmp_path / "new.yaml"])[0]
    seen, unseen = [i for i in new.instances("benchmark", random.Random(0)) if old.split(i) == "train"][:2]
    gate.workspace.record(assess(run_episode(VirtualPhone(), Job("run", 0, old.task(seen)), Advised())))
    assert reasons(gate, new.task(seen), new.task(unseen), templates=[new]) == [
        (False, "it was trained on as example.device_name, in run/0/0"),
        (True, "its solution passed it"),
    ]


def test_a_spoiled_run_that_may_have_sent_is_repeated_by_no_solver_and_no_later_call(gate):
    task, gate.farm.phone = fresh("messages.send"), LosesTaps()
    for _ in range(2):
        [spoiled] = admit(gate, "admission", [task], SolutionPolicy(task), templates=[])
        assert (spoiled.decided, gate.farm.played) == (False, 2)


def test_an_empty_search_that_the_setup_left_is_no_reason_to_stop(gate):
    task = harder(fresh("shop.quantity"), "mid_path")
    task = changed(task, plans=task_of("shop.quantity", "benchmark", "ad").plans)
    assert reasons(gate, task) == [(True, "its solution passed it")]
