import pytest

from device_farm.errors import InputError
from flywheel.config import load_config
from flywheel.running.preflight import check_settings


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (["compute.workers=3"], "multiple of compute.workers"),
        (["sft.optimizer=muon"], "Muon"),
        (["compute.cluster=a", "farm.cluster=b"], "one cluster"),
    ],
)
def test_settings_that_no_stage_could_train_with_are_refused_before_collecting(settings, said):
    check_settings(load_config("qwen3-vl-4b-8gpu"))
    with pytest.raises(InputError, match=said):
        check_settings(load_config("qwen3-vl-4b-8gpu", settings))
