"""Reads a task file of phoneshell, the iPhone benchmark."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from device_farm.tasks.checks import compiles
from device_farm.tasks.foreign.phoneshell_terms import MOST_WAIT_S
from device_farm.tasks.foreign.risks import guard_notes
from device_farm.tasks.placeholders import escaped
from device_farm.tasks.schema import TaskFile
from device_farm.tasks.task import Risk
from device_farm.yaml_files import Many, Schema

_APPS = Path(__file__).with_name("apple_apps.yaml")
_STEPS = {"easy": 4, "medium": 8, "hard": 12}
_SCROLLS = {"down": "down", "up": "up", "left": "right", "right": "left"}
"""Sideways, it names the finger's way."""
_APP_STATES = ("unknown", "not running", "background", "foreground")


def _as_step(given: Any) -> Any:
    if isinstance(given, dict) and len(given) == 1:
        [(action, value)] = given.items()
        return {"action": action, **(value if isinstance(value, dict) else {"value": value or ""})}
    if not isinstance(given, str):
        raise ValueError("a step is a word, or one `action: value`")
    return {"action": given}


def _as_check(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    if len(given) == 1 and not given.keys() & {"kind", "check"}:
        [(kind, text)] = given.items()
        return {"kind": kind, "text": text}
    return {"kind" if key == "check" else key: value for key, value in given.items() if value is not None}


class _Step(Schema):
    action: Literal[
        "home", "open_app", "terminate", "open_url", "tap", "type", "swipe", "wait", "clean_alarms"
    ]
    value: str = ""
    text: str = ""
    seconds: float = Field(0, ge=0, le=MOST_WAIT_S)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.action in ("open_app", "terminate", "open_url", "tap") and not self.value.strip():
            raise ValueError(f"{self.action} needs a value")
        if self.action == "swipe" and (self.value or "down") not in _SCROLLS:
            raise ValueError(f"a swipe goes {', '.join(_SCROLLS)}")
        return self

    def chores(self) -> list[dict[str, Any]]:
        match self.action:
            case "home":
                return [{"key": "home"}]
            case "open_app":
                return [{"open_app": self.value}]
            case "terminate":
                return [{"stop_app": self.value}]
            case "type":
                return [{"type": self.text or self.value}, {"key": "enter"}]
            case "swipe":
                return [{"scroll": _SCROLLS[self.value or "down"]}]
        return [{"phoneshell": {"action": self.action, "value": self.value, "seconds": self.seconds or 1}}]


class _Check(Schema):
    kind: Literal[
        "foreground_app", "element_exists", "element_exists_anywhere", "text_on_screen", "element_value",
        "switch_on", "switch_off", "screen_matches", "ocr_contains", "regex_on_screen", "app_state",
        "answer_contains",
    ]  # fmt: skip
    text: str = ""
    value: str = ""
    app: str = ""
    negate: bool = False
    note: str = ""

    @model_validator(mode="after")
    def _can_be_honoured(self) -> Self:
        if self.kind == "screen_matches":
            raise ValueError(
                "screen_matches compares a hash that only phoneshell can work out; use element_exists"
            )
        if self.kind == "answer_contains" and self.negate:
            raise ValueError("phoneshell ignores `negate` on answer_contains; take it out")
        if self.kind == "app_state" and self.value not in ("", *_APP_STATES):
            raise ValueError(f"an app's state is one of {', '.join(_APP_STATES)}")
        if self.kind == "regex_on_screen":
            compiles(self.text)
        if not (self._subject.strip() or self.kind.startswith("switch")):
            raise ValueError(f"{self.kind} needs a `text`")
        return self

    @property
    def _subject(self) -> str:
        by_kind = {"app_state": self.app or self.text, "foreground_app": self.text or self.app}
        return by_kind.get(self.kind, self.text)

    def check(self) -> dict[str, Any]:
        if self.kind == "answer_contains":
            return {"answer": self.text.strip(), "type": "contains"}
        if self.kind == "foreground_app":
            return {"app": self._subject, "negate": self.negate}
        kind: str = self.kind
        if kind in ("element_exists", "text_on_screen"):
            # It scrolls before it believes that something is gone.
            kind = "element_exists_anywhere" if self.negate else "element_exists"
        return {
            "phoneshell": {"kind": kind, "text": self._subject, "value": self.value},
            "negate": self.negate,
        }


_Steps = Many[Annotated[_Step, BeforeValidator(_as_step)]]


class PhoneshellFile(Schema):
    id: str = Field(pattern=r"^[\w.-]+$")
    name: str | None = None
    instruction: str = Field(pattern=r"\S")
    app: str | None = None
    difficulty: Annotated[str, AfterValidator(str.lower)] = "medium"
    tags: Many[str] = ()
    setup: _Steps = ()
    checks: Many[Annotated[_Check, BeforeValidator(_as_check)]] = Field(min_length=1)
    teardown: _Steps = ()
    max_steps: int = Field(25, ge=1, le=1000)
    timeout_seconds: float = Field(240, gt=0)
    notes: str | None = None
    allow: Many[Risk] = ()
    """Ours. phoneshell passes over it."""

    @staticmethod
    def fits(given: Any) -> bool:
        return isinstance(given, dict) and given.keys() & {"instruction", "templates"} == {"instruction"}

    def as_ours(self) -> TaskFile:
        notes = guard_notes(self.instruction, self.allow)
        if self.difficulty not in _STEPS:
            notes.append(f"its difficulty {self.difficulty!r} is not easy or hard, so it counts as medium")
        template = {
            "id": self.id,
            "instruction": self.instruction.strip(),
            "scenario": self.id.partition(".")[0],
            "tags": [*self.tags, f"difficulty:{self.difficulty}"],
            "needs": [self.app] if self.app else [],
            "roams": True,
            "platforms": ["ios"],
            "setup": [chore for step in self.setup for chore in step.chores()],
            "checks": [check.check() for check in self.checks],
            "teardown": [chore for step in self.teardown for chore in step.chores()],
            "allow": self.allow,
            "steps": _STEPS.get(self.difficulty, _STEPS["medium"]),
            "max_steps": self.max_steps,
            "timeout_s": self.timeout_seconds,
            "split": "benchmark",
            "notes": notes,
        }
        return TaskFile.model_validate({"include": str(_APPS), "templates": [escaped(template)]})
