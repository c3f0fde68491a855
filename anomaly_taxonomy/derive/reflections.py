"""What the agent thinks in a corrected sample."""

import re

from anomaly_taxonomy.correctors import TAXONOMY
from anomaly_taxonomy.derive.words import in_words, label_of, language_of, say
from anomaly_taxonomy.records import PERSON
from anomaly_taxonomy.review import Moment
from anomaly_taxonomy.taxonomy import causes
from device_farm.actions import Action
from device_farm.episodes.records import Prefix, Step

_HINDSIGHT = re.compile(
    r"\b(should(n't| not)? have|my (mistake|error)|mistakenly|wrongly|incorrectly|by mistake|the agent"
    r"|(was|made) (a mistake|wrong)|(the|a) wrong \w+ was|I \w+ the wrong)"
    r"|刚才|本应|本该|不该|误[点触]|错了|智能体",
    re.IGNORECASE,
)


def forethought(instruction: str, moment: Moment, right: Action) -> str:
    """It is trained as the thought on that screen, where the wrong step has not been taken."""
    if moment.reflection and (moment.source == PERSON or not _HINDSIGHT.search(moment.reflection)):
        return moment.reflection
    if moment.finding and moment.source == TAXONOMY:
        return causes()[moment.finding.cause].reflection
    language, screen = language_of(instruction), moment.screen
    wrong = None if moment.action == right else moment.action
    due, did = in_words(language, right, screen), wrong.kind if wrong else None
    meant, touched = label_of(right, screen), label_of(wrong, screen)
    if meant and touched and meant.name != touched.name:
        return say(language, "look_alike", name=meant.name, other=touched.name, right=due)
    if right.kind == "done":
        return say(language, "finished", right=due)
    if did == right.kind:
        return say(language, "exact_text" if did in ("type", "answer") else "next", right=due)
    phrases = {"done": "unfinished", "answer": "unfinished", "hand_off": "unhindered"}
    phrase = "next" if right.kind in ("hand_off", "ask_user") else phrases.get(did or "", "next")
    return say(language, phrase, right=due)


def afterthought(prefix: Prefix, wrong: Step, right: Action) -> str:
    """For the screen that a wrong step led to."""
    language = language_of(prefix.instruction)
    due = in_words(language, right, prefix.screen)
    if wrong.action is None:
        return say(language, "next", right=due)
    return say(language, "undo", wrong=in_words(language, wrong.action, wrong.screen), right=due)
