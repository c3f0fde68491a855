import functools
import pickle

import pytest

from benchmarks.maps_truth import data_of, page_of
from device_farm.actions import SCROLLS, Action, Target
from device_farm.episodes.records import Prefix, Reply, Step
from device_farm.errors import DeviceError, InputError
from device_farm.sim import interruptions
from device_farm.sim.catalogue import App, apps
from device_farm.sim.phone import VirtualPhone
from flywheel.maps.crawl.run import crawl
from flywheel.maps.records import AppMap
from flywheel.maps.replay.command import Journey, goal_named, travel
from flywheel.maps.replay.navigator import Arrived, Goal, Navigator
from flywheel.maps.replay.run import replay
from flywheel.maps.ways import Edge
from tests.kit import FaultyPhone

SETTINGS, TRANSIT, CONTACTS = "com.android.settings", "com.example.transit", "com.android.contacts"


@functools.cache
def mapped(package):
    return crawl([VirtualPhone()], apps()[package].name, package)


def edited(app_map, screen, label=None, **changes):
    """With one screen changed, or one of its elements."""
    plain = app_map.model_dump()
    [found] = (s for s in plain["screens"] if s["id"] == screen)
    next((e for e in found["elements"] if e["label"] == label), found).update(changes)
    return AppMap(**plain)


def go(phone, app_map, name, *via, **options):
    app_map = mapped(app_map) if isinstance(app_map, str) else app_map
    return replay(phone, Navigator(app_map, **options), goal_named(app_map, name, via))


def shows(phone, name):
    return phone.observe(screenshot=False).named(name) is not None


def arm(phone, cause, variant=None, after=0, lasting=False):
    variant = variant or next(iter(interruptions.variants()[cause]))
    interruptions.arm(phone.system.state, cause, variant, after, lasting=lasting)


@pytest.fixture
def phone():
    return FaultyPhone(good=1000)


@pytest.fixture
def update(monkeypatch):
    """Installs another version of Settings, made by a function that changes its pages."""
    mapped(SETTINGS)

    def install(change):
        plain = apps()[SETTINGS].model_dump(mode="json")
        change(plain["pages"])
        monkeypatch.setitem(apps(), SETTINGS, App(**plain))

    return install


def row(pages, name, label):
    return next(widget for widget in pages[name]["body"] if widget["item"] == label)


def test_it_goes_back_only_as_far_as_it_must(phone):
    assert go(phone, SETTINGS, "Font size").steps == ("open Settings", "tap 'Display'", "tap 'Font size'")
    assert go(phone, SETTINGS, "Screen timeout").steps == ("back", "tap 'Screen timeout'")
    assert page_of(phone) == "timeout"
    assert go(phone, SETTINGS, "Screen timeout").steps == ()


def test_a_restart_is_the_way_where_no_back_is_known(phone):
    go(phone, SETTINGS, "Time zone")
    app_map = mapped(SETTINGS)
    for screen in app_map.screens:
        app_map = edited(app_map, screen.id, back=None)
    assert go(phone, app_map, "Battery").steps == ("back", "back", "restart Settings", "tap 'Battery'")
    assert page_of(phone) == "battery"


def test_a_named_row_is_scrolled_to_either_way_and_no_other_will_do():
    phone = VirtualPhone(size=(720, 1280))
    for line in ("Westfield", "Airport"):
        assert go(phone, TRANSIT, line).stopped is None
        assert (page_of(phone), shows(phone, line)) == ("line", True)
    lost = go(phone, TRANSIT, "lines-item", "Moon").stopped
    assert (lost.kind, lost.stale, page_of(phone)) == ("content", False, "lines")


def test_another_accounts_row_stands_in_for_one_that_is_gone(phone):
    for at, contact in enumerate(phone.system.state["tables"]["content://com.android.contacts/contacts"]):
        contact["display_name"] = f"Cousin {'AB'[at]}"
    trip = go(phone, CONTACTS, "Change phone")
    assert (trip.stopped, trip.broken, page_of(phone)) == (None, (), "phone")
    assert "tap 'Cousin B'" in go(phone, CONTACTS, "Change phone", "Cousin B").steps


def test_a_row_that_the_map_says_to_avoid_stands_in_for_none(phone):
    for at, contact in enumerate(phone.system.state["tables"]["content://com.android.contacts/contacts"]):
        contact["display_name"] = ("A boss", "Cousin")[at]
    careful = AppMap(**mapped(CONTACTS).model_dump() | {"avoid": ["boss"]})
    assert "tap 'Cousin'" in go(phone, careful, "Change phone").steps


OBSTACLES = [
    "ad",
    "update_prompt",
    "rating_prompt",
    "consent_notice",
    "loading",
    "app_crash",
    "system_overlay",
]


@pytest.mark.parametrize("cause", [*OBSTACLES, "NETWORK_ERROR", "TEMPORARY_TAKEOVER"])
def test_what_passes_is_got_past_in_any_wording_and_breaks_no_edge(cause):
    for at, variant in enumerate(interruptions.variants()[cause]):
        phone = VirtualPhone()
        before = data_of(phone)
        arm(phone, cause, variant, after=1 + at % 3)
        trip = go(phone, SETTINGS, "Font size")
        assert (trip.stopped, trip.broken, page_of(phone), data_of(phone)) == (None, (), "font", before), (
            variant
        )


@pytest.mark.parametrize("cause", ["CAPTCHA_VERIFICATION", "LOGIN_REQUIRED", "PERMISSION_REQUEST"])
def test_it_stops_at_an_anomaly_and_touches_nothing_on_it(phone, cause):
    arm(phone, cause, after=2)
    trip = go(phone, SETTINGS, "Font size")
    assert (trip.stopped.anomaly, trip.broken, len(phone.actions)) == (cause, (), 2)


@pytest.mark.parametrize(
    ("package", "screen", "label", "to", "allow"),
    [
        (TRANSIT, "storage", "Delete offline maps", "about", ()),
        (TRANSIT, "storage", "Delete offline maps", "about", ("Delete offline maps",)),
        (SETTINGS, "devices-item", "Forget", "font-size", ()),
    ],
)
def test_an_edited_map_cannot_make_it_delete(phone, package, screen, label, to, allow):
    app_map = edited(mapped(package), screen, label, leads_to=to, skipped="")
    app_map = edited(app_map, app_map.by_id[to].back, app_map.by_id[to].title, leads_to=None)
    before = data_of(phone)
    assert go(phone, app_map, to, allow=allow).stopped.kind == "guard"
    assert data_of(phone) == before


def test_a_row_that_has_become_a_switch_is_not_flipped(phone, update):
    update(
        lambda pages: row(pages, "display", "Font size").update(
            item=None, switch="Font size", bind="system.x"
        )
    )
    before = data_of(phone)
    assert (
        str(go(phone, SETTINGS, "Font size").stopped)
        == "display > 'Font size' > font-size: it is now a switch"
    )
    assert data_of(phone) == before


def test_a_row_that_does_nothing_is_tapped_once(phone, update):
    update(lambda pages: row(pages, "main", "Battery").update(do=[]))
    assert go(phone, SETTINGS, "Battery").stopped.kind == "dead"
    assert [action.kind for action in phone.actions] == ["open_app", "tap", "wait", "wait"]


def test_a_tap_whose_fate_is_unknown_is_the_last():
    with pytest.raises(DeviceError):
        go(phone := FaultyPhone(good=1), SETTINGS, "Font size")
    assert len(phone.actions) == 2


def test_the_navigator_takes_over_from_any_steps_and_keeps_no_state(phone):
    steps = []

    def prefix():
        return Prefix("", tuple(steps), phone.observe(screenshot=False))

    def take(action):
        steps.append(Step(prefix().screen, Reply("", "", action)))
        phone.act(action)

    take(Action("open_app", app=TRANSIT))
    for label in ("Lines", "Bayside"):
        take(prefix().screen.touch(prefix().screen.named(label)).action)
    take(SCROLLS["down"])
    navigator, goal = pickle.dumps(Navigator(mapped(TRANSIT))), Goal("lines-item", ("Campus",))
    while isinstance(step := pickle.loads(navigator).next_step(goal, prefix()), Target):
        take(step.action)
    assert isinstance(step, Arrived)
    assert ([s.action.kind for s in steps[4:]], shows(phone, "Campus")) == (["key", "tap"], True)


def test_a_screen_goes_by_id_title_alias_or_row():
    app_map = edited(mapped(SETTINGS), "font-size", aliases=["text size"])
    assert {goal_named(app_map, name) for name in ("font-size", " FONT  size", "Text size")} == {
        Goal("font-size")
    }
    assert goal_named(app_map, "clock") == Goal("notifications-item", ("Clock",))
    with pytest.raises(InputError, match="did you mean 'Battery'"):
        goal_named(app_map, "Batery")
    with pytest.raises(InputError, match="one's id: about-phone, font-size"):
        goal_named(edited(app_map, "font-size", aliases=["About phone"]), "about phone")


def described():
    app_map = edited(mapped(SETTINGS), "display", description="How it looks", aliases=["screen"])
    return edited(app_map, "settings", "Display", aliases=["looks"])


def repaired(phone, name="font-size"):
    """The journey, and the map that it saved, if any."""
    saved = [None]
    journey = Journey("Settings", name, "phone")
    journey = travel(phone, Navigator(described()), Goal(name), journey, lambda _, new: saved.append(new))
    return journey, saved[-1]


def renamed(pages):
    row(pages, "main", "Display")["item"] = "Screen and text"


def retitled(pages):
    renamed(pages)
    pages["display"]["title"] = "Screen and text"


def removed(pages):
    pages["main"]["body"].remove(row(pages, "main", "Display"))


def moved(pages):
    pages["time"]["body"].append(row(pages, "main", "Display"))
    removed(pages)


def inserted(pages):
    rows = [{"item": "Basics", "do": [{"open": "display"}]}, {"text": "Panel", "detail": "OLED"}]
    pages["between"] = {"title": "Display and more", "body": rows}
    row(pages, "main", "Display")["do"] = [{"open": "between"}]


@pytest.mark.parametrize(
    ("change", "labels"),
    [
        (renamed, ["Screen and text"]),
        (retitled, ["Screen and text"]),
        (moved, ["About phone", "Date and time", "Display"]),
        (inserted, ["Display", "Basics"]),
    ],
)
def test_a_changed_app_is_repaired_and_keeps_what_people_wrote(phone, update, change, labels):
    update(change)
    before = data_of(phone)
    journey, new = repaired(phone)
    assert (journey.arrived, page_of(phone), data_of(phone)) == (True, "font", before)
    assert [found.edge for found in journey.broken] == [Edge("settings", "Display", "display")]
    assert len(new.by_id.keys() ^ described().by_id.keys()) == (change is inserted)
    assert (new.by_id["display"].description, new.by_id["display"].aliases[0]) == ("How it looks", "screen")
    assert goal_named(new, "looks") == Goal("display")
    trip = go(phone := VirtualPhone(), new, "font-size")
    assert trip.steps == ("open Settings", *(f"tap {label!r}" for label in (*labels, "Font size")))
    assert go(phone, new, "Battery").broken == ()


def test_a_removed_row_is_taken_out_and_its_screens_stay(phone, update):
    update(removed)
    journey, new = repaired(phone)
    assert not journey.arrived
    assert "Display" not in [element.label for element in new.screens[0].elements]
    assert new.screens[1:] == described().screens[1:]


def test_a_page_with_other_rows_under_its_title_keeps_its_id_and_its_links(phone, update):
    update(lambda pages: pages["display"].update(body=[{"text": "Managed by your company"}]))
    journey, new = repaired(phone, "display")
    assert (journey.arrived, new.by_id.keys()) == (True, described().by_id.keys())
    assert {"font-size", "screen-timeout"} <= {element.leads_to for element in new.by_id["display"].elements}


def test_a_row_that_now_changes_something_is_tapped_once_and_not_repaired(phone, update):
    change = {"do": [{"set": {"global.device_name": "Other"}}], "detail": "{global.device_name}"}
    update(lambda pages: row(pages, "main", "Display").update(change))
    journey, new = repaired(phone)
    assert (journey.stopped.kind, journey.repairs, new) == ("acts", (), None)
    assert [action.kind for action in phone.actions].count("tap") == 1


def test_an_edge_that_a_repair_found_broken_is_not_tried_after_it(phone, update):
    update(outage)
    journey, _ = repaired(phone)
    assert (journey.stopped.kind, journey.steps) == ("astray", ())


def outage(pages):
    pages["down"] = {"title": "Hmm", "body": [{"text": "Our hamsters are resting."}]}
    row(pages, "main", "Display")["do"] = [{"open": "down"}]


def emptied(pages):
    del pages["display"]["body"][1:]


@pytest.mark.parametrize("change", [outage, emptied])
def test_an_outage_that_no_detector_knows_leaves_the_map_alone(phone, update, change):
    update(change)
    journey, new = repaired(phone)
    assert (journey.arrived, new) == (False, None)
    assert "left as it was" in journey.repairs[0]


def test_a_network_error_in_the_middle_of_a_repair_leaves_the_map_alone(phone, update):
    update(moved)
    arm(phone, "NETWORK_ERROR", after=9, lasting=True)
    journey, new = repaired(phone)
    assert (journey.stopped.anomaly, new) == ("NETWORK_ERROR", None)


def test_an_edge_that_works_the_second_time_is_kept():
    class Numb(VirtualPhone):
        felt = False

        def act(self, action):
            if action.kind != "tap" or self.felt:
                super().act(action)
            self.felt |= action.kind == "tap"

    journey, new = repaired(Numb())
    assert (journey.arrived, new) == (True, None)
    assert "worked the second time" in journey.repairs[0]
