"""The public Python API. These names keep working in later releases; any other may change."""

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.endpoint import Endpoint
from anomaly_taxonomy.records import Diagnosis, Sample, Verdict
from anomaly_taxonomy.taxonomy import Cause, causes
from device_farm.actions import Action, Target
from device_farm.device import Device, DeviceInfo, Health
from device_farm.episodes.records import Episode, Policy, Prefix, Reply, Step
from device_farm.errors import ActionRefused, DeviceError, InputError, PolicyError, StoreError
from device_farm.fleet.lasting import ClusterStatus, cluster_status, start_cluster, stop_cluster
from device_farm.fleet.messages import Status
from device_farm.fleet.node import Node
from device_farm.screen import Element, Screen
from device_farm.store.devices import Registration
from device_farm.tasks.task import Task
from flywheel.audits import Audit, audit
from flywheel.bench.commands import BenchResult, evolve_bench, run_bench
from flywheel.bench.compare import Comparison, compare
from flywheel.bench.exchange import export_round, import_round, read_round
from flywheel.bench.reports.files import report_csv, report_html
from flywheel.bench.reports.report import Report, make_report
from flywheel.bench.reports.sources import read_trials
from flywheel.bench.rounds import Round
from flywheel.bench.scale import Scale, fit_scale
from flywheel.bench.summaries import RoundSummary, get_round, list_rounds
from flywheel.bench.trials import Trial
from flywheel.browse import EpisodeSummary, get_episode, list_episodes
from flywheel.cases import Case, get_case
from flywheel.config import Config
from flywheel.console.server import ConsoleServer
from flywheel.coverage import coverage
from flywheel.data import ExportResult, ImportResult, export_data, import_data
from flywheel.detection import classify_screens, label_screen
from flywheel.dry_run import DryRun, dry_run
from flywheel.jobs import Job, job_log, list_jobs, stop_job, submit_job
from flywheel.join import join_cluster
from flywheel.label_sheets import Imported, export_labels, import_labels
from flywheel.labels import Label, label_episode, undo_label
from flywheel.lineage import Training
from flywheel.maps.crawl.command import Crawled, crawl_app
from flywheel.maps.crawl.run import Limits
from flywheel.maps.drawing import draw_map
from flywheel.maps.files import find_map, list_maps
from flywheel.maps.records import AppMap
from flywheel.maps.replay.command import Journey, go_to_screen
from flywheel.maps.tasks.files import MapTasks, write_map_tasks
from flywheel.maps.tiers.outcomes import Outcome
from flywheel.maps.tiers.session import Session, open_session
from flywheel.mining import MiningResult, mine
from flywheel.models import Model, lineage_of, list_models, promote_model
from flywheel.phone_states import device_states, pause_devices, remove_devices, resume_devices
from flywheel.phones import list_devices
from flywheel.progress import Progress
from flywheel.prune import PruneResult, prune_screenshots
from flywheel.reassess import assess_again
from flywheel.register import DeviceOutcome, add_devices
from flywheel.replies import parse_reply
from flywheel.review_queue import Listed, list_failures, review_queue
from flywheel.rollouts import RolloutResult, rollout
from flywheel.runs import RunResult, run
from flywheel.screens import get_screen, save_screenshot, screen_lines
from flywheel.serving import Quirk, list_quirks, serve_phones
from flywheel.shipping import Exported, export_model, vllm_command
from flywheel.starter import init_workspace
from flywheel.task_checks import TaskCheck, TemplateSummary, check_tasks, list_tasks
from flywheel.train import train_agentic_rl, train_cpt, train_sft, train_step_rl
from flywheel.upkeep import Checkup, check_devices, install_app
from flywheel.verify import verify_samples
from flywheel.workspace import Workspace
from training.dialects.dialect import Dialect, MalformedReply, Picture
from training.dialects.known import DialectInfo, list_dialects, load_dialect
from training.dialects.qwen import Qwen3Vl
from training.dialects.settings import DialectSettings
from training.policies.vllm_launch import Launch
from training.stopping import Stopped

__all__ = [
    "Action",
    "ActionRefused",
    "AppMap",
    "Assessment",
    "Audit",
    "BenchResult",
    "Case",
    "Cause",
    "Checkup",
    "ClusterStatus",
    "Comparison",
    "Config",
    "ConsoleServer",
    "Crawled",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "DeviceOutcome",
    "Diagnosis",
    "Dialect",
    "DialectInfo",
    "DialectSettings",
    "DryRun",
    "Element",
    "Endpoint",
    "Episode",
    "EpisodeSummary",
    "ExportResult",
    "Exported",
    "Finding",
    "Health",
    "ImportResult",
    "Imported",
    "InputError",
    "Job",
    "Journey",
    "Label",
    "Launch",
    "Limits",
    "Listed",
    "MalformedReply",
    "MapTasks",
    "MiningResult",
    "Model",
    "Node",
    "Outcome",
    "Picture",
    "Policy",
    "PolicyError",
    "Prefix",
    "Progress",
    "PruneResult",
    "Quirk",
    "Qwen3Vl",
    "Registration",
    "Reply",
    "Report",
    "RolloutResult",
    "Round",
    "RoundSummary",
    "RunResult",
    "Sample",
    "Scale",
    "Screen",
    "Session",
    "Status",
    "Step",
    "Stopped",
    "StoreError",
    "Target",
    "Task",
    "TaskCheck",
    "TemplateSummary",
    "Training",
    "Trial",
    "Verdict",
    "Workspace",
    "add_devices",
    "assess_again",
    "audit",
    "causes",
    "check_devices",
    "check_tasks",
    "classify_screens",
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
    "get_round",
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
    "label_screen",
    "lineage_of",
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
    "read_round",
    "read_trials",
    "remove_devices",
    "report_csv",
    "report_html",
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
