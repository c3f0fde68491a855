import pytest

from device_farm.episodes.records import Job
from device_farm.errors import DeviceError
from device_farm.fleet import hold as hold_module
from device_farm.fleet.hold import Hold, Slot
from tests.kit import FaultyPhone, Scripted, task_of


def hold(phone, address="usb"):
    return Hold(Slot(address, lambda: phone))


def run(held, task):
    return held.run(Job("g", 0, task), Scripted(task))


def test_a_phone_has_one_holder_whichever_address_it_is_reached_by(monkeypatch):
    monkeypatch.setattr(hold_module, "_PATIENCE_S", 0)
    first = hold(phone := FaultyPhone())
    with pytest.raises(DeviceError, match="held by another"):
        hold(phone, "wifi")
    first.release()
    assert hold(phone, "wifi").info == first.info


def test_the_next_holder_clears_up_after_one_that_died():
    phone, deleting = (
        FaultyPhone(good=99),
        task_of("contacts.delete").model_copy(update={"teardown": ("echo tidy",)}),
    )
    with pytest.raises(AttributeError):
        (died := hold(phone)).run(Job("g", 0, deleting), None)
    died.release()
    phone.commands.clear()

    heir = hold(phone)
    assert run(heir, task_of("notes.create")).ending == "finished"
    assert phone.commands[0] == "echo tidy"


def test_a_phone_is_dirty_until_its_teardown_succeeds():
    held, task = hold(phone := FaultyPhone(good=99)), task_of("notes.create")
    assert run(held, task.model_copy(update={"teardown": ("cat /sdcard/flag",)})).left_dirty
    unplayed = run(held, task)
    assert (unplayed.ending, unplayed.device_kind) == ("environment_error", "virtual android")
    phone.shell("echo >/sdcard/flag")
    assert run(held, task).ending == "finished"


def test_a_phone_that_another_holds_is_not_even_asked_who_it_is(monkeypatch):
    monkeypatch.setattr(hold_module, "_PATIENCE_S", 0)
    first, asked = hold(FaultyPhone()), []
    monkeypatch.setattr(FaultyPhone, "info", asked.append)
    with pytest.raises(DeviceError, match="held by another"):
        Hold(Slot("wifi", FaultyPhone, hardware_id=first.info.hardware_id))
    assert asked == []
