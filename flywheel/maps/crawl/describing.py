"""Asks a model what each screen of a map is for, and what else people call it."""

from collections.abc import Iterator

from pydantic import BaseModel

from anomaly_taxonomy.asking import ask, quoted
from anomaly_taxonomy.chat import Chat
from flywheel.maps.records import AppMap, MapScreen
from flywheel.progress import Progress, silent

_BRIEF = (
    "You are shown the labels on one screen of a phone app. Say in one short sentence what a person comes to "
    "this screen for. Then give up to five other names by which they might ask for it. Write in the language "
    "of the labels."
)
_MOST_LABELS, _MOST_ALIASES, _LONGEST, _LONGEST_ALIAS = 60, 5, 200, 40


class _Description(BaseModel):
    description: str
    aliases: list[str] = []


def described(app_map: AppMap, chat: Chat, progress: Progress = silent) -> Iterator[AppMap]:
    """The map after each answer. A screen that has a description is left alone, and no alias is removed.

    The model gets fixed labels only: no value, and nothing that is known to be the user's content.
    """
    screens = list(app_map.screens)
    wanting = [at for at, screen in enumerate(screens) if not screen.description]
    for done, at in enumerate(wanting, 1):
        if answer := ask(chat, _BRIEF, _material(app_map, screens[at]), _Description):
            names = [" ".join(alias.split())[:_LONGEST_ALIAS] for alias in answer.aliases[:_MOST_ALIASES]]
            screens[at] = screens[at].model_copy(
                update={
                    "description": " ".join(answer.description.split())[:_LONGEST],
                    "aliases": tuple(dict.fromkeys((*screens[at].aliases, *filter(None, names)))),
                }
            )
            yield AppMap(**app_map.model_dump(exclude={"screens"}), screens=tuple(screens))
        progress(f"describing {app_map.app}", done, len(wanting))


def _material(app_map: AppMap, screen: MapScreen) -> list[str]:
    ways = [e.label for s in app_map.screens for e in s.elements if e.leads_to == screen.id and e.fixed]
    title = "that of the record that it shows" if screen.title_varies else quoted(screen.title)
    return [
        f"App: {quoted(app_map.app)}",
        f"Title: {title}",
        *(f"Opened by: {quoted(label)}" for label in ways[:1]),
        *[f"{e.kind}: {quoted(e.label)}" for e in screen.elements if e.fixed][:_MOST_LABELS],
    ]
