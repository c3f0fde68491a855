import re

import pytest

from flywheel.api import InputError, Workspace, init_workspace, list_tasks
from flywheel.config import Config, load_config


def test_overrides_beat_the_file_which_beats_the_preset(tmp_path):
    (file := tmp_path / "run.yaml").write_text("preset: smoke\nseed: 4\nturns: 9\ntasks: {files: mine.yaml}")
    config = load_config(file, ["turns=2", "corrections.enabled=false", "first_sft.batch_size=8"])
    assert (config.seed, config.turns, config.farm.virtual, config.corrections.enabled) == (4, 2, 8, False)
    assert config.first_sft.learning_rate == Config().first_sft.learning_rate
    assert config.tasks.files == (str(tmp_path / "mine.yaml"),)


def test_registered_phones_choose_the_preset_that_spares_them():
    assert [load_config(registered=registered).preset for registered in (False, True)] == ["demo", "phones"]
    assert load_config("demo", registered=True).farm.devices == "virtual"


def test_a_table_of_shares_is_replaced_whole():
    assert load_config(None, ["bench.quotas.complexity={long: 1}"]).bench.quotas.complexity == {"long": 1}


@pytest.mark.parametrize(
    ("source", "override", "message"),
    [
        (None, "correction.enabled=false", "did you mean 'corrections'"),
        (None, "turns=-1", "turns: .*greater than or equal to 0"),
        (None, "turns.x=1", "turns"),
        (None, "turns", "not KEY=VALUE"),
        (None, "name=../up", "name"),
        (None, "preset=demmo", "did you mean 'demo'"),
        ("missing.yaml", "turns=1", "neither a file nor a preset"),
    ],
)
def test_a_mistake_names_its_setting(source, override, message):
    with pytest.raises(InputError, match=message):
        load_config(source, [override])


def test_the_written_config_changes_nothing_as_it_is_or_with_every_line_uncommented():
    with Workspace() as workspace:
        file = init_workspace(workspace)[0]
        assert workspace.config() == load_config()
        file.write_text(re.sub(r"(?m)^( *)# (\w+: )", r"\1\2", file.read_text()))
        assert workspace.config().model_dump(exclude={"farm"}) == load_config().model_dump(exclude={"farm"})
        assert init_workspace(workspace) == [] and "\nturns: 3" in file.read_text()


def test_the_written_example_tasks_load():
    with Workspace() as workspace:
        init_workspace(workspace)
        assert list_tasks(workspace.config(None, [f"tasks.files={workspace.folder / 'tasks'}"]))
