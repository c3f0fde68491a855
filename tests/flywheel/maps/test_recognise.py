from dataclasses import replace

import pytest

from benchmarks.maps_crawl import used_phone
from device_farm.actions import SCROLLS, Action
from device_farm.drivers.captures import read_capture
from device_farm.screen import Element, Screen
from device_farm.sim.phone import VirtualPhone
from flywheel.maps.crawl.run import crawl
from flywheel.maps.records import AppMap, MapElement
from flywheel.maps.screens.caution import why_skipped
from flywheel.maps.screens.reading import view_of
from flywheel.maps.screens.recognise import describe, find_item, locate


def at(phone, package, *labels):
    phone.act(Action("open_app", app=package))
    for label in labels:
        screen = phone.observe(screenshot=False)
        phone.act(screen.touch(screen.named(label)).action)
    return phone.observe(screenshot=False)


@pytest.mark.parametrize(
    ("package", "row", "id_"),
    [
        ("com.android.contacts", "Ada Ito", "contacts-item"),
        ("com.android.calendar", "Choir", "calendar-item"),
        ("com.android.messaging", "Ada Roy", "messages-item"),
    ],
)
def test_a_records_page_is_known_with_a_record_that_the_crawl_never_saw(package, row, id_):
    app_map, phone = crawl([VirtualPhone()], "App", package), VirtualPhone(size=(720, 1280))
    phone.restore(used_phone().snapshot())
    assert locate(app_map, at(phone, package)) == app_map.screens[0]
    assert locate(app_map, at(phone, package, row)).id == id_


def test_a_scrolled_page_is_known_and_an_unmapped_one_is_not():
    app_map, phone = crawl([VirtualPhone()], "Settings", "com.android.settings"), VirtualPhone()
    at(phone, app_map.package, "About phone", "Date and time", "Time zone")
    phone.act(SCROLLS["down"])
    assert locate(app_map, phone.observe(screenshot=False)).id == "time-zone"
    less = app_map.model_copy(update={"screens": tuple(s for s in app_map.screens if s.id != "sound")})
    assert locate(less, at(VirtualPhone(), app_map.package, "Sound")) is None
    assert locate(app_map, at(VirtualPhone(), "com.android.contacts")) is None


def test_a_sheet_is_known_where_it_fills_the_screen():
    app_map = crawl([VirtualPhone()], "Notes", "com.example.notes")
    screen = at(VirtualPhone(size=(1600, 1000)), app_map.package, "Groceries", "Folder")
    assert not describe(screen).floats
    assert locate(app_map, screen).id == "move-to"


def test_a_badge_may_change_but_a_rows_number_may_not():
    button = Element((0, 900, 300, 1000), "Inbox (7)", depth=1, clickable=True)
    screen = Screen((1000, 1000), elements=(Element((0, 0, 1000, 1000)), button))
    assert find_item(MapElement(label="Inbox (3)"), screen).element == button
    assert find_item(MapElement(label="Inbox (3)", listed=True), screen) is None


@pytest.mark.parametrize(
    ("label", "skipped"),
    [
        *(
            (label, True)
            for label in ("Save", "Add to cart", "Play", "Start", "Like", "Follow", "Reset", "Pay")
        ),
        *((label, True) for label in ("保存", "加入购物车", "播放全部", "点赞 12", "关注", "立即领取", "7")),
        *(
            (label, False)
            for label in ("Saved places", "Playlists", "Start chat", "Add alarm", "Lock screen")
        ),
        *((label, False) for label in ("Followers", "播放列表", "我的收藏", "下载管理")),
    ],
)
def test_a_label_tells_a_deed_from_a_place(label, skipped):
    button = Element((0, 500, 300, 600), label, depth=1, clickable=True)
    screen = Screen((1000, 1000), elements=(Element((0, 0, 1000, 1000)), button))
    assert bool(why_skipped(view_of(screen).items[0], screen)) == skipped


@pytest.mark.parametrize(
    ("file", "title", "label", "kind", "value"),
    [
        ("android/settings-network", "Network & internet", "Mobile network", "button", "T-Mobile"),
        ("android/settings-network", "Network & internet", "Airplane mode", "switch", "off"),
        ("android/termuxide-drawer", "Termux Flutter IDE", "Explorer", "button", None),
        ("android/mediaphone-menu", "", "Settings", "button", None),
        ("android/simplenotes-add-dialog", "Add a new note", "Text note", "choice", "on"),
        ("ios/settings-keyboards", "Keyboards", "One-Handed Keyboard", "button", "Off"),
        ("ios/settings-keyboards", "Keyboards", "Smart Punctuation", "switch", "on"),
    ],
)
def test_real_trees_are_read_by_their_labels(shared_data, file, title, label, kind, value):
    seen = describe(read_capture(shared_data / "screens" / f"{file}.xml"))
    assert seen.title == title
    assert (label, kind, value) in [(e.label, e.kind, e.value) for e in seen.elements]


def test_each_real_screen_is_found_among_all_the_others(shared_data):
    screens = {str(path): read_capture(path) for path in (shared_data / "screens").glob("*/*.xml")}
    seen = [describe(screen).model_copy(update={"id": name}) for name, screen in screens.items()]
    app_map = AppMap(app="All", package="all", screens=tuple(s for s in seen if s.elements))
    assert len(app_map.screens) > 100
    assert [s.id for s in app_map.screens if locate(app_map, replace(screens[s.id], app="")) != s] == []
