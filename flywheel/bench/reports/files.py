"""A report as CSV, and as one HTML page that needs nothing else."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path

import jinja2

from device_farm.errors import InputError
from device_farm.store.atomic import write_file
from device_farm.user_files import user_path
from flywheel.bench.compare import Pair, roughly
from flywheel.bench.reports import tables
from flywheel.bench.reports.report import Report
from flywheel.bench.scores import Score
from flywheel.spreadsheet import csv_text

_FIGURES = [field.name for field in fields(Score) if field.name not in ("model", "unscored")]
_BESIDE = ["unscored", "ability", "ability_low", "ability_high", "easy", "hard"]
_COLOURED_CAUSES = 8
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def report_csv(report: Report) -> str:
    """A row for each model, and for each of its rounds, places on an axis and causes."""
    header = ["model", "by", "value", *_FIGURES, *_BESIDE]
    return csv_text(header, ([row.get(name) for name in header] for row in _rows(report)))


def pairs_csv(pairs: Iterable[Pair]) -> str:
    header = [field.name for field in fields(Pair)]
    rows = (vars(pair) | {"different_versions": ", ".join(pair.different_versions)} for pair in pairs)
    return csv_text(header, (list(row.values()) for row in rows))


def report_html(report: Report) -> str:
    return _TEMPLATES.get_template("report.html").render(_drawn_from(report), tables=tables.of_report(report))


def charts_of(report: Report | None) -> jinja2.environment.TemplateModule:
    """The macros of charts.html, for another page. `axis` and `interval` need no report."""
    return _TEMPLATES.get_template("charts.html").make_module(_drawn_from(report) if report else {})


def require_apart(outputs: Iterable[Path | None], sources: Sequence[str]) -> None:
    """Refuses an output that would overwrite a source, or another output."""
    taken = {user_path(source).resolve() for source in sources}
    for path in filter(None, outputs):
        if (place := user_path(path).resolve()) in taken or place.is_dir():
            raise InputError(f"{path} is a folder, or is read or written already; choose another file name")
        taken.add(place)


def save(path: Path, text: str) -> None:
    try:
        write_file(user_path(path), text.encode(errors="backslashreplace"))
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from error


def _drawn_from(report: Report) -> dict[str, object]:
    levels = [
        *(bound for ability in report.ability.values() for bound in (ability.low, ability.high)),
        *(sat.difficulty for sat in report.rounds if sat.difficulty is not None),
    ]
    causes = sum(map(Counter, report.causes.values()), Counter[str]())
    return {
        "report": report,
        "pairs": {key: pair for pair in report.pairs for key in ((pair.a, pair.b), (pair.b, pair.a))},
        "placed": _placed(report),
        "least": math.floor(min(levels, default=0)),
        "most": math.ceil(max(levels, default=1)),
        "causes": [cause for cause, _ in causes.most_common(_COLOURED_CAUSES)],
        "roughly": roughly,
    }


def _rows(report: Report) -> Iterator[dict[str, object]]:
    def row(score: Score, by: str, value: object) -> dict[str, object]:
        return vars(score) | {"by": by, "value": value, "unscored": sum(score.unscored.values())}

    gaps = {gap.model: {"easy": gap.easy, "hard": gap.hard} for gap in report.gaps}
    abilities = {
        m: {"ability": a.value, "ability_low": a.low, "ability_high": a.high}
        for m, a in report.ability.items()
    }
    for score in report.models:
        yield row(score, "all", None) | abilities.get(score.model, {}) | gaps.get(score.model, {})
    for sat in report.rounds:
        yield from (row(score, "round", sat.round) for score in sat.models)
    for axis, values in report.axes.items():
        yield from (row(score, axis, value) for value, scores in values.items() for score in scores)
    for model, causes in report.causes.items():
        yield from ({"model": model, "by": "cause", "value": c, "trials": n} for c, n in causes.items())


def _placed(report: Report) -> list[list[str]]:
    """For each round, the models that sat no later one, the weakest first."""
    last = {score.model: sat.round for sat in report.rounds for score in sat.models}
    return [[m for m in reversed(report.ability) if last.get(m) == sat.round] for sat in report.rounds]
