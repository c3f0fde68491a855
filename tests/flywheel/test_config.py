import re

import pytest

from flywheel.api import InputError, Workspace, init_workspace, list_tasks
from flywheel.config import PRESETS, Config, load_config
from flywheel.running.preflight import check_settings
from training.settings import SftSettings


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
        (None, "budget.deadline=8", "date and time.*budget.hours"),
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
        assert list_tasks(workspace, workspace.config(None, [f"tasks.files={workspace.folder / 'tasks'}"]))


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.yaml")))
def test_no_preset_gives_pretrained_weights_the_small_decoders_optimiser_or_rates(preset):
    config = load_config(preset, ["model.pretrained=some/model", "model.dialect=qwen3-vl"])
    check_settings(config)
    assert config.cpt.optimizer == config.sft.optimizer == "adamw"
    assert max(config.cpt.learning_rate, config.sft.learning_rate) <= 5e-4
    assert max(config.step_rl.learning_rate, config.agentic_rl.learning_rate) <= 1e-5


def test_the_defaults_for_pretrained_weights_hold_in_python_too_and_yield_to_the_user():
    config = Config(model={"pretrained": "some/model"}, sft=SftSettings(updates=7, learning_rate=0.5))
    assert (config.sft.optimizer, config.sft.learning_rate, config.sft.updates) == ("adamw", 0.5, 7)
    assert (config.cpt.learning_rate, Config().sft.optimizer) == (1e-5, "muon")


def test_optional_sections_merge_key_by_key_and_null_removes_them():
    config = load_config(
        "qwen3-vl-4b-8gpu", ["server.url=http://gpu:1/v1", "judge=null", "model.dialect=mai-ui"]
    )
    assert (config.server.kind, config.server.concurrency, config.judge) == ("vllm", 128, None)
    assert (config.model.dialect.name, config.model.dialect.max_pixels) == ("mai-ui", 1048576)
    assert config.model.max_reply_tokens == load_config("qwen3-vl-4b").model.max_reply_tokens == 256


def test_a_files_model_paths_start_from_its_folder(tmp_path):
    (tmp_path / "weights").mkdir()
    (file := tmp_path / "run.yaml").write_text("model: {pretrained: weights, dialect: {prompt_file: p.txt}}")
    model = load_config(file).model
    assert (model.pretrained, model.dialect.prompt_file) == (str(tmp_path / "weights"), tmp_path / "p.txt")
