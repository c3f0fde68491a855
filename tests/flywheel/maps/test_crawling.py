import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from device_farm.errors import InputError
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.serve import serve_phones
from flywheel.cli.main import app
from flywheel.devices.phones import holding, list_devices
from flywheel.devices.register import add_devices
from flywheel.devices.roster import slot_of
from flywheel.maps.crawl.command import crawl_app
from flywheel.maps.crawl.run import CrawlLimits
from flywheel.maps.files import read_map
from flywheel.maps.naming import resolve_app
from flywheel.maps.replay.command import go_to_screen
from flywheel.workspace import Workspace
from tests.vllm_server import VllmStandIn


@pytest.fixture
def space(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    with Workspace(tmp_path / "workspace") as workspace:
        yield workspace


def test_the_command_maps_an_app_with_no_phone_and_carries_on_after_a_limit(tmp_path):
    command = ["map", "crawl", "settings", "--workspace", str(tmp_path)]
    assert "A limit has left" in CliRunner().invoke(app, [*command, "--depth", "1"]).stdout
    printed = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert (printed["app"], len(printed["screens"]), printed["left"]) == ("Settings", 17, 0)
    assert printed["screens"][0]["elements"][0]["label"] == "Network"


def test_edits_outlast_a_fresh_crawl_and_a_models_descriptions(space):
    path = crawl_app(space, space.config(), "Contacts").path
    edited = path.read_text().replace("- id: contacts\n", "- id: contacts\n  description: Mine\n")
    edited = edited.replace("- id: contacts-item\n", "- id: contacts-item\n  aliases: [card]\n")
    path.write_text(edited.replace("{label: New contact,", "{label: New contact, aliases: [plus],"))
    asked = []

    def reply(body):
        asked.append(body["messages"][-1]["content"])
        return '{"description": "A page", "aliases": ["page"]}'

    with VllmStandIn(replies=reply) as server:
        config = space.config().model_copy(update={"judge": server.endpoint()})
        crawl_app(space, config, "Contacts", fresh=True, describe=True)
    home, person, *_ = read_map(path).screens
    assert (home.description, home.elements[-1].aliases) == ("Mine", ("plus",))
    assert (person.description, person.aliases) == ("A page", ("card", "page"))
    assert len(asked) == 1 + 5  # The first only checks that it answers.
    assert not any(private in str(asked) for private in ("Front desk", "555"))


def test_a_fresh_crawl_that_is_cut_short_leaves_a_copy_of_the_whole_map(space):
    whole = crawl_app(space, space.config(), "Settings")
    for _ in range(2):
        assert crawl_app(space, space.config(), "Settings", fresh=True, limits=CrawlLimits(depth=1)).left
    assert read_map(whole.path.with_suffix(".yaml.old")) == whole.app_map


@pytest.mark.parametrize("locale", ["de-DE", "zh-TW", "zh-Hant-HK"])
def test_a_language_whose_words_are_unknown_is_crawled_only_on_request(space, monkeypatch, caplog, locale):
    info = VirtualPhone.info
    monkeypatch.setattr(VirtualPhone, "info", lambda phone: replace(info(phone), locale=locale))
    with pytest.raises(InputError, match=f"set to {locale}.*--any-language"):
        crawl_app(space, space.config(), "Settings")
    path = crawl_app(space, space.config(), "Settings", any_language=True, limits=CrawlLimits(depth=1)).path
    path.write_text(path.read_text().replace("label: Battery,", "label: Akku,"))
    journey = go_to_screen(space, "Settings", "battery")
    assert (journey.stopped.kind, journey.repairs) == ("missing", ())
    assert "No repair is tried" in caplog.text


def test_a_phone_that_another_command_holds_is_left_alone(space, adb_server, spare_ports):
    phones = [VirtualPhone(f"CRAWL{n}", real_time=True) for n in range(2)]
    with serve_phones(phones, spare_ports(2)) as addresses:
        add_devices(space, addresses)
        untouched = phones[0].snapshot()
        with holding(slot_of(list_devices(space, addresses[:1])[0])):
            crawled = crawl_app(space, space.config(), "com.example.recipes", limits=CrawlLimits(depth=1))
    assert (crawled.app_map.app, len(crawled.app_map.screens)) == ("菜谱", 3)
    assert crawled.phones == (addresses[1],)
    assert phones[0].snapshot() == untouched


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"app": "Setings"}, "did you mean 'Settings'"),
        ({"app": "Settings", "describe": True}, "set `teacher` or `judge`"),
        ({"app": "Settings", "avoid": [" "]}, "words to avoid are empty"),
    ],
)
def test_a_mistake_is_named(space, more, message):
    with pytest.raises(InputError, match=message):
        crawl_app(space, space.config(), **more)


def test_a_name_stands_for_an_installed_package():
    installed = ["com.spotify.music", "cn.damai", "com.a.maps", "com.b.maps"]
    assert resolve_app("Spotify", "android", installed) == ("Spotify", "com.spotify.music")
    assert resolve_app("cn.damai", "android", installed) == ("大麦", "cn.damai")
    assert resolve_app("settings", "ios", ["com.apple.Preferences"]) == ("Settings", "com.apple.Preferences")
    assert resolve_app("org.example.unlisted", "ios", [])[1] == "org.example.unlisted"
    with pytest.raises(InputError, match=r"could be com\.a\.maps or com\.b\.maps"):
        resolve_app("Maps", "android", installed)
