"""What a revoked permission, a cut network or a lock puts on the screen, for as long as it holds."""

from functools import cache

from device_farm.sim.state import Interruption, State

PROMPTS = {
    "android.permission.ACCESS_FINE_LOCATION": "location",
    "android.permission.ACCESS_COARSE_LOCATION": "location",
    "android.permission.POST_NOTIFICATIONS": "notifications",
    "android.permission.READ_MEDIA_IMAGES": "photos",
    "android.permission.RECORD_AUDIO": "audio",
}
"""The runtime permissions that every app holds at first, each with its variant of PERMISSION_REQUEST."""
RADIOS = {"wifi": "wifi_on", "data": "mobile_data"}
"""`svc`'s name for each, and its global setting."""

_ONLINE_APPS = ("com.example.shop",)


def showing(state: State, *, locked: bool) -> Interruption | None:
    if locked:
        return _lasting("PASSWORD_REQUIRED", "lock")
    if state["revoked"] and (permission := _unanswered(state)):
        return _lasting("PERMISSION_REQUEST", PROMPTS[permission])
    if len(state["radios_cut"]) == len(RADIOS) and state["foreground"] in _ONLINE_APPS:
        back_on = any(state["settings"]["global"].get(key) == "1" for key in RADIOS.values())
        return None if back_on else _lasting("NETWORK_ERROR", "offline")
    return None


def answer(state: State, response: str) -> None:
    """The user has pressed a button on what is showing."""
    if response in ("allow", "deny") and (permission := _unanswered(state)):
        revoked = state["revoked"][state["foreground"]]
        revoked[permission] = True
        if response == "allow":
            del revoked[permission]


def _unanswered(state: State) -> str | None:
    revoked = state["revoked"].get(state["foreground"], {})
    return next((permission for permission, denied in revoked.items() if not denied), None)


@cache
def _lasting(cause: str, variant: str) -> Interruption:
    return Interruption(
        cause=cause, variant=variant, lasting=True, after=0, stage="showing", shown_at=0, response=""
    )
