import threading
from dataclasses import dataclass, field, replace

import pytest

from anomaly_taxonomy.assess import Assessors
from anomaly_taxonomy.detect.detector import BUNDLED
from anomaly_taxonomy.judges.panel import Panel
from anomaly_taxonomy.records import Verdict
from device_farm.errors import InputError, PolicyError
from flywheel.api import Label, Workspace, assess_again, label_episode, review_queue
from flywheel.collecting.collect import Collector
from flywheel.collecting.verify import verify_samples
from flywheel.progress import silent
from tests.anomaly_taxonomy.test_judges import believing
from tests.kit import play, task_of


@dataclass
class OnePhone:
    """A farm without Ray, on which each member of a group gives the replies listed for it."""

    replies: dict = field(default_factory=dict)
    played: int = 0
    after: object = None

    def serve(self, work):
        for one in work:
            job = one.job
            yield replace(play(TASK, self.replies.get(job.member)), job=job)
            self.played += 1
        if self.after:
            self.after()


@dataclass(frozen=True)
class SlowPanel(Panel):
    answer: threading.Event = field(default_factory=threading.Event)
    down: bool = False

    def asks_a_model(self, episode):
        return True

    def judge(self, episode, detector=BUNDLED):
        if self.down or not self.answer.wait(20):
            raise PolicyError("no reply")
        return Verdict("pass", "path")


TASK = task_of("notes.create")


@pytest.fixture
def workspace():
    with Workspace() as opened:
        yield opened


def collect(workspace, farm, assessors=None, tasks=(TASK,), size=1):
    collector = Collector(workspace, farm, workspace.config(), silent, assessors=assessors or Assessors())
    return collector.play("s", tasks, None, size)


def test_a_failure_is_corrected_by_a_sibling_that_passes_later(workspace):
    unsolved = TASK.model_copy(update={"solution": ()})
    failed, _ = collect(workspace, OnePhone({0: {2: "done"}}), tasks=[unsolved], size=2)
    [correction] = [
        sample for sample in workspace.ledger.samples("s/000000/0") if sample.kind == "correction"
    ]
    assert (failed.diagnosis.step, failed.diagnosis.source, correction.source) == (2, "sibling", "sibling")


def test_phones_go_on_while_the_judge_thinks_and_nothing_unjudged_gives_samples(workspace):
    panel, meanwhile = SlowPanel(), []

    def after():
        meanwhile.extend([len(workspace.episodes.keys("s")), workspace.ledger.samples()])
        label_episode(workspace, "s/000002/0/0", Label(verdict="fail"))
        panel.answer.set()

    played = collect(workspace, OnePhone(after=after), Assessors(panel=panel), [TASK] * 3)
    assert meanwhile == [3, []]
    assert [(one.verdict.outcome, one.verdict.judge) for one in played] == [
        ("pass", "path"),
        ("pass", "path"),
        ("fail", "person"),
    ]


def test_episodes_that_a_dead_judge_left_are_finished_later_without_a_phone(workspace, caplog):
    played = collect(workspace, OnePhone(), Assessors(panel=SlowPanel(down=True)), [TASK] * 2)
    assert [(one.verdict.outcome, one.pending) for one in played] == [("undetermined", True)] * 2
    assert "no answer for 2 episodes (no reply)" in caplog.text
    workspace.database.run("UPDATE episodes SET stored_at = stored_at - 4000 WHERE key = 's/000001/0/0'")
    assert [one.key for one in review_queue(workspace)] == ["s/000001/0/0"]

    [resumed] = collect(workspace, farm := OnePhone())
    assert (resumed.verdict.outcome, farm.played) == ("pass", 0)
    assert assess_again(workspace, workspace.config()) == {"pass": 1}
    assert assess_again(workspace, workspace.config()) == {}
    assert len(workspace.ledger.samples()) == 2 * len(resumed.samples)


def test_a_judge_that_stays_down_ends_the_command_before_more_phone_time_is_spent(workspace, monkeypatch):
    monkeypatch.setattr("flywheel.collecting.desk._PATIENCE_S", 0)
    monkeypatch.setattr("flywheel.collecting.desk._PATIENCE_EPISODES", 2)
    with pytest.raises(PolicyError, match="The judge is down: no reply"):
        collect(workspace, farm := OnePhone(), Assessors(panel=SlowPanel(down=True)), [TASK] * 200)
    assert 2 <= farm.played + 1 < 200


def test_assessing_again_adds_nothing_where_nothing_has_changed_and_leaves_labels_alone(workspace):
    collect(workspace, OnePhone({0: {2: "done"}, 1: {2: "done"}}), size=2)
    label_episode(workspace, "s/000000/1/0", Label(reject=True))
    before = workspace.ledger.judged_since(0)
    assert assess_again(workspace, workspace.config(), everything=True) == {"fail": 1}
    assert workspace.ledger.judged_since(0) == before


def test_assessing_without_the_judge_keeps_what_it_decided(workspace, caplog):
    bare = TASK.model_copy(update={"checks": (), "milestones": ()})
    [played] = collect(workspace, OnePhone(), Assessors(panel=Panel(believing())), [bare])
    assert (played.verdict.outcome, played.verdict.judge) == ("fail", "path")
    assert assess_again(workspace, workspace.config(), everything=True) == {}
    assert workspace.ledger.of(played.episode) == played and "judge.url" in caplog.text


def test_a_false_pass_takes_with_it_the_corrections_that_it_gave(workspace):
    unsolved = TASK.model_copy(update={"solution": ()})
    failed, passed = collect(workspace, OnePhone({0: {2: "done"}}), tasks=[unsolved], size=2)
    label_episode(workspace, passed.episode.key, Label(verdict="fail"))
    waiting = workspace.ledger.of(failed.episode)
    assert (waiting.verdict, waiting.pending, waiting.samples) == (failed.verdict, True, ())
    assert assess_again(workspace, workspace.config()) == {"fail": 1}
    assert workspace.ledger.of(failed.episode).diagnosis.source == "rule"


def test_a_corrections_one_replay_is_not_spent_with_nobody_to_play_on(workspace):
    collect(workspace, OnePhone({0: {2: "done"}}), tasks=[TASK.model_copy(update={"solution": ()})], size=2)
    with pytest.raises(InputError, match="--model"):
        verify_samples(workspace, workspace.config())
