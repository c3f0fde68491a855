from flywheel.collecting.suites import Suites
from flywheel.config import load_config
from tests.device_farm.tasks.test_leaks import TWINS, WRITE, load, trained_goals


def suites_of(tmp_path, *templates):
    load(tmp_path, *templates)
    return Suites(load_config("demo", [f"tasks.files=[{tmp_path / 'tasks.yaml'}]"]))


def test_no_validation_or_held_out_task_is_trained_on_in_other_words(tmp_path):
    suites = suites_of(tmp_path, WRITE, TWINS["other words, names and order"])
    trained = set().union(*map(trained_goals, suites.templates))
    for split in ("validation", "held_out"):
        goals = [task.checks[-1].matches for task in suites.fixed(split, 10)]
        assert len(goals) == 10 and trained.isdisjoint(goals)


def test_a_suite_that_leaks_leave_short_says_why(tmp_path, caplog):
    twin = TWINS["another id"].replace("id: twin", "id: twin\n    split: train")
    assert suites_of(tmp_path, WRITE, twin).fixed("held_out", 5) == []
    assert "training instance of twin" in caplog.text
