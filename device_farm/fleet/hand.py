"""A phone in a person's hand: their end of its lease."""

import itertools
import threading

from device_farm.errors import DeviceError, InputError
from device_farm.fleet.errands import Errand, Sight
from device_farm.fleet.membership import Membership
from device_farm.fleet.messages import Roster, Wait
from device_farm.fleet.rules import Rules


class Hand:
    """It joins the farm on the cluster that this process is connected to, bringing the roster's phones."""

    def __init__(self, phone: str, roster: Roster, rules: Rules) -> None:
        self._phone, self._numbers, self._turn = phone, itertools.count(1), threading.Lock()
        self._membership = Membership(roster, rules, private=False, title="a person")
        # A member that has been given up joins again under another id, which holds nothing.
        self._member = self._membership.member.id
        self._lease: int | None = None

    def waits_for(self) -> str:
        """Ask until it is empty: the phone is then held. Raises InputError if another person has it."""
        if self._lease is None:
            match self._membership.call("take", self._member, self._phone):
                case Wait(why, hopeless=True):
                    raise InputError(why)
                case Wait(why):
                    return why
                case None:
                    raise DeviceError("The farm was lost. Take the phone again.")
                case number:
                    self._lease = number
        return ""

    def do(self, errand: Errand) -> Sight:
        """At most once. Raises DeviceError if the lease has ended."""
        with self._turn:
            got = self._membership.call("attend", self._member, self._lease, next(self._numbers), errand)
        if isinstance(got, Sight):
            return got
        statuses = self._membership.call("statuses", None, True) or ()
        why = got or next((status.reason for status in statuses if status.id == self._phone), "")
        raise DeviceError(f"The phone is no longer yours. {why or 'Its lease has ended.'}")

    def give_back(self, roster: Roster | None = None) -> None:
        """A recording is discarded, and torn down. `roster` is what has changed in the workspace."""
        if roster:
            self._membership.enrol(roster)
        self._membership.leave()
