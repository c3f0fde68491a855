"""Conditions on a screen, an answer or the phone's state."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from device_farm.screen import Screen
from device_farm.tasks.answers import AnswerType, gives, is_right
from device_farm.tasks.foreign.phoneshell_terms import Assertion
from device_farm.tasks.hooks import Hook, short
from device_farm.tasks.pages import has_title, is_called, switches_called, value_beside
from device_farm.tasks.xpath import checked_xpath, finds
from device_farm.yaml_files import Many, Schema

_SUBJECTS = (
    "probe",
    "screen",
    "xpath",
    "ocr",
    "app",
    "call",
    "answer",
    "reads",
    "asked",
    "words",
    "any",
    "phoneshell",
)


def compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error
    return pattern


Pattern = Annotated[str, AfterValidator(compiles)]


@dataclass(frozen=True)
class Evidence:
    """What checks may read, at one moment of an episode."""

    screen: Screen | None
    state: Mapping[str, str] = field(default_factory=dict)
    """What each probe printed, and under its own name, what each `call` or `phoneshell` check gave."""
    answer: str | None = None
    asked: bool = False
    earlier: Sequence[Screen] = ()
    """The screens before this one."""


class Check(Schema):
    """One condition. Give exactly one subject."""

    probe: str | None = None
    equals: str | None = None
    contains: str | None = None
    matches: Pattern | None = None
    screen: str | None = None
    """An element with this text, description, hint or id is showing."""
    checked: bool | Annotated[str, Field(pattern=r"^\{[\w.]+\}$")] | None = None
    title: bool = False
    """That element is the page's title."""
    under: str | None = None
    """A title. The check reads the last screen of that page on which its element showed."""
    xpath: Annotated[str, AfterValidator(checked_xpath)] | None = None
    ocr: str | None = None
    """The screenshot shows this text."""
    call: Hook | None = None
    """The user's function returns True."""
    phoneshell: Assertion | None = None
    app: str | None = None
    """This app is in the foreground."""
    answer: str | None = None
    type: AnswerType = "text"
    choices: tuple[str, ...] = ()
    reads: str | None = None
    """The answer gives the value that the screen last showed beside this label."""
    asked: Literal[True, "true"] | None = None
    """The agent put a question to the user."""
    words: str | None = Field(None, pattern=r"\S")
    """A milestone or veto that a model judges."""
    any: "tuple[Many[Check], ...] | None" = Field(None, min_length=1)
    """A milestone with alternative branches, each of them milestones in order."""
    ever: bool = False
    """Any screen of the episode will do, and not only the last."""
    anew: bool = False
    """A milestone that begins another sequence, which may come before those above it or after them."""
    negate: bool = False

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if sum(getattr(self, subject) is not None for subject in _SUBJECTS) != 1:
            raise ValueError(f"a check needs exactly one of {', '.join(_SUBJECTS)}")
        if sum(x is not None for x in (self.equals, self.contains, self.matches)) != (self.probe is not None):
            raise ValueError("a probe check, and no other, takes exactly one of equals, contains and matches")
        if (self.checked is not None or self.title) and self.screen is None:
            raise ValueError("`checked` and `title` belong to a screen check")
        if self.under is not None and self.screen is None and self.reads is None:
            raise ValueError("`under` belongs to a screen or reads check")
        if self.ever and not self.reads_the_screen:
            raise ValueError("`ever` belongs to a screen, xpath, ocr or app check")
        if (self.type == "choice") != bool(self.choices):
            raise ValueError("an answer of type choice, and no other, lists its choices")
        if self.negate and (self.words or self.any):
            raise ValueError("`words` and `any` take no `negate`; say it in the words, or in each branch")
        if not all(self.any or ()):
            raise ValueError("each branch of `any` needs a milestone")
        return self

    @property
    def reads_the_screen(self) -> bool:
        return any(subject is not None for subject in (self.screen, self.xpath, self.ocr, self.app))

    def holds(self, evidence: Evidence) -> bool | None:
        """None if what it reads is missing, or if no one moment can tell."""
        found = None if self.words or self.any else self._found(evidence)
        # With `under`, the last sighting is the one that counts.
        if (
            self.ever
            and self.under is None
            and any(self._found(Evidence(screen)) for screen in evidence.earlier)
        ):
            found = True
        return None if found is None else found != self.negate

    def _found(self, evidence: Evidence) -> bool | None:
        if self.asked:
            return evidence.asked
        if self.answer is not None:
            return evidence.answer is not None and is_right(
                evidence.answer, self.answer, self.type, self.choices
            )
        if self.probe is not None:
            output = evidence.state.get(self.probe)
            return None if output is None else self._fits(output)
        if name := self.call or (self.phoneshell and str(self.phoneshell)):
            return evidence.state[name] == "true" if name in evidence.state else None
        screen = evidence.screen
        if self.ocr is not None:
            # OCR is unsure of spaces, and a line can break anywhere.
            read = screen.ocr if screen else None
            return None if read is None else _unspaced(self.ocr) in _unspaced(read)
        if self.app is not None:
            return None if screen is None else screen.app == self.app
        if screen is None or screen.elements is None:
            return None
        if self.xpath is not None:
            return finds(self.xpath, screen)
        seen = (s for s in (screen, *reversed(evidence.earlier)) if self.is_on_its_page(s))
        if self.reads is not None:
            value = next(filter(None, (value_beside(s, self.reads) for s in seen)), None)
            return bool(value and evidence.answer and gives(evidence.answer, value, self.reads, self.under))
        sightings = map(self._sighting, [screen] if self.under is None else seen)
        return next((found for found in sightings if found is not None), False)

    def is_on_its_page(self, screen: Screen) -> bool:
        return self.under is None or has_title(screen, self.under)

    def _sighting(self, screen: Screen) -> bool | None:
        """Whether its element is as it should be. None if that is not in sight."""
        name = str(self.screen)
        if self.title:
            return has_title(screen, name) or None
        if self.checked is not None and (switches := switches_called(screen, name)):
            return any(switch.checked == self.checked for switch in switches)
        if self.checked is not None and self.under is not None:
            return None
        return (
            any(self.checked in (None, e.checked) for e in screen.elements or () if is_called(e, name))
            or None
        )

    def _fits(self, output: str) -> bool:
        if self.equals is not None:
            return output.strip() == self.equals
        if self.contains is not None:
            return self.contains in output
        return re.search(str(self.matches), output, re.MULTILINE) is not None

    def __str__(self) -> str:
        given = self.model_dump(exclude_defaults=True, exclude={"anew"})
        given |= {"phoneshell": self.phoneshell} if self.phoneshell else {}
        return ", ".join(f"{key}: {short(value) if key == 'call' else value}" for key, value in given.items())


def leaves(checks: Iterable[Check]) -> Iterator[Check]:
    """In order, with every branch in place of each `any`."""
    for check in checks:
        yield from leaves(c for branch in check.any for c in branch) if check.any else [check]


def _unspaced(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
