"""Makes tasks from a template."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from device_farm.tasks.checks import leaves
from device_farm.tasks.hooks import short
from device_farm.tasks.placeholders import fill
from device_farm.tasks.schema import Harder, Provocation, Source, TaskFile, TemplateSpec, Value
from device_farm.tasks.task import (
    Apps,
    Chore,
    Plan,
    Script,
    Split,
    Task,
    chores_on,
    digest,
    package_of,
    split_of,
)
from device_farm.yaml_files import suggest

_DEFAULT_STEPS = 20
_SPARE_STEPS = 4


class Template:
    """A template together with what its file shares. Raises ValueError if the two do not fit."""

    def __init__(self, spec: TemplateSpec, shared: TaskFile) -> None:
        self.spec, self.id, self.provocations = spec, spec.id, shared.provocations
        self._apps = shared.apps
        self.params = {name: _values(source, shared) for name, source in spec.params.items()}
        self.extras = {name: _values(source, shared) for name, source in spec.extras.items()}
        self.size = math.prod(len(values) for values in self.params.values())
        """The number of instances."""
        whole = {
            "needs": tuple(dict.fromkeys(spec.needs + shared.needs)),
            "models": spec.models or shared.models,
            "platforms": spec.platforms or shared.platforms,
            "phone_tags": tuple(dict.fromkeys(spec.phone_tags + shared.phone_tags)),
            "accounts": shared.accounts if spec.accounts is None else spec.accounts,
            "risk": spec.risk or shared.risk,
            "setup": shared.setup + spec.setup,
            "start": shared.start + spec.start,
            "teardown": spec.teardown + shared.teardown,
            "probes": shared.probes | spec.probes,
            "may_change": shared.may_change | spec.may_change,
        }
        self.script: Script = spec.model_copy(update=whole)
        """With what its file shares, and its placeholders still in it."""
        self._body = self.script.model_dump(include=set(Script.model_fields), exclude_defaults=True)
        self._verify()

    @property
    def fingerprint(self) -> int:
        """It changes with anything that changes the tasks."""
        pools = {name: str(values) for name, values in (self.params | self.extras).items()}
        dumps = [part.model_dump(exclude_defaults=True) for part in (self.spec, *self.provocations)]
        return digest(_portable(self._body), self._apps, pools, _portable(dumps))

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

    def index_of(self, params: Mapping[str, Value]) -> int:
        """The instance with these parameters. Raises ValueError if there is none."""
        index = 0
        for name, values in reversed(self.params.items()):
            value = int(str(params[name])) if isinstance(values, range) else params[name]
            index = index * len(values) + values.index(value)
        return index

    def task(self, index: int, seed: int = 0, given: Mapping[str, Value] | None = None) -> Task:
        """Instance `index`, with its wording, and the extras that are not `given`, drawn from the seed."""
        rng = random.Random(digest(self.id, index, seed))
        params = self._combination(index)
        chosen = {**(given or {}), **params}
        for name, values in self.extras.items():
            if name in chosen:
                continue
            # A look-alike that equals the target would make the task ambiguous.
            draws = (rng.choice(values) for _ in range(100))
            chosen[name] = next((v for v in map(_text, draws) if v not in chosen.values()), _text(values[0]))
        body = fill(self._body | {"instruction": rng.choice(self.spec.instruction)}, flat(chosen))
        moves = len(self.spec.solution)
        return Task(
            **_with_packages(body, self._apps),
            template=self.id,
            params=params,
            extras={name: chosen[name] for name in self.extras},
            split=self.split(index),
            apps=self._apps,
            max_steps=self.spec.max_steps
            or (moves + max(_SPARE_STEPS, moves // 2) if moves else _DEFAULT_STEPS),
        )

    def harder(self, values: Mapping[str, Value]) -> Harder:
        """The author's help, for the task that has these parameters and extras."""
        body = fill(self.spec.harder.model_dump(exclude_defaults=True), flat(values))
        for constraint in body.get("constraints", ()):
            _with_packages(constraint, self._apps)
        return Harder(**body)

    def _combination(self, index: int) -> dict[str, Value]:
        params = {}
        for name, values in self.params.items():
            index, at = divmod(index, len(values))
            params[name] = _text(values[at])
        return params

    def _verify(self) -> None:
        example = self.task(0)
        fill(self.spec.instruction, flat({k: _text(v[0]) for k, v in (self.params | self.extras).items()}))
        plans = [plan_of(p, example, random.Random(0), unseen=False) for p in self.provocations]
        constraints = self.harder(example.values).constraints
        checks = example.model_copy(update={"plans": tuple(plans)}).all_checks
        checks += [check for constraint in constraints for check in (*constraint.checks, *constraint.vetoes)]
        changing = [*example.may_change, *(probe for one in constraints for probe in one.may_change)]
        for probe in [*changing, *(check.probe for check in checks if check.probe is not None)]:
            if probe not in example.probes:
                raise ValueError(f"{probe!r} is not a probe; {suggest(probe, list(example.probes))}")
        if not all(c.screen or c.xpath or c.ocr or c.app or c.words for c in leaves(example.milestones)):
            raise ValueError("a milestone is a `screen`, `xpath`, `ocr` or `app` check, `words` or `any`")
        ruled = [*example.start, *example.checks, *(c for plan in plans for c in (plan.met, *plan.checks))]
        if any(check.any for check in checks) or any(check.words for check in ruled):
            raise ValueError("`any` belongs under `milestones`, and `words` there or under `vetoes`")
        if any(check.answer is not None or check.reads or check.asked for check in example.start):
            raise ValueError("at the `start` the agent has neither answered nor asked")
        undoing = [*example.teardown, *(entry for plan in plans for entry in plan.teardown)]
        if any(chore.needs_shell for chore in _chores(undoing)):
            raise ValueError(
                "revoke, clear_app and network belong in a setup; the teardown undoes them itself"
            )
        chores = _chores([*undoing, *example.setup, *(entry for plan in plans for entry in plan.setup)])
        named = [app for c in chores for app in (c.open_app, c.stop_app, c.clear_app, c.app)]
        for app in [*example.needs, *example.named_apps, *named, *(check.app for check in checks)]:
            if not app or isinstance(self._apps.get(package := package_of(app, self._apps)), dict):
                continue
            if "." not in package:
                cure = (
                    f"add `apps: {{{app}: PACKAGE}}`, with the id that `flywheel screen show` prints for it"
                )
                raise ValueError(
                    f"{app!r} is not a package or a name under `apps`; "
                    f"{suggest(app, list(self._apps)) if self._apps else cure}"
                )


def _chores(entries: list[str | Chore]) -> list[Chore]:
    both = (*chores_on("android", entries), *chores_on("ios", entries))
    return [entry for entry in both if isinstance(entry, Chore)]


def _portable(node: Any) -> Any:
    """Without the folders of its hooks, so that moving a task file changes nothing."""
    if isinstance(node, dict):
        return {k: short(v) if k == "call" and isinstance(v, str) else _portable(v) for k, v in node.items()}
    return [_portable(child) for child in node] if isinstance(node, list | tuple) else node


def plan_of(provocation: Provocation, task: Task, rng: random.Random, *, unseen: bool) -> Plan:
    """Draw a wording, and a moment before the solution's last input."""
    inputs = sum(move.parts[0] not in ("ask_user", "answer", "read", "hand_off") for move in task.solution)
    values = {
        "variant": rng.choice(provocation.unseen_variants if unseen else provocation.variants),
        "step": str(rng.randint(1, max(1, (inputs or task.length) - 1))),
        "cause": provocation.cause,
    }
    body = provocation.model_dump(include=set(Plan.model_fields), exclude_defaults=True)
    return Plan(**_with_packages(fill(body, values), task.apps) | {"unseen": unseen or provocation.unseen})


def _with_packages(body: dict[str, Any], apps: Apps) -> dict[str, Any]:
    """Puts packages in place of the app names that a phone's own words are compared with."""
    checks = [check for field in ("start", "checks", "milestones", "vetoes") for check in body.get(field, ())]
    checks.append(body.get("met", {}))
    for check in checks:
        checks += [inner for branch in check.get("any") or () for inner in branch]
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


def flat(chosen: Mapping[str, Any]) -> dict[str, str]:
    """By the names that placeholders use."""
    texts: dict[str, str] = {}
    for name, value in chosen.items():
        texts |= (
            {f"{name}.{key}": text for key, text in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
    return texts
