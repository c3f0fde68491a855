"""The public Python API. These names keep working in later releases; any other may change."""

from anomaly_taxonomy.detect.files import classify_file
from anomaly_taxonomy.taxonomy import causes
from device_farm.actions import Action
from device_farm.device import Device, DeviceInfo, Health
from device_farm.episodes.records import Policy, Prefix, Reply
from device_farm.errors import DeviceError, InputError, PolicyError, StoreError
from device_farm.fleet.lasting import cluster_status, start_cluster, stop_cluster
from device_farm.screen import Element, Screen
from flywheel.audits import audit
from flywheel.bench.commands import evolve_bench, run_bench
from flywheel.bench.compare import compare
from flywheel.bench.exchange import export_round, import_round
from flywheel.bench.reports.report import make_report
from flywheel.bench.reports.sources import read_trials
from flywheel.bench.scale import fit_scale
from flywheel.bench.summaries import list_rounds
from flywheel.browse import get_episode, list_episodes
from flywheel.cases import get_case
from flywheel.config import Config
from flywheel.coverage import coverage
from flywheel.data import export_data, import_data
from flywheel.dry_run import dry_run
from flywheel.jobs import job_log, list_jobs, stop_job, submit_job
from flywheel.join import join_cluster
from flywheel.label_sheets import export_labels, import_labels
from flywheel.labels import Label, label_episode, undo_label
from flywheel.maps.crawl.command import crawl_app
from flywheel.maps.crawl.run import Limits
from flywheel.maps.drawing import draw_map
from flywheel.maps.files import find_map, list_maps
from flywheel.maps.replay.command import go_to_screen
from flywheel.maps.task_files import write_map_tasks
from flywheel.maps.tiers.session import open_session
from flywheel.mining import mine
from flywheel.models import list_models, promote_model
from flywheel.phone_states import device_states, pause_devices, remove_device, resume_devices
from flywheel.phones import list_devices
from flywheel.prune import prune_screenshots
from flywheel.reassess import assess_again
from flywheel.register import add_device, add_devices
from flywheel.replies import parse_reply
from flywheel.review_queue import list_failures, review_queue
from flywheel.rollouts import rollout
from flywheel.runs import run
from flywheel.screens import get_screen, save_screenshot, screen_lines
from flywheel.serving import list_quirks, serve_phones
from flywheel.shipping import export_model, vllm_command
from flywheel.starter import init_workspace
from flywheel.task_checks import check_tasks, list_tasks
from flywheel.train import train_agentic_rl, train_cpt, train_sft, train_step_rl
from flywheel.upkeep import check_devices, install_app
from flywheel.verify import verify_samples
from flywheel.workspace import Workspace
from training.dialects.dialect import Dialect, MalformedReply, Picture
from training.dialects.known import list_dialects, load_dialect
from training.dialects.qwen import Qwen3Vl
from training.dialects.settings import DialectSettings
from training.stopping import Stopped

__all__ = [
    "Action",
    "Config",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "Dialect",
    "DialectSettings",
    "Element",
    "Health",
    "InputError",
    "Label",
    "Limits",
    "MalformedReply",
    "Picture",
    "Policy",
    "PolicyError",
    "Prefix",
    "Qwen3Vl",
    "Reply",
    "Screen",
    "Stopped",
    "StoreError",
    "Workspace",
    "add_device",
    "add_devices",
    "assess_again",
    "audit",
    "causes",
    "check_devices",
    "check_tasks",
    "classify_file",
    "cluster_status",
    "compare",
    "coverage",
    "crawl_app",
    "device_states",
    "draw_map",
    "dry_run",
    "evolve_bench",
    "export_data",
    "export_labels",
    "export_model",
    "export_round",
    "find_map",
    "fit_scale",
    "get_case",
    "get_episode",
    "get_screen",
    "go_to_screen",
    "import_data",
    "import_labels",
    "import_round",
    "init_workspace",
    "install_app",
    "job_log",
    "join_cluster",
    "label_episode",
    "list_devices",
    "list_dialects",
    "list_episodes",
    "list_failures",
    "list_jobs",
    "list_maps",
    "list_models",
    "list_quirks",
    "list_rounds",
    "list_tasks",
    "load_dialect",
    "make_report",
    "mine",
    "open_session",
    "parse_reply",
    "pause_devices",
    "promote_model",
    "prune_screenshots",
    "read_trials",
    "remove_device",
    "resume_devices",
    "review_queue",
    "rollout",
    "run",
    "run_bench",
    "save_screenshot",
    "screen_lines",
    "serve_phones",
    "start_cluster",
    "stop_cluster",
    "stop_job",
    "submit_job",
    "train_agentic_rl",
    "train_cpt",
    "train_sft",
    "train_step_rl",
    "undo_label",
    "verify_samples",
    "vllm_command",
    "write_map_tasks",
]
