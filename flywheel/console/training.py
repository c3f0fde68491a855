"""The Training page: launch a run, follow it, and trace and promote its checkpoints."""

from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import JSONResponse

from device_farm.errors import InputError
from flywheel.browsing.curves import find_run, points_since, run_names
from flywheel.console import launching
from flywheel.console.launching import Launch, Offset, jobs_of, presets_of, shown
from flywheel.console.pages import render, workspace_of
from flywheel.learning.models import list_models, promote_model
from flywheel.running.jobs import find_job

router = APIRouter()
router.include_router(launching.router)


class RunLaunch(Launch):
    dry: bool = False


@router.get("/training")
def overview(request: Request) -> Response:
    workspace = workspace_of(request)
    runs = [find_run(workspace, name) for name in run_names(workspace)]
    of_runs = tuple(f"{run.name}/" for run in runs)
    return render(
        request,
        "training.html",
        runs=runs,
        jobs=jobs_of(workspace, "training"),
        presets=presets_of(workspace),
        others=[name for name in workspace.lineage.checkpoints() if not name.startswith(of_runs)],
    )


@router.post("/training/launch")
def launch(request: Request, form: RunLaunch) -> dict[str, str]:
    return form.start(request, "launch_run", form.dry)


@router.get("/training/jobs/{number}")
def job(request: Request, number: int) -> Response:
    workspace = workspace_of(request)
    one = shown(workspace, find_job(workspace, number))
    return _run_page(request, one.scope if one.scope in run_names(workspace) else None, one)


@router.get("/training/runs/{name}")
def run(request: Request, name: str) -> Response:
    jobs = jobs_of(workspace_of(request), "training")
    return _run_page(request, name, next((one for one in jobs if one.scope == name), None))


@router.get("/training/runs/{name}/curves")
def curves(request: Request, name: str, offset: Offset = 0) -> Response:
    workspace = workspace_of(request)
    points, offset = points_since(workspace, find_run(workspace, name), offset)
    return JSONResponse({"points": points, "offset": offset})


@router.get("/training/checkpoints/{name:path}")
def checkpoint(request: Request, name: str) -> Response:
    workspace = workspace_of(request)
    model = next((model for model in list_models(workspace) if model.name == name), None)
    if not ((trainings := workspace.lineage.of(name)) or model):
        raise InputError(f"No checkpoint {name} was trained in this workspace")
    run = name.partition("/")[0]
    return render(
        request,
        "checkpoint.html",
        name=name,
        model=model,
        run=run if run in workspace.history.runs() else None,
        trainings=trainings,
        promotions=[one for one in workspace.history.promotions(run) if one.model == name],
    )


@router.post("/training/promote")
def promote(request: Request, name: Annotated[str, Body(embed=True)]) -> None:
    promote_model(workspace_of(request), name)


def _run_page(request: Request, name: str | None, one: launching.Shown | None) -> Response:
    workspace = workspace_of(request)
    return render(
        request,
        "run.html",
        run=find_run(workspace, name) if name else None,
        one=one,
        promotions=workspace.history.promotions(name) if name else [],
    )
