from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree

from device_farm.errors import InputError
from device_farm.sim.ios.serve import serve_ios
from flywheel.devices.phones import holding
from flywheel.devices.roster import slot_of
from flywheel.maps import files
from flywheel.maps.files import MapFile, read_map, write_map
from flywheel.maps.records import AppMap, MapElement, MapScreen
from flywheel.maps.ways import first_ways
from flywheel.workspace import Workspace

ODD = [
    "on",
    "No",
    "007",
    "1e3",
    "07:30",
    "null",
    "~",
    "",
    " a ",
    "<<",
    "=",
    "a #b",
    "- x",
    "{a}",
    "a?",
    "“q”",
    "\x85",
]
TEXT = st.sampled_from(ODD) | st.text(max_size=8)
ALIASES = st.lists(TEXT, max_size=2)
ELEMENTS = st.builds(
    MapElement,
    label=TEXT,
    value=st.none() | TEXT,
    fixed=st.booleans(),
    leads_to=st.none() | TEXT,
    aliases=ALIASES,
    center=st.none() | st.tuples(st.floats(0, 1), st.floats(0, 1)),
    shape=TEXT,
)
SCREENS = st.builds(MapScreen, id=TEXT, title=TEXT, aliases=ALIASES, elements=st.lists(ELEMENTS, max_size=3))


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=[*HealthCheck])
@given(TEXT, st.lists(SCREENS, min_size=1, max_size=3, unique_by=lambda screen: screen.id))
def test_any_text_comes_back_as_it_was(tmp_path, name, screens):
    write_map(tmp_path / "map.yaml", app_map := AppMap(app=name, package=name, screens=screens))
    assert read_map(tmp_path / "map.yaml") == app_map


def small(*screens):
    return AppMap(app="Notes", package="com.example.notes", screens=screens or [{"id": "home"}])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("version: 2\napp: A\npages: []", "newer release"),
        ("", "not an app map"),
        ("app: A\npackage: a\nscreens: []", "no screens"),
        ("app: A\npackage: a\nscreens: [{id: x}, {id: x}]", "two screens have the id 'x'"),
        ("app: A\npackage: a\nscreens:\n- id: x\n  elements: [{lable: b}]", ":5: .*did you mean 'label'"),
        ("app: A\npackage: a\nscreen_w: 9\nscreens:\n- id: x\n  elements: [{center: [0, 0]}]", ":6: .*text"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_never_written(tmp_path, text, said):
    file = MapFile(path := tmp_path / "map.yaml")
    path.write_text(text)
    with pytest.raises(InputError, match=said):
        file.save(small())
    assert path.read_text() == text


def test_a_map_too_large_to_read_does_not_replace_one_that_can_be(tmp_path, monkeypatch):
    write_map(path := tmp_path / "map.yaml", small())
    monkeypatch.setattr(files, "MAX_BYTES", 500)
    with pytest.raises(InputError, match="left as it was"):
        write_map(path, small({"id": "x" * 500}))
    assert read_map(path) == small()


def test_commands_that_write_one_map_at_once_lose_nothing(tmp_path):
    write_map(path := tmp_path / "map.yaml", small())

    def add(number, file):
        home = {"id": "home", "aliases": [number], "elements": [{"label": number, "leads_to": number}]}
        file.save(small(home, {"id": number}))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(add, "01234567", [MapFile(path) for _ in range(8)]))
    assert first_ways(read_map(path)).keys() == {"home", *"01234567"}
    assert sorted(read_map(path).screens[0].aliases) == [*"01234567"]


def test_an_edit_by_hand_outlives_a_crawls_saves_and_so_does_a_removal(tmp_path):
    write_map(path := tmp_path / "map.yaml", small({"id": "home"}, {"id": "old"}, {"id": "unwanted"}))
    file = MapFile(path)
    write_map(path, small({"id": "home", "description": "Mine"}, {"id": "old"}))
    for title in ("Notes", "All notes"):
        file.save(small({"id": "home", "title": title}, {"id": "unwanted"}))
    assert read_map(path) == small({"id": "home", "title": "All notes", "description": "Mine"})


@pytest.mark.parametrize(
    ("name", "platform", "reached"), [("zoom_android", "android", 3), ("music_ios", "ios", 2)]
)
def test_phoneclis_own_maps_load_whole(flywheel, shared_data, name, platform, reached):
    path = shared_data / "appmaps" / f"{name}.excerpt.yaml"
    shown, theirs = flywheel("map", "show", path, "--json"), yaml.safe_load(path.read_bytes())
    assert [(s["id"], [e["label"] for e in s["elements"]]) for s in shown["screens"]] == [
        (s["id"], [e["text"] for e in s["elements"]]) for s in theirs["screens"]
    ]
    assert (shown["platform"], len(first_ways(read_map(path)))) == (platform, reached)


def as_phonecli(path, package, screens, **rest):
    """Each screen is its labels, with the number of the screen that each leads to."""
    listed = [
        {
            "id": f"screen_{number}",
            "elements": [
                {"text": text, "center": [0.5, 0.5], "fixed": False, "leads_to": to and f"screen_{to}"}
                for text, to in labels.items()
            ],
        }
        for number, labels in enumerate(screens)
    ]
    theirs = {"app": "Settings", "package": package, "screens": listed, **rest}
    path.write_text(yaml.safe_dump(theirs, allow_unicode=True))
    return path


def their_settings(display="Display"):
    return [
        {"Settings": None, "Network": 9, "Devices": 8, display: 1, "Sound": None, "Battery": None},
        {"Adaptive brightness": None, "Night Light": None, "Screen timeout": 7, "Font size": 2},
        {"Small": None, "Default": None, "Large": None},
    ]


def test_their_escapes_are_undone_and_their_quotes_kept(tmp_path):
    path = as_phonecli(tmp_path / "map.yaml", "a", [{"“Sounds &amp; Haptics”": 1}], screen_w=402)
    assert (read_map(path).screens[0].elements[0].label, read_map(path).platform) == (
        "“Sounds & Haptics”",
        "ios",
    )


def test_comments_stay_with_what_they_were_written_at(tmp_path):
    (path := tmp_path / "map.yaml").write_text(
        "\ufeff# Ours\r\napp: Notes\r\npackage: com.example.notes\nscreens:\n"
        "- id: home  # The first\n  description: |\n    # no comment\n  elements:\n"
        "  # Slow\n  - {label: '笔记 #1'}\n  - label: Gone # Ask Ann\n# The last\n- {id: b}\n",
        encoding="utf-8",
        newline="",
    )
    file, home = MapFile(path), {"id": "home", "elements": [{"label": "New"}, {"label": "笔记 #1"}]}
    for _ in range(2):
        file.save(small(home, {"id": "b"}))
    lines = path.read_text(encoding="utf-8").splitlines()
    assert lines[1:3] == ["# Ours", "version: 1"]
    assert lines[lines.index("screens:") + 1 :] == [
        *("# The first", "# Ask Ann", "- id: home", "  elements:", "  - {label: New}"),
        *("  # Slow", "  - {label: '笔记 #1'}", "# The last", "- id: b"),
    ]


def test_their_map_is_repaired_in_a_copy_which_is_replayed_through_adb(flywheel, served_phones, tmp_path):
    path = as_phonecli(
        tmp_path / "theirs.yaml", "com.android.settings", their_settings("Screen"), screen_w=1440
    )
    before = path.read_bytes()
    said = flywheel("map", "go", path, "Font size", "--no-repair", status=1)
    assert "screen_0 > 'Screen' > screen_1: screen_0 has no 'Screen'" in said
    assert flywheel("map", "show", "--json")["maps"] == []
    assert "screen_1 is now reached by 'Display'" in flywheel("map", "go", path, "Font size")
    assert path.read_bytes() == before
    flywheel("devices", "add", served_phones[0])
    journey = flywheel("map", "go", "Settings", "screen_2", "--json")
    assert (journey["device"], journey["broken"]) == (served_phones[0], [])
    assert "Largest" in flywheel("screen", "show", served_phones[0])


def test_a_phone_that_another_command_holds_is_passed_over(flywheel, served_phones, tmp_path):
    flywheel("devices", "add", *served_phones)
    path = as_phonecli(tmp_path / "theirs.yaml", "com.android.settings", their_settings(), screen_w=1440)
    with Workspace() as workspace, holding(slot_of(held := workspace.devices.all()[0])):
        journey = flywheel("map", "go", path, "screen_1", "--json")
    assert {journey["device"], held.name} == set(served_phones)


def test_an_iphone_is_driven_by_the_map_of_its_platform(flywheel, spare_ports, tmp_path):
    macros = {"screen_0": [{"action": "launch", "bundle_id": "com.apple.Preferences"}]}
    path = as_phonecli(
        tmp_path / "theirs.yaml", "com.apple.Preferences", their_settings(), screen_macros=macros
    )
    assert "is for ios" in flywheel("map", "go", path, "screen_2", status=2)
    with serve_ios(1, spare_ports()) as [url]:
        flywheel("devices", "add", url)
        assert flywheel("map", "go", path, "screen_2", "--json")["arrived"]
        assert "Largest" in flywheel("screen", "show", url)
        unlisted = as_phonecli(path, "com.example.transit", [{"Lines": 1, "Tickets": 2}], screen_w=402)
        assert flywheel("map", "go", unlisted, "screen_0", "--json")["arrived"]


def test_the_maps_are_listed_with_those_that_cannot_be_read(flywheel):
    assert "no map yet" in flywheel("map", "show")
    with Workspace() as workspace:
        write_map(path := files.map_path(workspace, "com.example.notes", "android"), small())
    path.with_name("next.yaml").write_text("version: 9")
    listed = flywheel("map", "show", "--json")
    assert ([found["app"] for found in listed["maps"]], len(listed["unreadable"])) == (["Notes"], 1)
    assert flywheel("map", "show", "notes", "--json")["screens"][0]["id"] == "home"
    assert "did you mean 'Notes'" in flywheel("map", "show", "Ntoes", status=2)


def test_a_screens_words_stay_words_in_the_tree_and_the_picture(flywheel, tmp_path):
    labels = {"a": "$x^$ <b>&", "b": "[red]\x1b[2J"}
    home = {"id": "home", "elements": [{"label": label, "leads_to": to} for to, label in labels.items()]}
    a = {"id": "a", "elements": [{"label": "设置", "leads_to": "c"}, {"label": "Gone", "leads_to": "z"}]}
    write_map(path := tmp_path / "map.yaml", small(home, a, *({"id": id_} for id_ in "bcd")))
    assert flywheel("map", "show", path, "--picture", tmp_path / "map.svg").splitlines()[1:6] == [
        "home  (2 elements)",
        "├─ $x^$ <b>& > a  (2 elements; 1 to no screen)",
        "│  └─ 设置 > c  (0 elements)",
        "└─ [red]\\x1b[2J > b  (0 elements)",
        "d  (no way here; 0 elements)",
    ]
    assert {labels["a"], "设置"} <= set(etree.parse(tmp_path / "map.svg").getroot().itertext())
