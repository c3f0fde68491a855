"""The public Python API. These names keep working in later releases; any other may change."""

from anomaly_taxonomy.detect.files import classify_file
from anomaly_taxonomy.taxonomy import causes
from device_farm.errors import DeviceError, InputError
from device_farm.sim.serve import serve_android
from flywheel.browse import get_episode, list_episodes
from flywheel.config import Config
from flywheel.models import list_models, promote_model
from flywheel.phones import add_device, list_devices, remove_device
from flywheel.rollouts import rollout
from flywheel.runs import run
from flywheel.starter import init_workspace
from flywheel.task_checks import check_tasks, list_tasks
from flywheel.train import train_agentic_rl, train_sft, train_step_rl
from flywheel.workspace import Workspace

__all__ = [
    "Config",
    "DeviceError",
    "InputError",
    "Workspace",
    "add_device",
    "causes",
    "check_tasks",
    "classify_file",
    "get_episode",
    "init_workspace",
    "list_devices",
    "list_episodes",
    "list_models",
    "list_tasks",
    "promote_model",
    "remove_device",
    "rollout",
    "run",
    "serve_android",
    "train_agentic_rl",
    "train_sft",
    "train_step_rl",
]
