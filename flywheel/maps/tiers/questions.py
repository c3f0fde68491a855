"""The two questions that a chat model may be asked about a request: where it goes, and whether it is done."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from anomaly_taxonomy.asking import Budget, ask, quoted, show_screen
from anomaly_taxonomy.chat import Chat
from device_farm.screen import Screen
from flywheel.maps.tiers.exact import asked_state
from flywheel.maps.tiers.parts import Deed, Part, Place
from flywheel.maps.tiers.phrases import Words
from flywheel.maps.tiers.routing import Router

_CHARACTERS = 8000
_MOST_LABELS = 20
_ROUTE = """\
You plan a request to a phone. A program can reach the numbered screens below by itself. There it can \
turn one switch on or off, pick one choice, or read one value. An agent that sees the screen does all \
the rest.

Give one part for each app that the request needs, in order, and more only where the program can do each \
alone. For each part, say what it must do in the user's language, keeping every name, number and \
condition. Name the screen from which least is left to do, or null if none helps. Set `whole` only if \
reaching that screen, and the `deed` if there is one, leaves nothing of the part undone."""
_CHECK = """\
Someone gave a phone a request, and an agent says that it has finished. From the last screen, and the \
agent's answer if it gave one, decide whether the request has been carried out. Say `unclear` if this \
screen cannot show that."""


class _Part(BaseModel):
    request: str = Field(min_length=1, max_length=2000)
    screen: int | None = None
    row: str = Field("", description="Where the way passes (a row): that row's label")
    deed: Literal["on", "off", "choose", "read"] | None = None
    label: str = Field("", description="Of the deed's element, exactly as listed")
    whole: bool = False


class _Plan(BaseModel):
    parts: list[_Part] = Field(min_length=1, max_length=6)


class Check(BaseModel):
    reason: str = ""
    done: Literal["yes", "no", "unclear"]


def ask_route(chat: Chat, request: str, earlier: Sequence[str], router: Router) -> list[Part] | None:
    """One call, with text alone. None if the reply cannot be read."""
    places, lines = _catalogue(Words(request), router.places)
    material = [*lines, *(f"Earlier: {quoted(note)}" for note in earlier), f"Request: {quoted(request)}"]
    if not (plan := ask(chat, _ROUTE, material, _Plan, max_tokens=1024)):
        return None
    hedged, alone = router.is_hedged(request), len(plan.parts) == 1
    if hedged and not alone:
        return None  # A condition could be lost between the parts.
    return [
        _vetted(said, request if alone else said.request, Words(request), places.get(said.screen), hedged)
        for said in plan.parts
    ]


def ask_check(chat: Chat, request: str, answer: str, screen: Screen, *, sees: bool) -> Check | None:
    shown = show_screen(screen, Budget(characters=_CHARACTERS, pictures="always" if sees else "never"))
    said = [f"Request: {quoted(request)}", *([f"The agent's answer: {quoted(answer)}"] if answer else [])]
    return ask(chat, _CHECK, [*said, "Last screen:", *shown], Check, sealed=True, max_tokens=512)


def _vetted(said: _Part, text: str, request: Words, place: Place | None, hedged: bool) -> Part:
    """What the map or the request does not bear out is dropped, and left to a model that sees the screen."""
    if place is None:
        return Part(text)
    begun = Part(text, (place,))
    if hedged or not said.whole or (place.record and not request.find([said.row])):
        return begun
    if said.deed is None:
        return Part(text, (place,), True, (), said.row, unproven=True) if request.say("open") else begun
    kinds = {"choose": ("choice",), "read": ("switch", "text", "button")}.get(said.deed, ("switch",))
    element = next((e for e in place.screen.elements if e.label == said.label and e.kind in kinds), None)
    if element is None:
        return begun
    if said.deed != "read":
        rest = request.all - request.find([element.label])
        contradicted = said.deed != "choose" and asked_state(request, rest) not in (None, said.deed)
        if contradicted or place.screen.save or request.ask:
            return begun
    deed = Deed("on" if said.deed == "choose" else said.deed, element)
    return Part(text, (place,), True, (deed,), said.row, unproven=True)


def _catalogue(request: Words, places: Sequence[Place]) -> tuple[dict[int | None, Place], list[str]]:
    """As many screens as fit: those that share most words with the request, then the shallowest."""

    def remoteness(place: Place) -> tuple[int, int]:
        labels = [*place.names, *(element.label for element in place.screen.elements if element.fixed)]
        return -len(request.find(labels)), len(place.way)

    listed: dict[int | None, Place] = {}
    lines, left = ["Screens:"], _CHARACTERS
    for number, place in enumerate(sorted(places, key=remoteness), 1):
        own = [e for e in place.screen.elements if e.fixed and (e.value is not None or not e.leads_to)]
        words = [quoted(str(place)), *([quoted(about, 200)] if (about := place.screen.description) else [])]
        line = f"{number}. {' '.join(words)}: " + ", ".join(
            f"{e.kind} {quoted(e.label)}" for e in own[:_MOST_LABELS]
        )
        if (left := left - len(line)) < 0:
            break
        listed[number] = place
        lines.append(line)
    return listed, lines
