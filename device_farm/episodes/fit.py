"""Whether a phone can run a task."""

from device_farm.device import DeviceInfo
from device_farm.ocr import require_ocr
from device_farm.tasks.task import Task, chores_on


def misfit(task: Task, phone: DeviceInfo) -> str:
    """What the task needs and the phone has not; empty if it fits. Raises InputError if OCR is missing."""
    if task.uses_ocr:
        require_ocr()
    platform = phone.platform
    entries = [*task.setup, *task.teardown, *(e for p in task.plans for e in (*p.setup, *p.teardown))]
    chores = list(chores_on(platform, entries))
    if platform != "android":
        for chore in (*chores, *(probe for probe in task.probes.values() if isinstance(probe, str))):
            if isinstance(chore, str) or chore.needs_shell:
                return f"Android's shell (for `{str(chore)[:60]}`)"
    if task.models and phone.model not in task.models:
        return f"a phone of the model {' or '.join(task.models)}"
    needs = task.needs or task.named_apps
    if unnamed := [
        app for app in needs if isinstance(ids := task.apps.get(app), dict) and platform not in ids
    ]:
        return f"an `{platform}` id for {', '.join(unnamed)} under `apps`"
    if lacking := [p for app in needs if (p := task.package(app, platform)) not in phone.apps]:
        return ", ".join(lacking)
    if phone.networked and any(not isinstance(chore, str) and chore.network for chore in chores):
        return "a phone on USB, as it cuts the network"
    return ""
