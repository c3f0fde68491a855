"""The Farm page: the wall of phones, and one phone in a person's hand."""

import base64
import time
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Body, FastAPI, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from device_farm.actions import Action, Key
from device_farm.errors import InputError
from device_farm.fleet.errands import Input
from device_farm.fleet.messages import Glimpse, PhoneStatus
from device_farm.screen import Screen
from flywheel.console.pages import html_of, render, workspace_of
from flywheel.devices.phone_states import by_urgency, known_states
from flywheel.devices.register import add_devices
from flywheel.devices.upkeep import Checkup, check_devices
from flywheel.devices.wall import Held, Wall
from flywheel.devices.wall_process import WallProcess
from flywheel.labelling.demonstrations import Choice, task_choices

_walls = WallProcess()


@asynccontextmanager
async def _giving_back(_: FastAPI) -> AsyncIterator[None]:
    yield
    await run_in_threadpool(_walls.close)


router = APIRouter(prefix="/farm", lifespan=_giving_back)

Text = Annotated[str, Body(embed=True)]
Words = Annotated[str, Body()]
Point = Annotated[float | None, Field(ge=0, le=1)]


class Gesture(BaseModel):
    kind: Literal["tap", "long_press", "swipe", "type", "key", "erase"]
    x: Point = None
    y: Point = None
    x2: Point = None
    y2: Point = None
    key: Key | None = None
    text: str | None = Field(None, repr=False)
    count: int = Field(1, ge=1, le=200)
    secret: bool | None = None

    def as_input(self) -> Input:
        if self.kind == "erase":
            return Input(erase=self.count)
        points = (None,) * 4 if self.kind == "type" else (self.x, self.y, self.x2, self.y2)
        try:
            return Input(Action(self.kind, *points, text=self.text, key=self.key), secret=self.secret)
        except ValueError as error:
            raise InputError(str(error)) from error


@router.get("")
def page(request: Request) -> Response:
    return _wall(request, "farm.html", known_states(workspace_of(request)), {})


@router.post("/look")
def look(request: Request, known: Annotated[dict[str, float], Body(embed=True)]) -> Response:
    """`known` has the phones that are in view, each with the time of the picture that it shows."""
    return _wall(request, "farm_wall.html", *_walls.call(request.app.state.folder, Wall.look, known))


@router.post("/add")
def add(request: Request, addresses: Words = "", tags: Words = "", accounts: Words = "") -> list[str]:
    """With no address, every phone that adb sees."""
    given, tagged, signed_in = (words.replace(",", " ").split() for words in (addresses, tags, accounts))
    outcomes = add_devices(workspace_of(request), given, attached=not given, tags=tagged, accounts=signed_in)
    return [outcome.message for outcome in outcomes if outcome.message]


@router.post("/check")
def check(request: Request, phone: Text) -> Checkup:
    return check_devices(workspace_of(request), [phone])[0]


@router.post("/pause")
def pause(request: Request, phone: Text) -> None:
    _walls.call(request.app.state.folder, Wall.pause, [phone])


@router.post("/resume")
def resume(request: Request, phone: Text) -> None:
    _walls.call(request.app.state.folder, Wall.resume, [phone])


@router.get("/phone")
def phone_page(request: Request, id: str) -> Response:
    status = next((status for status in known_states(workspace_of(request)) if status.id == id), None)
    return render(request, "farm_phone.html", id=id, phone=status)


@router.get("/tasks")
def tasks(request: Request) -> list[Choice]:
    return task_choices(workspace_of(request))


@router.post("/take")
def take(request: Request, phone: Text) -> dict[str, str]:
    return {"grip": _walls.call(request.app.state.folder, Wall.take, phone)}


@router.post("/drive")
def drive(
    request: Request, grip: Text, number: Annotated[int, Body()] = 0, gesture: Gesture | None = None
) -> dict[str, object]:
    given = gesture.as_input() if gesture else None
    return _shown(request, _walls.call(request.app.state.folder, Wall.drive, grip, number, given))


@router.post("/record")
def record(
    request: Request, grip: Text, instruction: Words = "", choice: Choice | None = None
) -> dict[str, object]:
    return _shown(request, _walls.call(request.app.state.folder, Wall.record, grip, choice or instruction))


@router.post("/stop")
def stop(
    request: Request, grip: Text, keep: Annotated[bool, Body()], answer: Words = "", hand_off: Words = ""
) -> dict[str, object]:
    ending = Action("answer", text=answer.strip()) if answer.strip() else Action("done")
    ending = Action("hand_off", anomaly=hand_off) if hand_off else ending
    return _shown(request, _walls.call(request.app.state.folder, Wall.stop, grip, ending if keep else None))


@router.post("/give-back")
def give_back(request: Request, grip: Text, seen_to: Annotated[bool, Body()] = True) -> None:
    _walls.call(request.app.state.folder, Wall.give_back, grip, seen_to=seen_to)


def _wall(
    request: Request, template: str, states: Sequence[PhoneStatus], glimpses: Mapping[str, Glimpse]
) -> Response:
    phones = by_urgency(states)
    return render(
        request,
        template,
        phones=phones,
        counts=Counter("in_hand" if phone.in_hand else phone.state for phone in phones),
        machines=len({phone.machine for phone in phones} - {""}),
        own=workspace_of(request).devices.known(),
        glimpses=glimpses,
        picture=partial(_picture, request),
        now=time.time(),
    )


def _shown(request: Request, held: Held) -> dict[str, object]:
    sight = held.sight
    return {
        "number": held.number,
        "waitsFor": held.waits_for,
        "instruction": held.instruction,
        "kept": held.kept,
        "picture": sight and sight.screen and _picture(request, sight.screen),
        **{name: sight and getattr(sight, name) for name in ("problem", "secret", "blind", "steps")},
    }


def _picture(request: Request, screen: Screen) -> str:
    """It travels in the answer, so it has no address and no browser keeps it."""
    jpeg = base64.b64encode(screen.screenshot or b"").decode()
    return html_of(request, "farm_picture.html", screen=screen, jpeg=jpeg)
