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
from device_farm.fleet.messages import PhoneStatus
from device_farm.fleet.node import Node
from device_farm.screen import Element, Screen
from device_farm.store.devices import Registration
from device_farm.tasks.task import Task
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
from flywheel.browsing.browse import EpisodeSummary, get_episode, list_episodes
from flywheel.browsing.cases import Case, get_case
from flywheel.collecting.coverage import coverage
from flywheel.collecting.detection import classify_screens, label_screen
from flywheel.collecting.mining import MiningResult, mine
from flywheel.collecting.reassess import assess_again
from flywheel.collecting.rollouts import RolloutResult, rollout
from flywheel.collecting.task_checks import TaskCheck, TemplateSummary, check_tasks, list_tasks
from flywheel.collecting.verify import verify_samples
from flywheel.config import Config
from flywheel.console.server import ConsoleServer
from flywheel.devices.join import join_cluster
from flywheel.devices.phone_states import device_states, pause_devices, remove_devices, resume_devices
from flywheel.devices.phones import list_devices
from flywheel.devices.register import DeviceOutcome, add_devices
from flywheel.devices.screens import get_screen, save_screenshot, screen_lines
from flywheel.devices.serving import Quirk, list_quirks, serve_phones
from flywheel.devices.upkeep import Checkup, check_devices, install_app
from flywheel.labelling.audits import Audit, audit
from flywheel.labelling.label_sheets import ImportedLabels, export_labels, import_labels
from flywheel.labelling.labels import Label, label_episode, undo_label
from flywheel.labelling.review_queue import ListedEpisode, list_failures, review_queue
from flywheel.learning.data import ExportResult, ImportResult, export_data, import_data
from flywheel.learning.lineage import Training
from flywheel.learning.models import Model, lineage_of, list_models, promote_model
from flywheel.learning.replies import parse_reply
from flywheel.learning.shipping import ExportedModel, export_model, vllm_command
from flywheel.learning.train import train_agentic_rl, train_cpt, train_sft, train_step_rl
from flywheel.maps.crawl.command import Crawled, crawl_app
from flywheel.maps.crawl.run import CrawlLimits
from flywheel.maps.drawing import draw_map
from flywheel.maps.files import find_map, list_maps
from flywheel.maps.records import AppMap
from flywheel.maps.replay.command import Journey, go_to_screen
from flywheel.maps.tasks.files import MapTasks, write_map_tasks
from flywheel.maps.tiers.outcomes import RequestOutcome
from flywheel.maps.tiers.session import Session, open_session
from flywheel.progress import Progress
from flywheel.prune import PruneResult, prune_screenshots
from flywheel.running.dry_run import DryRun, dry_run
from flywheel.running.jobs import Job, job_log, list_jobs, stop_job, submit_job
from flywheel.running.runs import RunResult, run
from flywheel.starter import init_workspace
from flywheel.workspace import Workspace
from training.dialects.dialect import Dialect, MalformedReply, Picture
from training.dialects.known import DialectInfo, list_dialects, load_dialect
from training.dialects.qwen import Qwen3Vl
from training.dialects.settings import DialectSettings
from training.policies.vllm_launch import VllmLaunch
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
    "CrawlLimits",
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
    "ExportedModel",
    "Finding",
    "Health",
    "ImportResult",
    "ImportedLabels",
    "InputError",
    "Job",
    "Journey",
    "Label",
    "ListedEpisode",
    "MalformedReply",
    "MapTasks",
    "MiningResult",
    "Model",
    "Node",
    "PhoneStatus",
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
    "RequestOutcome",
    "RolloutResult",
    "Round",
    "RoundSummary",
    "RunResult",
    "Sample",
    "Scale",
    "Screen",
    "Session",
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
    "VllmLaunch",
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
