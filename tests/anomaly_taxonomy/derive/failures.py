"""Failures on sketched screens, of tasks that have nothing but an instruction."""

import json
import re
from dataclasses import replace

from anomaly_taxonomy.chat import Completion
from anomaly_taxonomy.derive.samples import from_failure
from anomaly_taxonomy.endpoint import Endpoint
from anomaly_taxonomy.records import Diagnosis
from anomaly_taxonomy.review import review_episode
from device_farm.episodes.records import Episode, Job, Reply, Step
from device_farm.tasks.task import Task
from training.dialects.elements import ElementsDialect

DIALECT = ElementsDialect()


def episode_of(instruction, *path, **task):
    """Screens and replies in turn. The last reply leaves its screen as it was."""
    steps = tuple(
        Step(screen, Reply("learner", said, DIALECT.parse(said, screen)))
        for screen, said in zip(path[::2], path[1::2], strict=True)
    )
    task = Task(template="own", instruction=instruction, split="train", max_steps=20, **task)
    return Episode(Job("g", 0, task), "phone", "finished", steps=steps, last_screen=steps[-1].screen)


def derived(episode, step, cause="wrong_target", right=None, *, doubtful=False, moment=(), **options):
    """`right` is what a sibling did at the key error."""
    moments = review_episode(episode)
    if right:
        screen = moments[step].screen
        known = {"right": screen.target(DIALECT.parse(right, screen)), "source": "sibling", **dict(moment)}
        moments[step] = replace(moments[step], **known)
    return from_failure(episode, Diagnosis(step, cause, "", doubtful=doubtful), moments, **options)


def lessons(episode, samples, kind):
    """Each sample's instruction, if it has its own; its step; and its label."""
    return [
        (s.instruction, s.step, DIALECT.write(s.targets[0].action, s.prefix(episode).screen))
        for s in samples
        if s.kind == kind
    ]


class Teacher:
    """Gives its answers in turn, and the last from then on. A function is called for its answer."""

    endpoint = Endpoint()

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    def complete(self, messages, **_):
        self.asked.append(messages)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        seal = re.search(r'include "seal": "(\w+)"', messages[0]["content"])
        said = (answer() if callable(answer) else answer) | {"seal": seal and seal[1]}
        return Completion(json.dumps(said), whole=True)
