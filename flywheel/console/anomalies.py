"""The Anomalies page: how often each cause comes up, and a gallery of the screens where it did."""

from typing import NamedTuple

from fastapi import APIRouter, Request, Response

from anomaly_taxonomy.records import Diagnosis
from device_farm.actions import Action, Target
from device_farm.screen import Screen
from flywheel.browsing.trends import cause_trends
from flywheel.console.images import image_names
from flywheel.console.listing import NEWEST, Row, Start, Wanted, choices, page_of
from flywheel.console.pages import render, workspace_of

router = APIRouter(prefix="/anomalies")

_CARDS = 24


class Card(NamedTuple):
    row: Row
    diagnosis: Diagnosis
    screen: Screen | None
    image: str | None
    action: Action | None
    right: Target | None


@router.get("")
def gallery(request: Request, filters: Wanted, start: Start = NEWEST) -> Response:
    workspace = workspace_of(request)
    trends = cause_trends(workspace, filters)
    page = page_of(workspace, trends.numbers, start, _CARDS)
    cards = list(filter(None, (_card(request, row) for row in page.rows)))
    return render(
        request,
        "anomalies.html",
        filters=filters,
        choices=choices(workspace),
        trends=trends,
        page=page,
        cards=cards,
    )


def _card(request: Request, row: Row) -> Card | None:
    """None if someone has just made it a pass."""
    workspace = workspace_of(request)
    if (diagnosis := workspace.ledger.entries(row.key)[-1].diagnosis) is None:
        return None
    screen, action = workspace.episodes.moment(row.key, diagnosis.step)
    image = next(iter(image_names(request, row.key)[diagnosis.step :]), None)
    corrections = workspace.ledger.samples(row.key, "kind = 'correction'")
    right = next((sample.targets[0] for sample in corrections if sample.step == diagnosis.step), None)
    return Card(row, diagnosis, screen, image, action, right)
