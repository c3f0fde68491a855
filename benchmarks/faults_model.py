"""A model server that is always right when it answers, and whose every reply carries a mark of its own."""

import json
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, cycle

from benchmarks.faults_audit import Mark, Said
from benchmarks.faults_phones import Shelf
from benchmarks.faults_tasks import kind_of, number_in, task_of
from device_farm.actions import Action, Target
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.episodes.solution import SolutionPolicy, advice
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.ports import HOST
from training.dialects.elements import ElementsDialect

REPLY_S = 0.1
_WIDTH, _HEIGHT = VirtualPhone().size
_ERRORS_IN_A_ROW = 3

Response = tuple[int, bytes] | None
"""A status and a body; None closes the connection."""


def mark_of(action: Action) -> Mark | None:
    if action.x is None or action.y is None:
        return action.text
    return round(action.x * _WIDTH), round(action.y * _HEIGHT)


class Model:
    """It knows each screen on a task's way from a rehearsal. On any other it can only stop."""

    def __init__(self, shelf: Shelf) -> None:
        self.said: dict[Mark, Said] = {}
        self.errors, self.down = 0, False
        self._shelf, self._lock, self._random = shelf, threading.Lock(), random.Random(0)
        self._serials, self._owed = count(), Counter[int]()
        self._way = dict(_rehearsed())
        self._errors = cycle(
            [
                *((status, b'{"error": {"message": "try again"}}') for status in (500, 503, 429, 400)),
                (200, b"<html>Bad gateway</html>"),
                _completion("tap at 0", "abort"),
                None,
            ]
        )

    def respond(self, prompt: str) -> Response:
        time.sleep(REPLY_S)
        number, shelf = number_in(prompt.partition("\n")[0]), self._shelf
        phones = [phone for phone in shelf.phones if phone.playing == number]
        if phones and shelf.take("model_error", 0.3):
            shelf.strike("model_error", phones, fatal=False)
            self._owed[number] = self._random.choice((1, _ERRORS_IN_A_ROW))
        elif phones and shelf.take("reboot_between_steps", 0.3):
            shelf.strike("reboot_between_steps", phones)
            phones[0].reboot_now()
        with self._lock:
            if self.down or self._owed[number] > 0:
                self.errors += 1
                self._owed[number] -= 1
                return next(self._errors)
            return _completion(self._reply(number, prompt), "stop")

    def _reply(self, number: int, prompt: str) -> str:
        step, target = self._way.get(_place(number, prompt), (0, Target(Action("done"))))
        if target.action.kind == "done":
            return "done"
        if target.bounds is None:
            self.said[text := f"Item {number} {next(self._serials)}"] = Said(number, step)
            return f"type {text}"
        left, top, right, bottom = target.bounds
        while True:
            x = self._random.randrange(round(left * _WIDTH) + 2, round(right * _WIDTH) - 2)
            y = self._random.randrange(round(top * _HEIGHT) + 2, round(bottom * _HEIGHT) - 2)
            if (x, y) not in self.said:
                self.said[x, y] = Said(number, step)
                return f"tap at {x / _WIDTH:.5f} {y / _HEIGHT:.5f}"

    @contextmanager
    def served(self) -> Iterator[str]:
        """Gives its URL."""
        respond = self.respond

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if response := respond(request["messages"][-1]["content"]):
                    with suppress(ConnectionError):
                        self.send_response(response[0])
                        self.send_header("Content-Length", str(len(response[1])))
                        self.end_headers()
                        self.wfile.write(response[1])

            def log_message(self, *_: object) -> None:
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        with Server((HOST, 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"http://{HOST}:{server.server_port}/v1"
            finally:
                server.shutdown()


def _rehearsed() -> Iterator[tuple[tuple[str, str], tuple[int, Target]]]:
    for number in {kind_of(number): number for number in range(10)}.values():
        task = task_of(number)
        episode = run_episode(VirtualPhone(), Job("rehearsal", 0, task), SolutionPolicy(task))
        for step, target in enumerate(advice(task, episode.prefix(len(task.solution)))):
            assert target is not None
            prompt = ElementsDialect().prompt(episode.prefix(step))[-1]["content"]
            yield _place(number, prompt), (step, target)


def _place(number: int, prompt: str) -> tuple[str, str]:
    """The kind of task, and the screen without its numbers."""
    return kind_of(number), re.sub(r'[\d "]', "", prompt.partition("\nApp:")[2])


def _completion(text: str, finish_reason: str) -> Response:
    choice = {"message": {"content": text}, "finish_reason": finish_reason}
    return 200, json.dumps({"choices": [choice]}).encode()
