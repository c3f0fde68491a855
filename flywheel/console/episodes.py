"""The Episodes page: a list, and each episode step by step beside a pass."""

from fastapi import APIRouter, Request, Response

from device_farm.store.episodes import usage
from flywheel.browsing.browse import stored_episode
from flywheel.browsing.cases import get_case
from flywheel.browsing.inspection import counterparts, passed_sibling, readings, state_changes
from flywheel.console.images import image_names
from flywheel.console.listing import NEWEST, Start, Wanted, choices, page_of
from flywheel.console.pages import render, workspace_of

router = APIRouter(prefix="/episodes")

_ROWS = 50


@router.get("")
def listing(request: Request, filters: Wanted, start: Start = NEWEST) -> Response:
    workspace = workspace_of(request)
    where, values = filters.sql(workspace)
    select = f"SELECT id FROM episodes JOIN standings USING (id) WHERE {where} AND id"
    newer = workspace.database.run(f"{select} > ? ORDER BY id LIMIT ?", *values, start, _ROWS).fetchall()
    rest = workspace.database.run(f"{select} <= ? ORDER BY id DESC LIMIT ?", *values, start, _ROWS + 1)
    page = page_of(workspace, [number for (number,) in (*reversed(newer), *rest)], start, _ROWS)
    return render(request, "episodes.html", filters=filters, choices=choices(workspace), page=page)


@router.get("/{name:path}")
def episode(request: Request, name: str, beside: str = "") -> Response:
    """`name` is a key, or a sample's id. The page's script reads `step`."""
    workspace = workspace_of(request)
    case = get_case(workspace, name)
    shown = case.standing.episode
    other = beside or passed_sibling(workspace, shown)
    sibling = stored_episode(workspace, other) if other else None
    return render(
        request,
        "episode.html",
        case=case,
        asked=name,
        images={one.key: image_names(request, one.key) for one in (shown, sibling) if one},
        sibling=sibling,
        sibling_outcome=sibling and workspace.ledger.entries(sibling.key)[-1].verdict.outcome,
        counterparts=counterparts(shown, sibling) if sibling else [],
        readings=readings(shown),
        changes=state_changes(shown),
        usage=usage(shown),
    )
