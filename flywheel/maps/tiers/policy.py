"""The tiers as one policy."""

import threading
import time
from collections.abc import Sequence
from typing import get_args

from device_farm.device import Platform
from device_farm.episodes.records import Prefix, Reply
from flywheel.maps.records import AppMap
from flywheel.maps.tiers.course import Course, Means, Question
from flywheel.maps.tiers.routing import Router

_MOST_COURSES = 4096


class Tiers:
    """It sees what a learner sees. Between steps it remembers only how it routed each episode's request."""

    def __init__(self, maps: Sequence[AppMap], means: Means) -> None:
        self._means, self._lock = means, threading.Lock()
        self._routers = {one: Router([m for m in maps if m.platform == one]) for one in get_args(Platform)}
        self.courses: dict[str, Course] = {}
        """By their episodes' keys, the latest last."""
        self.concurrency = min(
            (m.chat.endpoint.concurrency if m.chat else 1 for m in means.models), default=1
        )

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        courses = [self._course(prefix) for prefix in prefixes]
        while asking := [(c, c.pending) for c in courses if isinstance(c.pending, Question)]:
            model = asking[0][1].model
            batch, began = (
                [(c, asked.prefix) for c, asked in asking if asked.model is model],
                time.perf_counter(),
            )
            replies = model.policy.act([prefix for _, prefix in batch])
            seconds = time.perf_counter() - began
            for (course, _), reply in zip(batch, replies, strict=True):
                course.hear(reply, seconds)
        return [course.pending for course in courses if isinstance(course.pending, Reply)]

    def _course(self, prefix: Prefix) -> Course:
        with self._lock:
            course = self.courses.pop(prefix.key, None)
            if course is None or course.at > len(prefix.steps) or course.request != prefix.instruction:
                on_ios = any(element.role.startswith("XCUI") for element in prefix.screen.elements or ())
                course = Course(
                    self._means, self._routers["ios" if on_ios else "android"], prefix.instruction
                )
            self.courses[prefix.key] = course
            if len(self.courses) > _MOST_COURSES:
                del self.courses[next(iter(self.courses))]
        course.see(prefix)
        return course
