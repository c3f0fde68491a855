"""Keeps an agent off the switches that its task is not about, as nothing would put them back."""

from device_farm.actions import Action
from device_farm.episodes.guard import touched_by
from device_farm.screen import Element, Screen
from device_farm.tasks.pages import switches_called
from device_farm.tasks.task import Task


def flips_another(task: Task, action: Action, screen: Screen) -> bool:
    """Whether it touches a switch, a check box or a choice that the task's `may_flip` lacks."""
    if task.may_flip is None:
        return False
    touched = {e for e in touched_by(action, screen) if e.checkable and not _navigates(e, screen)}
    named = (str(check.screen) for check in task.may_flip if check.is_on_its_page(screen))
    return bool(touched) and not any(touched.intersection(switches_called(screen, name)) for name in named)


def _navigates(element: Element, screen: Screen) -> bool:
    """Android's tabs are often radio buttons side by side, and its drawers' rows are checkable too."""
    beside = (e for e in screen.elements or () if e.checkable and e.bounds[1] == element.bounds[1])
    is_tab = "Radio" in element.role and sum(1 for _ in beside) > 1
    return is_tab or element.short_id == "design_menu_item_text"
