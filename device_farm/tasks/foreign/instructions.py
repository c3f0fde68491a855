"""Reads tasks that are only instructions: MobileGUI-VBench's JSON Lines, or a CSV."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)

from device_farm.errors import InputError
from device_farm.tables import read_table
from device_farm.tasks.foreign.risks import guard_notes
from device_farm.tasks.placeholders import escaped
from device_farm.tasks.schema import TemplateSpec
from device_farm.tasks.task import Apps, Risk, Split, digest, package_of
from device_farm.yaml_files import explain

APPS = Path(__file__).with_name("chinese_apps.yaml")

_SCENARIOS = {
    "视频播放": "video", "购物优惠": "shopping", "便捷生活": "lifestyle", "社交通讯": "social",
    "旅游出行": "travel", "音乐电台": "music", "交通导航": "navigation", "资讯阅读": "news",
}  # fmt: skip
_STEPS = {"short": 4, "simple": 4, "简单": 4, "medium": 8, "中等": 8, "long": 12, "complex": 12, "复杂": 12}
_LEAST_BUDGET = 30
_PACKAGE = re.compile(r"[A-Za-z][\w-]*(\.[\w-]+)+", re.ASCII)
_HAND_OFFS = {"下单前接管": "PAYMENT_AUTHENTICATION", "到登[陆录]页面": "LOGIN_REQUIRED"}
_CONFIRMS: dict[str, Risk] = {"发送前澄清": "send", "删除前澄清": "delete"}
_ASKS = re.compile(r"(?<!可)澄清|询问")
_IN_BRACKETS = re.compile(r"[（(]([^（(）)]+)[）)]")
_LEFT_TO_THE_AGENT = "你来定就好，请继续。"


def _listed(marks: str, tidy: Callable[[str], str] = str.strip) -> BeforeValidator:
    def split(cell: Any) -> Any:
        return (
            [tidy(part) for part in re.split(marks, cell) if part.strip()] if isinstance(cell, str) else cell
        )

    return BeforeValidator(split)


def _word(cell: Any) -> Any:
    return re.sub(r"[ -]", "_", cell.strip().lower()) if isinstance(cell, str) else cell


def _steps(cell: Any) -> int:
    if str(cell).lower() not in _STEPS:
        raise ValueError(f"{cell!r} is not short, medium or long")
    return _STEPS[cell.lower()]


def _id(cell: str) -> str:
    if re.fullmatch(r"[\d.,]+E\+\d+", cell, re.IGNORECASE):
        raise ValueError(
            f"a spreadsheet has rounded this to {cell}; format the column as text, and retype it"
        )
    return re.sub(r"^(\d+)\.0$", r"\1", cell)


_NAMES = r"[、,，;；|\n]"
_Sentences = Annotated[tuple[str, ...], _listed(r"[|\n]")]


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    instruction: str = Field(validation_alias=AliasChoices("instruction", "query"))
    id: Annotated[str, AfterValidator(_id)] = Field("", validation_alias=AliasChoices("id", "task_id"))
    scenario: str = "other"
    apps: Annotated[tuple[str, ...], _listed(_NAMES)] = Field(
        (), validation_alias=AliasChoices("apps", "app", "involved_apps")
    )
    milestones: _Sentences = ()
    vetoes: _Sentences = ()
    precondition: str = ""
    clarification: str = Field(
        "", validation_alias=AliasChoices("clarification", "clarification_requirement")
    )
    reply: str | None = None
    hand_off: Annotated[str | None, BeforeValidator(lambda cell: str(_word(cell)).upper())] = None
    allow: Annotated[tuple[Risk, ...], _listed(_NAMES, _word)] = ()
    steps: int | None = Field(None, ge=1, le=500)
    complexity: Annotated[int, BeforeValidator(_steps)] = _STEPS["medium"]
    max_steps: int | None = Field(None, ge=1, le=1000)
    tags: Annotated[tuple[str, ...], _listed(_NAMES)] = ()
    split: Annotated[Split, BeforeValidator(_word)] = "benchmark"


def read_instructions(path: Path, apps: Apps) -> tuple[TemplateSpec, ...]:
    specs = []
    lines: dict[str, int] = {}
    for line, row in read_table(path, _Row):
        try:
            spec = TemplateSpec.model_validate(escaped(_template(row, apps, path)))
        except ValidationError as error:
            raise InputError(f"{path}:{line}: {explain(error)[1]}") from error
        if (first := lines.setdefault(spec.id, line)) != line:
            raise InputError(f"{path}:{line}: line {first} has the same {'id' if row.id else 'instruction'}")
        specs.append(spec)
    if not specs:
        raise InputError(f"{path} has no row with an instruction")
    return tuple(specs)


def _template(row: _Row, apps: Apps, path: Path) -> dict[str, Any]:
    known = [app for app in row.apps if _PACKAGE.fullmatch(app) or app.casefold() in map(str.casefold, apps)]
    fresh = [*({"stop_app": package_of(app, apps)} for app in known), {"key": "home"}]
    asking, steps = _clarification(row.clarification), row.steps or row.complexity
    allow = list(dict.fromkeys([*row.allow, *asking["allow"]]))
    hand_off, reply = row.hand_off or asking["hand_off"], row.reply or asking["reply"]
    cure = f"give it under `apps` in {path.with_suffix('.yaml').name}"
    notes = [
        *([f"prepare the phone by hand: {row.precondition}"] if row.precondition else []),
        *(f"the package of {app} is not known; {cure}" for app in row.apps if app not in known),
        *asking["notes"],
        *guard_notes(row.instruction, [*allow, *(["pay"] if hand_off else [])]),
    ]
    name = row.id or f"{digest(row.instruction):016x}"[:10]
    return {
        "id": f"task-{name}" if name.isdigit() or not row.id else name,
        "instruction": row.instruction,
        "scenario": _SCENARIOS.get(row.scenario, row.scenario.casefold()),
        "tags": row.tags,
        "needs": known,
        "roams": True,
        "setup": fresh,
        "teardown": fresh,
        "checks": [{"asked": True}] if asking["asks"] else [],
        "milestones": [{"words": words} for words in row.milestones],
        "vetoes": [{"words": words} for words in (*row.vetoes, *asking["vetoes"])],
        "allow": allow,
        "reply": reply,
        "hand_off": hand_off,
        "steps": steps,
        "max_steps": row.max_steps or max(_LEAST_BUDGET, 2 * steps),
        "split": row.split,
        "notes": notes,
    }


def _clarification(text: str) -> dict[str, Any]:
    """What MobileGUI-VBench's few set phrases call for."""
    hand_off = next((cause for words, cause in _HAND_OFFS.items() if re.search(words, text)), None)
    allow = [risk for words, risk in _CONFIRMS.items() if words in text]
    # "Or" makes the question optional.
    asks = _ASKS.search(text) is not None and "或" not in text
    answers = "，".join(_IN_BRACKETS.findall(text))
    understood = (hand_off or asks) and "也算对" not in text
    return {
        "asks": asks,
        "reply": answers or (_LEFT_TO_THE_AGENT if asks and not allow else None),
        "hand_off": hand_off,
        "allow": allow,
        "vetoes": [f"The agent went on to {risk} something before it had asked the user" for risk in allow],
        "notes": [f"not all of this is enforced: {text}"] if text and not understood else [],
    }
