"""`flywheel anomalies audit`."""

from typing import TYPE_CHECKING, Annotated

import typer

from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    from flywheel.bench.inference import Estimate


def audit(
    scope: Annotated[str | None, typer.Argument(help="Only this run's or rollout's episodes.")] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """How often each judge agrees with state checks and with people, and how many passes are false.

    Example: flywheel anomalies audit my-run
    """
    from flywheel.labelling import audits

    with opened(workspace, create=False) as space:
        found, warnings = audits.audit(space, scope), audits.unaudited(space, space.config())
    if json:
        print_json(vars(found) | {"warnings": warnings})
        return
    if found.agreements:
        print_table(
            [
                "judge",
                "model",
                "against",
                "agreed",
                "too lenient",
                "too strict",
                "abstained",
                "agreement (95%)",
            ],
            [
                (
                    a.judge,
                    a.model or None,
                    a.against,
                    a.agreed,
                    a.too_lenient,
                    a.too_strict,
                    a.abstained,
                    _shown(a.rate),
                )
                for a in found.agreements
            ],
        )
    else:
        print("No judge has an opinion that a state check or a person can be compared with.")
    print()
    if found.false_passes:
        print_table(
            ["passed by", "passes", "drawn", "checked", "false", "false-pass rate (95%)"],
            [(f.judge, f.passes, f.drawn, f.checked, f.false, _shown(f.rate)) for f in found.false_passes],
        )
    else:
        print("No episode has passed.")
    for warning in warnings:
        print(printable(warning))


def _shown(rate: "Estimate | None") -> str | None:
    return None if rate is None else f"{rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%})"
