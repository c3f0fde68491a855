"""The Labelling page. Its script holds the reviewer's draft, and asks here what follows from it."""

import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Base64Bytes, BaseModel, StringConstraints

from device_farm.errors import InputError
from flywheel.console.claims import Claims
from flywheel.console.images import image_names
from flywheel.console.pages import html_of, render, workspace_of
from flywheel.labelling.label_sheets import export_labels, import_labels
from flywheel.labelling.labels import Labels, Standing
from flywheel.labelling.look_alikes import carry, decided, label_group, look_alikes
from flywheel.labelling.review_queue import REASONS, waiting
from flywheel.labelling.rulings import Label, Ruled, correction_of, rule

router = APIRouter(prefix="/labelling")

_MOST_COUNTED = 200
_claims = Claims()


class _Reviewer(BaseModel):
    reviewer: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]


class _Wanted(_Reviewer):
    scope: str | None = None
    cause: str | None = None
    why: str | None = None
    episode: str | None = None
    """In place of the next in the queue."""
    held: set[str] = set()
    skipped: set[str] = set()


class _Draft(_Reviewer):
    key: str
    seen: int
    label: Label = Label()
    members: dict[str, int] = {}


class _Sheet(_Reviewer):
    name: Annotated[str, StringConstraints(max_length=255)]
    content: Base64Bytes


@router.get("")
def page(request: Request, scope: str = "", cause: str = "", why: str = "") -> Response:
    return render(request, "labelling.html", reasons=REASONS, scope=scope, cause=cause, why=why)


@router.get("/waiting")
def count(request: Request, scope: str = "", cause: str = "") -> dict[str, str]:
    workspace = workspace_of(request)
    counts = Counter(
        one.state
        for why in REASONS
        for one in islice(waiting(workspace, scope, cause or None, why), _MOST_COUNTED + 1)
    )
    return {why: f"{_MOST_COUNTED}+" if counts[why] > _MOST_COUNTED else str(counts[why]) for why in REASONS}


@router.post("/next")
def next_(request: Request, wanted: _Wanted) -> dict[str, Any]:
    labels, key, why = Labels(workspace_of(request), wanted.reviewer), wanted.episode, None
    with _claims.lock:
        others = _claims.of_others(labels.reviewer)
        taken = wanted.held | wanted.skipped | others.keys()
        if not key:
            queue = waiting(labels.workspace, wanted.scope, wanted.cause, wanted.why)
            key, why = next((one[:2] for one in queue if one.key not in taken), (None, None))
            del queue  # Its cursor would keep this connection from seeing later writes.
        _claims.hold(labels.reviewer, {*wanted.held, *([key] if key else [])})
    if not key:
        html = html_of(request, "labelling_end.html", wanted=wanted, others=sorted(set(others.values())))
        return {"html": html}
    lead = labels.standing(key)
    members = look_alikes(labels, lead, wanted.scope, taken)
    item = _item(request, labels, lead, Label(), members, why=why, holder=others.get(key))
    with _claims.lock:
        _claims.hold(labels.reviewer, {*wanted.held, key, *item["members"]})
    return item


@router.post("/preview")
def preview(request: Request, draft: _Draft) -> dict[str, Any]:
    labels = Labels(workspace_of(request), draft.reviewer)
    members = [labels.standing(key, seen) for key, seen in draft.members.items()]
    return _item(request, labels, labels.standing(draft.key, draft.seen), draft.label, members)


@router.post("/save")
def save(request: Request, draft: _Draft) -> dict[str, Any]:
    labels = Labels(workspace_of(request), draft.reviewer)
    return label_group(labels, draft.key, draft.label, draft.seen, draft.members)._asdict()


@router.post("/undo")
def undo(request: Request, draft: _Draft) -> None:
    Labels(workspace_of(request), draft.reviewer).undo(draft.key, draft.seen)


@router.get("/labels.{kind}")
def export(
    request: Request, kind: Literal["csv", "jsonl"], scope: str = "", cause: str = "", people: bool = False
) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"labels.{kind}"
        export_labels(workspace_of(request), path, scope, cause=cause or None, people=people)
        headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return Response(path.read_bytes(), media_type="application/octet-stream", headers=headers)


@router.post("/import")
def import_(request: Request, sheet: _Sheet) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"sheet.{''.join(filter(str.isalnum, Path(sheet.name).suffix[:10]))}"
        path.write_bytes(sheet.content)
        try:
            said = str(import_labels(workspace_of(request), path, reviewer=sheet.reviewer))
        except InputError as error:
            raise InputError(str(error).replace(str(path), sheet.name)) from error
    return said.replace(str(path), sheet.name)


def _item(
    request: Request,
    labels: Labels,
    lead: Standing,
    label: Label,
    members: list[Standing],
    why: str | None = None,
    holder: str | None = None,
) -> dict[str, Any]:
    """An episode as it would stand if the label were saved."""
    episode, problem = lead.assessment.episode, None
    try:
        ruled = rule(lead, label, labels.previewers)
    except InputError as error:
        problem = str(error)
        ruled = Ruled(lead.assessment, label if label.corrects else lead.label)
    whole, sample = ruled.label, correction_of(lead.assessment)
    step = max(len(episode.screens) - 1, 0) if whole.step is None else whole.step
    carried = [(member, carry(labels, lead, decided(label, whole), member)) for member in members]
    html = html_of(
        request,
        "labelling_item.html",
        lead=lead,
        episode=episode,
        ruled=ruled,
        draft=label,
        problem=problem,
        step=step,
        carried=carried,
        why=why,
        holder=holder,
        sample=sample,
        replayed=sample and labels.workspace.ledger.proof(sample),
        images_of=lambda key: image_names(request, key),
    )
    return {
        "key": episode.key,
        "seen": lead.entry.number,
        "members": {member.assessment.episode.key: member.entry.number for member in members},
        "step": whole.step,
        "problem": problem,
        "html": html,
    }
