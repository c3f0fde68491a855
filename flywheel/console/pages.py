"""What every page uses: its workspace, and the templates."""

from datetime import datetime
from pathlib import Path
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from anomaly_taxonomy.asking import show_action
from anomaly_taxonomy.taxonomy import causes
from flywheel.cli.output import percent
from flywheel.console.sketch import sketch
from flywheel.workspace import Workspace


def workspace_of(request: Request) -> Workspace:
    """This thread's own, since a connection serves one thread. Call it in a route's body; never close it."""
    state = request.app.state
    if not hasattr(state.threads, "workspace"):
        state.threads.workspace = Workspace(state.folder)
    workspace: Workspace = state.threads.workspace
    return workspace


def render(request: Request, template: str, /, status_code: int = 200, **values: object) -> HTMLResponse:
    return HTMLResponse(html_of(request, template, **values), status_code)


def html_of(request: Request, template: str, /, **values: object) -> str:
    def here(**changes: object) -> str:
        """This page's address, with some of its parameters changed or, by None, dropped."""
        return link(request.url.path, **{**request.query_params, **changes})

    return _TEMPLATES.get_template(template).render(request=request, here=here, **values)


def compile_templates() -> None:
    """So that no page's first visit waits for that."""
    for name in _TEMPLATES.list_templates(["html"]):
        _TEMPLATES.get_template(name)


def link(path: str, /, **parameters: object) -> str:
    query = urlencode(
        {name: value for name, value in parameters.items() if value not in (None, "")}, safe="/"
    )
    return f"{path}?{query}" if query else path


def _when(at: float) -> str:
    return datetime.fromtimestamp(at).astimezone().strftime("%Y-%m-%d %H:%M")


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(link=link, causes=causes, sketch=sketch, show_action=show_action)
_TEMPLATES.filters.update(when=_when, percent=percent, thousands="{:,}".format)
