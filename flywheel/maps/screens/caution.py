"""What a crawl does not tap, and why. It judges by words and layout, as it cannot know what a tap does."""

import re
from collections.abc import Sequence

from device_farm.episodes.guard import risk_of
from device_farm.screen import Screen
from flywheel.maps.screens.reading import Item, view_of
from flywheel.maps.screens.words import asks_to_choose, id_words, says, why_avoided

CHOOSES, ASKED = "it would make a choice", "you asked to avoid"
_NEVER = {"switch": "it is a switch", "choice": "it is a choice", "field": "it takes input"}
_CORNER = 0.15
_READ = re.compile(r"en|zh(?![-_](hant|tw|hk|mo))|$", re.IGNORECASE)


def why_unread(locale: str) -> str:
    """Empty where its words are known, or the phone does not say."""
    known = "what not to tap is known only by English and simplified Chinese words"
    return "" if _READ.match(locale) else f"is set to {locale}, and {known}"


def why_skipped(item: Item, screen: Screen, avoid: Sequence[str] = ()) -> str:
    """Empty if it may be tapped, or is mere text. `avoid` are the user's own words."""
    mapped, view = item.mapped, view_of(screen)
    if mapped.kind != "button" or mapped.skipped:
        return mapped.skipped or _NEVER.get(mapped.kind, "")
    if risk := risk_of(screen.touch(item.element).action, screen):
        return f"the guard forbids it ({risk})"
    said = f"{mapped.label} {mapped.value or ''}".casefold()
    if asked := next((words for words in avoid if words.casefold() in said), None):
        return f"{ASKED} {asked!r}"
    words = id_words(mapped.label)
    names = [mapped.label] if item.worded else [" ".join(words[start:]) for start in range(len(words))]
    if why := next(filter(None, map(why_avoided, names)), ""):
        return why
    if any(says("opens", name) for name in names):
        return ""
    if not item.worded:
        is_drawer = max(mapped.center or (1,)) < _CORNER and not view.floats
        return "" if is_drawer else "it has no words that say what it does"
    if asks_to_choose(view.title):
        return CHOOSES
    is_menu = not view.title and all(other.mapped.kind == "button" for other in view.items)
    return "it would answer a dialog" if view.floats and not is_menu else ""
