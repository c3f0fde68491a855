"""Splits a request by app, and routes each part by its words alone."""

import re
from collections.abc import Sequence

from flywheel.maps.records import AppMap
from flywheel.maps.tiers.exact import read_exactly
from flywheel.maps.tiers.nearest import nearest
from flywheel.maps.tiers.parts import Part, places_of
from flywheel.maps.tiers.phrases import ASKING, Words

_JOINT = re.compile(
    r"(?:[,;，；。]\s*|\.\s+|\s+|(?=然后|并且|接着))(?:(?:and|then|also|然后|并且|接着|再|并)(?![a-z])\s*)+"
    r"|[,;，；。]\s*|\.\s+|(?<=\?)\s+|(?<=？)|并|和",
    re.IGNORECASE,
)
_THEN = re.compile(r"\bthen\b|然后|接着|(?<=[,，;；])再", re.IGNORECASE)
_NEXT_SENTENCE = re.compile(rf"(?<=[?？。])|(?<=\.)\s|{_THEN.pattern}", re.IGNORECASE)
# What is to be written down is no part of the command, whatever it says.
_DICTATED = re.compile(
    r'"[^"]*"|“[^”]*”|「[^」]*」'
    r"|(?:[:：](?!\d)|\b(?:that says|saying|titled|called|named"
    r"|(?:remind|tell|ask) (?:\w+ ){1,2}(?:to|that))\b"
    r"|内容是|提醒我|告诉(?!我)).*?(?=[,，;] ?(?:and )?then\b|，然后|$)",
    re.IGNORECASE | re.DOTALL,
)
_MOST_CLAUSES = 12


class Router:
    def __init__(self, maps: Sequence[AppMap]) -> None:
        self.places = [place for app_map in maps for place in places_of(app_map)]
        self._labels = [e.label for place in self.places for e in place.screen.elements if e.fixed]

    def route(self, request: str) -> list[Part]:
        spans = self._clauses(request)
        if whole := self._exactly(request, spans):
            return whole
        if self.is_hedged(request):
            return [self._roughly(request)]
        return [
            part
            for group in self._by_app(request, spans)
            for part in self._exactly(request, group) or [self._roughly(_text(request, group))]
        ]

    def is_hedged(self, request: str) -> bool:
        """Whether it has a negation or a condition, other than in a label such as Do Not Disturb."""
        words = Words(_command(request))
        labels = (at for at in words.each(self._labels) if not at <= words.say("hedge"))
        return bool(words.say("hedge", among=words.all.difference(*labels)))

    def _clauses(self, request: str) -> list[tuple[int, int]]:
        words, starts, ends = Words(request), [0], []
        kept = [(words.spans[min(at)][0], words.spans[max(at)][1]) for at in words.each(self._labels)]
        kept += [found.span() for found in _DICTATED.finditer(request)]
        for joint in _JOINT.finditer(request):
            if not any(start <= joint.start() < end for start, end in kept):
                ends.append(joint.start())
                starts.append(joint.end())
        spans = [(a, b) for a, b in zip(starts, [*ends, len(request)], strict=True) if _says(request[a:b])]
        return spans if 0 < len(spans) <= _MOST_CLAUSES else [(0, len(request))]

    def _exactly(self, request: str, spans: Sequence[tuple[int, int]]) -> list[Part] | None:
        """All the clauses on one screen, else each on its own."""
        clauses = [_in_full(request, span) for span in spans]
        if part := read_exactly(_text(request, spans), clauses, self.places):
            return [part]
        parts: list[Part] = []
        for span, clause in zip(spans, clauses, strict=True) if clauses[1:] else ():
            # "Turn on this and that"
            verbs = [
                f"{deed.verb} " for part in parts[-1:] for deed in part.deeds if deed.element.kind == "switch"
            ]
            text = request[slice(*span)]
            tries = (
                read_exactly(text, [verb + clause], self.places) for verb in ("", *verbs) if verb != "read "
            )
            if not (part := next(filter(None, tries), None)):
                return None
            parts.append(part)
        return parts or None

    def _by_app(self, request: str, spans: Sequence[tuple[int, int]]) -> list[list[tuple[int, int]]]:
        """A clause about another app begins a part, after "then" or if it is a command of its own."""
        groups = [[spans[0]]]
        for span in spans[1:]:
            clause, joint = request[slice(*span)], request[groups[-1][-1][1] : span[0]]
            before, now = self._app(_text(request, groups[-1])), self._app(clause)
            exact = [self._exactly(request, one) for one in (groups[-1], [span])]
            # Where an app is not known, the model might be parted from the rest of its own work.
            apart = before != now and (any(exact) or (before and now))
            own = exact[1] and not exact[1][0].row and before and re.search(r"\w", joint)
            if apart and (own or _THEN.search(joint)):
                groups.append([])
            groups[-1].append(span)
        return groups

    def _app(self, text: str) -> str | None:
        return next((place.app_map.package for place in self._roughly(text).places), None)

    def _roughly(self, text: str) -> Part:
        """It begins where its first step does."""
        first = _THEN.split(_command(text))[0]
        return Part(text, nearest(Words(first), self.places))


def _command(request: str) -> str:
    """Without what it dictates. A short quotation stays, as it may be a label."""
    return _DICTATED.sub(
        lambda found: found[0] if found[0][0] in '"“「' and len(found[0]) < 30 else " ", request
    )


def _in_full(request: str, span: tuple[int, int]) -> str:
    """The clause as its sentence means it: the last of `Is Wi-Fi on, and NFC off?` is no order.

    Empty if it could be either an order or a question.
    """
    start, end = span
    before, after = _NEXT_SENTENCE.split(request[:start])[-1], _NEXT_SENTENCE.split(request[end - 1 :])[0]
    clause, sentence = (
        Words(request[start:end]),
        Words(_DICTATED.sub(" ", before + request[start : end - 1] + after)),
    )
    if not sentence.ask or clause.say(*ASKING):
        return clause.text
    if clause.begin_with("on", "off", "set", "open"):
        return "" if sentence.have_question_mark else clause.text
    return f"is {clause.text}"


def _says(clause: str) -> bool:
    words = Words(clause)
    return bool(words.all - words.say("filler"))


def _text(request: str, spans: Sequence[tuple[int, int]]) -> str:
    """A part that is the whole request is that, to the letter."""
    (start, _), (_, end) = spans[0], spans[-1]
    return request[start if _says(request[:start]) else 0 : end if _says(request[end:]) else None].strip()
