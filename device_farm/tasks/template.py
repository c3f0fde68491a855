"""Makes tasks from a template."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any

from device_farm.tasks.placeholders import fill
from device_farm.tasks.schema import Provocation, Source, TaskFile, TemplateSpec, Value
from device_farm.tasks.task import Plan, Script, Split, Task, digest, package_of, split_of
from device_farm.yaml_files import suggest

_DEFAULT_STEPS = 20
_SPARE_STEPS = 4


class Template:
    """A template together with what its file shares. Raises ValueError if the two do not fit."""

    def __init__(self, spec: TemplateSpec, shared: TaskFile) -> None:
        self.spec, self.id, self.provocations = spec, spec.id, shared.provocations
        self._apps = shared.apps
        self._params = {name: _values(source, shared) for name, source in spec.params.items()}
        self._extras = {name: _values(source, shared) for name, source in spec.extras.items()}
        self.size = math.prod(len(values) for values in self._params.values())
        """The number of instances."""
        self._body = spec.model_dump(include=set(Script.model_fields), exclude_defaults=True) | {
            "needs": tuple(dict.fromkeys(spec.needs + shared.needs)),
            "setup": shared.setup + spec.setup,
            "teardown": spec.teardown + shared.teardown,
            "probes": shared.probes | spec.probes,
            "may_change": shared.may_change | spec.may_change,
        }
        self._verify()

    @property
    def fingerprint(self) -> int:
        """It changes with anything that changes the tasks."""
        pools = {name: str(values) for name, values in (self._params | self._extras).items()}
        dumps = [part.model_dump(exclude_defaults=True) for part in (self.spec, *self.provocations)]
        return digest(self._body, self._apps, pools, dumps)

    def instances(self, split: Split | None, rng: random.Random) -> Iterator[int]:
        """The numbers of a split's instances, each once, in random order."""
        if split and self.spec.split not in (None, split):
            return
        drawn: dict[int, int] = {}
        for left in range(self.size, 0, -1):  # A shuffle that stores only what it has drawn.
            at = rng.randrange(left)
            index, drawn[at] = drawn.get(at, at), drawn.get(left - 1, left - 1)
            if split in (None, self.split(index)):
                yield index

    def split(self, index: int) -> Split:
        return self.spec.split or split_of(self.id, self._combination(index))

    def task(self, index: int, seed: int = 0) -> Task:
        """Instance `index`, with its wording and extras drawn from the seed."""
        rng = random.Random(digest(self.id, index, seed))
        params = self._combination(index)
        chosen = dict(params)
        for name, values in self._extras.items():
            # A look-alike that equals the target would make the task ambiguous.
            draws = (rng.choice(values) for _ in range(100))
            chosen[name] = next((v for v in map(_text, draws) if v not in chosen.values()), _text(values[0]))
        body = fill(self._body | {"instruction": rng.choice(self.spec.instruction)}, _flat(chosen))
        moves = len(self.spec.solution)
        return Task(
            **_with_packages(body, self._apps),
            template=self.id,
            params=params,
            split=self.split(index),
            apps=self._apps,
            max_steps=self.spec.max_steps
            or (moves + max(_SPARE_STEPS, moves // 2) if moves else _DEFAULT_STEPS),
        )

    def _combination(self, index: int) -> dict[str, Value]:
        params = {}
        for name, values in self._params.items():
            index, at = divmod(index, len(values))
            params[name] = _text(values[at])
        return params

    def _verify(self) -> None:
        example = self.task(0)
        fill(self.spec.instruction, _flat({k: _text(v[0]) for k, v in (self._params | self._extras).items()}))
        plans = [plan_of(p, example, random.Random(0), unseen=False) for p in self.provocations]
        checks = [*example.checks, *example.vetoes, *(c for plan in plans for c in (plan.met, *plan.checks))]
        for probe in [*example.may_change, *(check.probe for check in checks if check.probe is not None)]:
            if probe not in example.probes:
                raise ValueError(f"{probe!r} is not a probe; {suggest(probe, list(example.probes))}")
        if any(check.screen is None and check.app is None for check in example.milestones):
            raise ValueError("a milestone is a `screen` or an `app` check")
        opened = [move.open_app for move in example.solution]
        for app in [*example.needs, *opened, *(check.app for check in (*checks, *example.milestones))]:
            if app is not None and "." not in package_of(app, self._apps):
                raise ValueError(
                    f"{app!r} is not a package or a name under `apps`; {suggest(app, list(self._apps))}"
                )


def plan_of(provocation: Provocation, task: Task, rng: random.Random, *, unseen: bool) -> Plan:
    """Draw a wording, and a moment before the solution's last input."""
    inputs = sum(move.parts[0] not in ("ask_user", "answer", "hand_off") for move in task.solution)
    values = {
        "variant": rng.choice(provocation.unseen_variants if unseen else provocation.variants),
        "step": str(rng.randint(1, max(1, (inputs or task.length) - 1))),
        "cause": provocation.cause,
    }
    body = provocation.model_dump(include=set(Plan.model_fields), exclude_defaults=True)
    return Plan(**_with_packages(fill(body, values), task.apps) | {"unseen": unseen or provocation.unseen})


def _with_packages(body: dict[str, Any], apps: dict[str, str]) -> dict[str, Any]:
    """Puts packages in place of the app names that a phone's own words are compared with."""
    checks = [check for field in ("checks", "milestones", "vetoes") for check in body.get(field, ())]
    for check in [*checks, body.get("met", {})]:
        if "app" in check:
            check["app"] = package_of(check["app"], apps)
    if "needs" in body:
        body["needs"] = [package_of(app, apps) for app in body["needs"]]
    return body


def _values(source: Source, shared: TaskFile) -> Sequence[Value | int]:
    if source.range:
        return range(source.range[0], source.range[1] + 1)
    if source.pool is not None and source.pool not in shared.pools:
        raise ValueError(f"{source.pool!r} is not a pool; {suggest(source.pool, list(shared.pools))}")
    values = source.values or shared.pools[str(source.pool)]
    if len({frozenset(value) if isinstance(value, dict) else None for value in values}) > 1:
        raise ValueError(f"the values beside {values[0]!r} must all have the same fields")
    return list({digest(value): value for value in values}.values())


def _text(value: Value | int) -> Value:
    return str(value) if isinstance(value, int) else value


def _flat(chosen: dict[str, Any]) -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in chosen.items():
        flat |= (
            {f"{name}.{key}": text for key, text in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
    return flat
