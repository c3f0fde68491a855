from contextlib import closing

import pytest

from benchmarks.maps_crawl import score, used_phone
from benchmarks.maps_truth import data_of, reach
from device_farm.drivers import settle
from device_farm.drivers.ios import IosPhone
from device_farm.errors import DeviceError
from device_farm.sim import interruptions
from device_farm.sim.catalogue import LAUNCHER, apps
from device_farm.sim.ios.agent import Agent
from device_farm.sim.ios.iphone import VirtualIphone
from device_farm.sim.ios.serve import serve_agents
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.timing import Profile
from flywheel.maps.crawl.run import CrawlLimits, afresh, crawl
from flywheel.maps.records import AppMap
from tests.flywheel.maps.social_app import PACKAGE, SocialPhone
from tests.flywheel.maps.test_replay import edited, go

SETTINGS = "com.android.settings"


class Counting(VirtualPhone):
    """It is lost after `lasts` actions."""

    def __init__(self, lasts=10**6):
        super().__init__()
        self.lasts, self.taps, self.stops = lasts, 0, 0

    def act(self, action):
        self.lasts -= 1
        if self.lasts < 0:
            raise DeviceError("the cable is out")
        self.taps += action.kind == "tap"
        super().act(action)

    def stop_app(self, package):
        self.stops += 1
        super().stop_app(package)


def settings(*phones, **more):
    return crawl(phones or [VirtualPhone()], "Settings", SETTINGS, **more)


def is_whole(app_map, phone=None):
    scored = score(app_map, phone or VirtualPhone())
    return (scored["missed"], scored["duplicates"], scored["wrong_edges"]) == ([], 0, [])


def element(app_map, screen, label):
    return next(e for e in app_map.by_id[screen].elements if e.label == label)


@pytest.mark.parametrize("package", [package for package in apps() if package != LAUNCHER])
def test_every_safe_page_is_found_once_and_the_data_stay(package):
    phone = used_phone()
    assert is_whole(crawl([phone], "App", package), used_phone())
    assert data_of(phone) == data_of(used_phone())


def test_the_score_notices_a_miss_a_duplicate_and_a_wrong_edge():
    assert reach(VirtualPhone(), "com.android.music").left_out["player"] == "'Play' changes the data"
    home, *rest = settings(limits=CrawlLimits(depth=1)).screens
    leads = {"Sound": "battery"}
    home = home.model_copy(
        update={
            "elements": tuple(
                e.model_copy(update={"leads_to": leads.get(e.label, e.leads_to)}) for e in home.elements
            )
        }
    )
    scored = score(AppMap(app="Settings", package=SETTINGS, screens=(home, *rest)), VirtualPhone())
    assert "zone" in scored["missed"]
    assert (scored["duplicates"], scored["wrong_edges"]) == (1, ["settings > Battery"])


def test_a_list_of_records_is_sampled_and_marked_as_content():
    phone = Counting()
    phone.restore(used_phone().snapshot())
    found = crawl([phone], "Contacts", "com.android.contacts")
    rows = [e for e in found.screens[0].elements if e.leads_to == "contacts-item"]
    assert len(rows) == 18
    assert not any(row.fixed for row in rows)
    assert found.by_id["contacts-item"].title_varies
    assert element(found, "contacts", "New contact").fixed
    assert phone.taps < 12


def test_back_does_instead_of_restarts():
    found = settings(phone := Counting())
    assert phone.stops == 2  # To begin with, and at the end.
    assert all(screen.back for screen in found.screens[1:])


@pytest.mark.parametrize(
    ("limits", "screens"),
    [(CrawlLimits(depth=1), 8), (CrawlLimits(screens=5), 5), (CrawlLimits(minutes=1e-9), 1)],
)
def test_a_limit_leaves_the_rest_to_the_next_crawl(limits, screens):
    part = settings(limits=limits)
    assert len(part.screens) == screens
    assert is_whole(settings(known=part))


def test_what_was_saved_when_the_last_phone_was_lost_is_not_done_again():
    saved, whole, second = [], Counting(), Counting()
    with pytest.raises(DeviceError, match="the cable is out"):
        settings(Counting(lasts=40), save=saved.append)
    assert is_whole(settings(second, known=saved[-1]))
    settings(whole)
    assert second.taps < whole.taps - 10


def test_the_other_phones_carry_on_without_a_lost_one(caplog):
    assert is_whole(
        settings(Counting(lasts=0), Counting(lasts=9), VirtualPhone(size=(720, 1280)), Counting())
    )
    assert "went on without a phone" in caplog.text


@pytest.mark.parametrize(
    "cause", ["ad", "update_prompt", "rating_prompt", "consent_notice", "loading", "app_crash"]
)
def test_obstacles_are_dismissed_and_not_mapped(cause):
    phone = VirtualPhone()
    for after, variant in enumerate(interruptions.variants()[cause]):
        interruptions.arm(phone.system.state, cause, variant, 4 + 13 * after, lasting=False)
    assert is_whole(settings(phone))
    assert {shown["stage"] for shown in phone.system.state["interruptions"]} == {"cleared"}


def test_a_captcha_ends_the_phones_crawl_and_is_blamed_on_no_tap():
    phone, saved = Counting(), []
    interruptions.arm(phone.system.state, "CAPTCHA_VERIFICATION", "robot", 6, lasting=True)
    with pytest.raises(DeviceError, match="CAPTCHA_VERIFICATION"):
        settings(phone, save=saved.append)
    assert phone.stops == 1
    assert is_whole(settings(known=saved[-1]))


@pytest.mark.parametrize("button", ["Accept", "OK", "Got it"])
def test_a_notice_that_cannot_be_refused_is_left_to_the_user(monkeypatch, button):
    text = "By continuing you agree to our terms of service."
    notice = interruptions.Variant(title="We value your privacy", text=text, buttons={button: "accept"})
    monkeypatch.setitem(interruptions.variants()["consent_notice"], "only", notice)
    phone = Counting()
    interruptions.arm(phone.system.state, "consent_notice", "only", 1, lasting=True)
    with pytest.raises(DeviceError, match="agrees to nothing for you"):
        settings(phone)
    assert go(phone, SETTINGS, "Battery").stopped.anomaly == "consent_notice"
    assert phone.taps == 0


def test_a_row_that_a_person_has_marked_is_not_tapped_by_a_fresh_crawl_or_a_replay():
    marked = edited(settings(), "settings", "Battery", skipped="it calls the help desk")
    assert "no way" in str(go(VirtualPhone(), marked, "battery").stopped)
    found = settings(known=afresh(marked))
    assert element(found, "settings", "Battery").skipped == "it calls the help desk"
    assert "battery" not in found.by_id


def test_a_label_that_a_map_has_twice_is_tapped_once():
    whole = settings()
    twice = (
        *whole.screens[0].elements,
        element(whole, "settings", "Sound").model_copy(update={"leads_to": None}),
    )
    settings(phone := Counting(lasts=50), known=edited(whole, "settings", elements=twice))
    assert phone.taps == 1


def test_words_to_avoid_hold_in_later_crawls():
    found = settings(known=afresh(settings(avoid=["NETWORK"])))
    assert element(found, "settings", "Network").skipped == "you asked to avoid 'NETWORK'"
    assert "hotspot" not in found.by_id


def test_an_iphones_alerts_are_left_by_their_own_buttons(monkeypatch):
    monkeypatch.setattr(settle, "REACT_S", 0)
    monkeypatch.setattr(settle, "GAP_S", 0)
    with (
        serve_agents([Agent(VirtualIphone("IOS1", 2, Profile(), ()))]) as urls,
        closing(IosPhone(urls[0])) as iphone,
    ):
        found = crawl([iphone], "Notes", "com.apple.mobilenotes")
    assert found.platform == "ios"
    assert set(found.by_id) == {"notes", "notes-item", "create-note", "move-to", "rename-note"}


@pytest.fixture(scope="module")
def social():
    return (phone := SocialPhone()), crawl([phone], "Chirp", PACKAGE)


def test_nothing_is_liked_followed_joined_or_chosen(social):
    phone, found = social
    assert (phone.changes, phone.nudges) == ([], False)
    assert element(found, "me", "Nudge me").outcome == "it flips 'Nudges', which was put back"
    assert element(found, "feed", "icon at top right").skipped == "it has no words that say what it does"


def test_a_fresh_crawl_does_not_repeat_taps_that_changed_something(social):
    found = crawl([phone := SocialPhone()], "Chirp", PACKAGE, known=afresh(social[1]))
    assert (phone.picked, found.by_id.keys()) == ([], social[1].by_id.keys())


def test_the_app_is_not_left_stopped():
    settings(phone := VirtualPhone(), limits=CrawlLimits(depth=1))
    assert phone.system.state["foreground"] == LAUNCHER
    assert [frame["page"] for frame in phone.system.state["stacks"][SETTINGS]] == ["main"]


def test_tabs_a_drawer_and_pages_that_share_a_title_are_told_apart_but_posts_are_not(social):
    _, found = social
    assert sorted(screen.title or screen.id for screen in found.screens) == [
        *("App tongue", "Chirp", "Circles", "Settings", "Settings", "Settings", "Sign in to continue"),
        *("feed", "feed-item", "me"),
    ]
    posts = [e for e in found.by_id["feed"].elements if e.leads_to == "feed-item"]
    assert 3 <= len(posts) <= 8
    assert not any(post.fixed for post in posts)


def test_what_leads_out_of_the_app_or_to_a_wall_is_noted(social):
    _, found = social
    assert {label: element(found, "me", label).outcome for label in ("Website", "Broken", "Game")} == {
        "Website": "it opens com.android.chrome",
        "Broken": "it closes the app",
        "Game": "it opens a screen with no UI tree and no words",
    }
    assert found.by_id[element(found, "me", "Badges").leads_to].anomaly in (
        "LOGIN_REQUIRED",
        "PASSWORD_REQUIRED",
    )


def test_a_list_whose_rows_turn_out_to_be_options_is_left_after_two(social):
    phone, found = social
    assert phone.picked == ["Ann", "Ben"]
    assert element(found, "circles", "Dan").skipped == "it would make a choice"
