from flywheel.bench.rounds import Entry, Round
from flywheel.learning.samples import Samples
from flywheel.workspace import Workspace
from tests.flywheel.failures import stored
from training.dialects.elements import ElementsDialect


def test_samples_that_were_read_are_dropped_once_a_round_holds_their_task():
    with Workspace() as workspace:
        task, samples = stored(workspace, "a").episode.task, Samples(workspace, ElementsDialect(), None)
        assert samples.all() and samples.training_episodes() == ["a/0/0"]
        workspace.benches.add(Round("suite", 1, (Entry(task),), "fixed"), {})
        assert (samples.all(), samples.training_episodes()) == ([], [])
