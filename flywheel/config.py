"""A run's settings: a preset, then a config file, then KEY=VALUE overrides."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from anomaly_taxonomy.derive.samples import DERIVATIONS
from anomaly_taxonomy.derive.settings import TakeoverSettings
from anomaly_taxonomy.endpoint import Endpoint
from anomaly_taxonomy.judges.settings import JudgeSettings
from anomaly_taxonomy.records import Derivation
from anomaly_taxonomy.taxonomy import causes
from device_farm.errors import InputError
from device_farm.plugins import anchored
from device_farm.tasks.files import BUILTIN, is_builtin
from device_farm.user_files import user_path
from device_farm.versions import Versioned
from device_farm.yaml_files import Many, Schema, Word, explain, parse_yaml, read_yaml, suggest
from flywheel.bench.settings import BenchSettings
from flywheel.devices.farm_settings import FarmSettings
from flywheel.maps.tiers.settings import TierSettings
from training.agentic_settings import AgenticRlSettings
from training.dialects.settings import DialectSettings
from training.metrics import MetricsSettings
from training.settings import ComputeSettings, CptSettings, ModelSettings, SftSettings, StepRlSettings

PRESETS = Path(__file__).with_name("presets")
GIVEN = ("import", "demonstrations")
"""The scopes of imported data, and of what people have recorded."""

Share = Annotated[float, Field(ge=0, le=1)]


class TaskSettings(Schema):
    files: Annotated[Many[str], Field(min_length=1)] = (BUILTIN,)
    """Task files, folders of them, or `builtin`. In a config file, paths start from its folder."""
    hold_back: Many[Word] = ("advanced",)
    """Templates with one of these tags are never trained on, and are scored apart."""


class DemonstrationSettings(Schema):
    episodes: NonNegativeInt = 2000
    """Solutions run with no interruptions; at most three for each instance that exists."""


class DataSettings(Schema):
    scopes: Many[Word] = GIVEN
    """Besides its own samples, a run learns from those under these scopes, such as a teacher's rollout."""


class ServerSettings(Endpoint):
    kind: Literal["openai", "vllm"] = "openai"
    """Any OpenAI-compatible server can act and be scored. vLLM also takes each checkpoint's adapter."""


class BudgetSettings(Schema):
    deadline: datetime | None = None
    """Such as 2027-01-31 07:30, in local time unless it has a zone."""
    hours: PositiveFloat | None = None
    """From the start of each command."""
    phone_hours: PositiveFloat | None = None
    """For the whole run, over all its commands and phones."""

    @field_validator("deadline", mode="before")
    @classmethod
    def _date_and_time(cls, given: Any) -> Any:
        """pydantic would read a bare number as seconds since 1970."""
        try:
            return given if isinstance(given, datetime | None) else datetime.fromisoformat(str(given))
        except ValueError:
            raise ValueError("write a date and time such as 2027-01-31T07:30, or set budget.hours") from None


class CollectSettings(Schema):
    phone_steps: NonNegativeInt = 3500
    """For each turn. Groups are started until so many steps are spent."""
    group_size: PositiveInt = 1
    anomalous: Share = 0.75
    """The share of training tasks that get an anomaly or obstacle."""
    temperature: NonNegativeFloat = 1.0


class CorrectionSettings(Schema):
    enabled: bool = True
    """If false, failures are still diagnosed but give no samples."""
    kinds: Many[Derivation] = DERIVATIONS
    """Those that are derived."""
    maps: bool = True
    """The workspace's app maps give the right step where the agent has left the solution's path."""
    takeover: TakeoverSettings = TakeoverSettings()
    replay_steps: NonNegativeInt = 300
    """Phone steps, each turn, for proving corrections by replay."""
    quota: PositiveInt = 100
    """The distinct samples wanted of each cause, on each kind of device."""
    quotas: dict[str, NonNegativeInt] = {}
    """For causes that want more or fewer. Training draws causes in these proportions; 0 leaves one out."""
    aim: bool = True
    """Collect more of the causes that are short of their quota, or still failing."""

    @field_validator("quotas")
    @classmethod
    def _known_causes(cls, quotas: dict[str, int]) -> dict[str, int]:
        for name in quotas.keys() - causes().keys():
            raise ValueError(f"{name!r} is not a cause; {suggest(name, list(causes()))}")
        return quotas

    @property
    def derived(self) -> tuple[Derivation, ...]:
        return tuple(self.kinds) if self.enabled else ()

    def quota_of(self, cause: str) -> int:
        return self.quotas.get(cause, self.quota)


class EvaluationSettings(Schema):
    validation: NonNegativeInt = 120
    """Tasks on which a candidate is compared with the best so far."""
    held_out: NonNegativeInt = 240
    unseen: NonNegativeInt = 60
    """Tasks with unseen wordings, and as many of held-back templates."""
    anomalous: Share = 0.375


class PromotionSettings(Schema):
    confidence: float = Field(0.8, gt=0, lt=1)
    margin: Share = 0.02
    """The gain's one-sided lower bound must be above minus this."""
    significance: Share = 0.05
    """A rise in vetoes or needless hand-offs with a p-value below this bars promotion."""


class Config(Versioned):
    preset: str = "auto"
    """What the other settings start from. With `auto`: `apps` for apps, else `phones` if any, else `demo`."""
    name: str | None = Field(None, pattern=r"^\w[\w.-]{0,80}$")
    """The run's name. Without one it is named after its settings, so the same command carries on."""
    seed: NonNegativeInt = Field(0, lt=2**31)
    turns: NonNegativeInt = 3
    budget: BudgetSettings = BudgetSettings()
    """When any is reached, the run saves its work and stops. Raise it, and the same run carries on."""
    farm: FarmSettings = FarmSettings()
    apps: Many[str] = ()
    """Apps to map and write tasks for, by name or package. They replace tasks.files, unless that is set."""
    tasks: TaskSettings = TaskSettings()
    demonstrations: DemonstrationSettings = DemonstrationSettings()
    collect: CollectSettings = CollectSettings()
    corrections: CorrectionSettings = CorrectionSettings()
    data: DataSettings = DataSettings()
    model: ModelSettings = ModelSettings()
    server: ServerSettings | None = None
    """Where the policy runs, such as {url: ..., kind: vllm}. Without one, in this process."""
    teacher: Endpoint | None = None
    """It corrects what nothing cheaper can, takes over, and writes the reasoning that samples lack."""
    judge: Endpoint | None = None
    """It judges episodes, looks at doubtful screens, and judges the reasoning of step RL's replies."""
    judges: JudgeSettings = JudgeSettings()
    tiers: TierSettings = TierSettings()
    """For `flywheel do`, and for `--model tiers`."""
    compute: ComputeSettings = ComputeSettings()
    cpt: CptSettings = CptSettings()
    """Continual pre-training on recorded screens, before each turn's SFT."""
    first_sft: SftSettings = SftSettings(updates=1000, learning_rate=2e-2, mix={"demonstration": 1})
    """Turn 0 of a model that is trained from scratch."""
    sft: SftSettings = SftSettings()
    step_rl: StepRlSettings = StepRlSettings()
    agentic_rl: AgenticRlSettings = AgenticRlSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    promotion: PromotionSettings = PromotionSettings()
    bench: BenchSettings = BenchSettings()
    metrics: MetricsSettings = MetricsSettings()

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: Any) -> Any:
        """Some defaults depend on the model, and some differ from their section's own."""
        if not isinstance(given, dict):
            return given
        given = {key: _as_given(value) for key, value in given.items()}
        model = given["model"] if isinstance(given.get("model"), dict) else {}
        defaults = {"first_sft": _as_given(cls.model_fields["first_sft"].default)}
        if model.get("pretrained") or given.get("server") is not None:
            defaults["model"] = {"max_reply_tokens": 512}
        if model.get("pretrained"):
            defaults |= _for_pretrained_weights(adapter=model.get("lora") is not None)
        return merge(defaults, given, cls)


def _for_pretrained_weights(adapter: bool) -> dict[str, Any]:
    """In place of the small decoder's defaults, whose optimiser and rates would wreck such weights."""
    supervised, rl = (1e-4, 1e-5) if adapter else (1e-5, 1e-6)
    tuning = {"optimizer": "adamw", "learning_rate": supervised, "micro_batch_size": 2}
    return {
        "cpt": tuning,
        "sft": tuning,
        "step_rl": {"learning_rate": rl, "micro_batch_size": 2},
        "agentic_rl": {"learning_rate": rl},
    }


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def load_config(
    source: str | Path | None = None, overrides: Sequence[str] = (), *, registered: bool = False
) -> Config:
    """`source` is a file or a preset's name. `registered` says whether the workspace has phones."""
    presets = preset_names()
    given: dict[str, Any] = {}
    if source in presets and not Path(source).is_file():
        given = {"preset": source}
    elif source is not None:
        given = _from_file(user_path(source), presets)
    for override in overrides:
        given = merge(given, _from_override(override), Config)
    preset = given.get("preset", "auto")
    if preset == "auto":
        virtual = isinstance(given.get("farm"), dict) and given["farm"].get("devices") == "virtual"
        preset = "apps" if given.get("apps") else "phones" if registered and not virtual else "demo"
    merged = merge(_from_preset(preset, presets), given | {"preset": preset}, Config)
    # Paths from the command line start where it was typed, and are read later from elsewhere.
    return validated(merge(merged, _paths(validated(merged), Path()), Config))


def validated(given: dict[str, Any]) -> Config:
    try:
        return Config.model_validate(given)
    except ValidationError as error:
        raise InputError(explain(error)[1]) from error


def _from_preset(name: str, presets: list[str]) -> dict[str, Any]:
    """A preset may start from another."""
    if name not in presets:
        raise InputError(f"There is no preset {name!r}; {suggest(str(name), presets)}")
    own = _from_file(PRESETS / f"{name}.yaml", presets)
    return merge(_from_preset(own["preset"], presets), own, Config) if "preset" in own else own


def _from_file(path: Path, presets: list[str]) -> dict[str, Any]:
    """As it is written, since defaults can only be chosen once everything is merged."""
    if not path.exists():
        raise InputError(
            f"{path} is neither a file nor a preset ({', '.join(presets)}); a setting is written KEY=VALUE"
        )
    checked, given = read_yaml(path, Config), read_yaml(path, dict[str, Any])
    paths: dict[str, Any] = {"tasks": {}, **_paths(checked, path.parent)}
    if "files" in checked.tasks.model_fields_set:
        names = checked.tasks.files
        paths["tasks"]["files"] = [n if is_builtin(n) else str(path.parent / user_path(n)) for n in names]
    return merge(given, paths, Config)


def _paths(config: Config, folder: Path) -> dict[str, Any]:
    reward = config.agentic_rl.returns.call
    own = {"agentic_rl": {"returns": {"call": anchored(reward, folder)}}} if reward else {}
    return {"model": absolute_paths(config.model, folder), **own}


def absolute_paths(model: ModelSettings, folder: Path) -> dict[str, Any]:
    """Those of its settings that are paths, as seen from `folder`. A hub's name is none."""

    def absolute(name: str | Path) -> str:
        return os.path.normpath(folder.absolute() / user_path(name))

    paths: dict[str, Any] = {}
    if model.pretrained and Path(absolute(model.pretrained)).is_dir():
        paths["pretrained"] = absolute(model.pretrained)
    if model.dialect.prompt_file:
        paths.setdefault("dialect", {})["prompt_file"] = absolute(model.dialect.prompt_file)
    if ".py:" in model.dialect.name:
        paths.setdefault("dialect", {})["name"] = absolute(model.dialect.name)
    return paths


def _from_override(override: str) -> dict[str, Any]:
    key, equals, text = override.partition("=")
    if not equals or not key:
        raise InputError(f"{override!r} is not KEY=VALUE, such as turns=5")
    *sections, last = key.strip().split(".")
    nested = {last: parse_yaml(text, key)}
    for section in reversed(sections):
        nested = {section: nested}
    return nested


def merge(base: dict[str, Any], over: dict[str, Any], schema: type[Schema]) -> dict[str, Any]:
    """Sections merge key by key, and null removes an optional one. A table of shares is replaced whole."""
    merged = dict(base)
    for key, value in over.items():
        field = schema.model_fields.get(key)
        kinds = (field.annotation, *get_args(field.annotation)) if field else ()
        section = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Schema)), None)
        old = base.get(key)
        if section is DialectSettings:
            old, value = ({"name": one} if isinstance(one, str) else one for one in (old, value))
        if section and value is None and type(None) not in kinds:  # Its every line is commented out.
            value = {}
        both = isinstance(old, dict) and isinstance(value, dict)
        merged[key] = merge(old, value, section) if section and both else value  # type: ignore[arg-type]
    return merged


def _as_given(value: Any) -> Any:
    return value.model_dump(exclude_unset=True) if isinstance(value, Schema) else value
