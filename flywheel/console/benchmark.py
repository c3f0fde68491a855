"""The Benchmark page. Whatever needs a round's tasks or results is fetched after the page."""

from itertools import pairwise
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response

from flywheel.bench.overview import brief_report, round_overview
from flywheel.bench.reports.files import charts_of, report_csv, report_html
from flywheel.bench.reports.tables import of_report
from flywheel.bench.store import DEFAULT
from flywheel.console.launching import Launch, Word, apart, jobs_of, presets_of, shown
from flywheel.console.pages import link, render, workspace_of
from flywheel.learning.models import list_models
from flywheel.running.jobs import find_job

router = APIRouter()

_TASKS_A_PAGE = 50


class SittingLaunch(Launch):
    bench: Word | None = None
    round: int | None = None
    model: Word | None = None
    name: Word | None = None


class EvolutionLaunch(Launch):
    bench: Word
    best: Word | None = None


@router.get("/benchmark")
def newest(request: Request) -> Response:
    names = workspace_of(request).benches.names()
    return _page(request, DEFAULT if DEFAULT in names else names[-1] if names else None, None)


@router.post("/benchmark/sit")
def sit(request: Request, form: SittingLaunch) -> dict[str, str]:
    benches = workspace_of(request).benches
    number = form.round if form.bench in benches.names() else None
    return form.start(request, "launch_sitting", form.bench, number, form.model, form.name)


@router.post("/benchmark/evolve")
def evolve(request: Request, form: EvolutionLaunch) -> dict[str, str]:
    return form.start(request, "launch_evolution", form.bench, form.best)


@router.get("/benchmark/jobs/{number:int}")
def job(request: Request, number: int) -> Response:
    workspace = workspace_of(request)
    return render(request, "run.html", run=None, one=shown(workspace, find_job(workspace, number)))


@router.get("/benchmark/{name}")
def bench(request: Request, name: str, round: int | None = None) -> Response:
    return _page(request, name, round)


@router.get("/benchmark/{name}/round")
def one_round(
    request: Request,
    name: str,
    round: int | None = None,
    only: str = "",
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    """`only` is AXIS:VALUE."""
    workspace = workspace_of(request)
    number = workspace.benches.numbered(name, round)
    overview, (axis, _, value) = round_overview(workspace, name, number), only.partition(":")
    rows = [row for row in overview.rows if not only or row.cell._asdict().get(axis) == value]
    return render(
        request,
        "bench_round.html",
        overview=overview,
        charts=charts_of(None),
        only=only,
        matching=len(rows),
        rows=rows[(page - 1) * _TASKS_A_PAGE : page * _TASKS_A_PAGE],
        page=page,
        pages=-(-len(rows) // _TASKS_A_PAGE),
        address=lambda **view: link(f"/benchmark/{name}", round=number, **view) + "#tasks",
    )


@router.get("/benchmark/{name}/results")
def results(request: Request, name: str) -> Response:
    if not (report := brief_report(workspace_of(request), name)):
        return Response()
    neighbours = [{a.model, b.model} for a, b in pairwise(report.models)]
    return render(
        request,
        "bench_results.html",
        report=report,
        charts=charts_of(report),
        tables={table.title: table for table in of_report(report)},
        pairs=[pair for both in neighbours for pair in report.pairs if {pair.a, pair.b} == both],
    )


@router.get("/benchmark/{name}/report.{kind}")
def download(request: Request, name: str, kind: Literal["html", "csv"]) -> Response:
    workspace = workspace_of(request)
    report = apart(workspace, "flywheel.bench.overview:full_report", workspace.benches.named(name))
    return Response(
        (report_html if kind == "html" else report_csv)(report).encode(errors="backslashreplace"),
        media_type=f"text/{kind}",
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}-report.{kind}"},
    )


def _page(request: Request, name: str | None, round: int | None) -> Response:
    workspace = workspace_of(request)
    store, models = workspace.benches, list_models(workspace)
    return render(
        request,
        "benchmark.html",
        name=name,
        names=store.names(),
        number=store.numbered(name, round) if name else None,
        asked=round,
        numbers=store.numbers(name) if name else [],
        sittings=store.sittings(name) if name else [],
        mark=store.newest_verdict(name) if name else None,
        models=[model.name for model in sorted(models, key=lambda model: model.best)][::-1],
        presets=presets_of(workspace),
        jobs=jobs_of(workspace, "benchmark"),
    )
