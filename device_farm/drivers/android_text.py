"""Typing on Android: what `input text` can carry, and whether a text has arrived."""

import re
import shlex

from device_farm.errors import ActionRefused, UntypableText
from device_farm.screen import Screen


def input_command(text: str, serial: str, why_not_fast: str) -> str:
    """The command line that types this text and runs nothing in it."""
    if odd := re.findall(r"[^ -~\n]", text):
        raise UntypableText(
            f"{serial} cannot type {odd[0]!r}: plain adb types only printable ASCII and line breaks, and "
            f"{why_not_fast}. Nothing was typed.",
            "".join(odd),
        )
    # `input text` reads %s as a space and has no escape, so a literal one is typed in two halves.
    parts = [shlex.quote(part.replace(" ", "%s")) for part in re.split(r"(?<=%)(?=s)", text)]
    return " && ".join(f"input text {part}" for part in parts)


def as_dumped(text: str) -> re.Pattern[str]:
    """Matches the text in a tree. uiautomator2 writes an emoji as two dots; other dumps may write `?`."""
    return re.compile("".join(f"(?:{c}|[.?]{{1,2}})" if c > "\uffff" else re.escape(c) for c in text))


def confirm(text: str, before: Screen, after: Screen) -> None:
    """Raises ActionRefused if the screens show that the text did not arrive as given."""
    if before.elements is None or after.elements is None:
        return
    was, now = before.focused_field, after.focused_field
    if (was and was.password) or not any(e.text or e.editable for e in before.elements):
        return  # nothing here would show it
    shown = as_dumped(text)
    # The system's clipboard preview and the keyboard show the text even if the field refused it.
    old, new = (
        sum(len(shown.findall(e.text)) for e in s.elements or () if e.package in (s.app, ""))
        for s in (before, after)
    )
    if new > old or (now and now != was and shown.search(now.text)):
        return
    if now is None and was is None:
        raise ActionRefused("no field has the focus, and the screen does not show the text")
    if now and was and now.text == was.text:
        raise ActionRefused("the field did not take the text, and is unchanged")
    cause = "a line break may act as the Enter key" if "\n" in text else "the field may have altered it"
    raise ActionRefused(f"the screen does not show the text as given; {cause}")
