"""`flywheel do`, as a person runs it."""

import io
import sys
from contextlib import suppress

import pytest

from device_farm.sim.phone import VirtualPhone
from flywheel.maps.crawl.run import crawl
from flywheel.maps.files import map_path, write_map
from flywheel.maps.tiers import settings
from flywheel.maps.tiers.lineup import Lineup
from flywheel.maps.tiers.session import open_session
from flywheel.workspace import Workspace
from tests.flywheel.maps.test_tiers import Served, night
from tests.vllm_server import VllmStandIn


@pytest.fixture
def workspace():
    with Workspace() as space:
        app_map = crawl([VirtualPhone()], "Settings", "com.android.settings")
        write_map(map_path(space, app_map.package, "android"), app_map)
        yield space


@pytest.fixture
def typed(monkeypatch):
    return lambda *lines: monkeypatch.setattr(
        sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines))
    )


def saying(*acts):
    """Questions in JSON get no answer."""
    left = list(acts)
    return VllmStandIn(replies=lambda body: "?" if body["messages"][0]["role"] == "system" else left.pop(0))


def test_a_map_and_no_model_do_a_request_and_store_it(flywheel, workspace):
    outcome = flywheel("do", "Turn on Night Light", "--json")
    [row] = outcome["tiers"]
    assert (outcome["status"], row["tier"], row["steps"], row["calls"]) == ("done", "map", 4, 0)
    assert workspace.episodes.get(outcome["episode"]).last_screen.summary().count("Night Light")
    assert "Night Light" in flywheel("episodes", "show", outcome["episode"])


def test_it_says_what_the_map_set_and_what_was_so_already(flywheel, workspace):
    assert flywheel("do", "Turn on Bluetooth and set the font size to Large", "--json")["seen"] == [
        "Settings > Devices: Use Bluetooth is already on",
        "Settings > Display > Font size: Font size is Large",
    ]
    assert "Night Light is on" in flywheel("do", "Turn on Night Light, turn off Mobile data", status=1)


def test_a_map_for_another_platform_is_no_map(flywheel):
    with Workspace() as space:
        app_map = crawl([VirtualPhone()], "Clock", "com.android.deskclock")
        write_map(map_path(space, app_map.package, "ios"), app_map.model_copy(update={"platform": "ios"}))
    assert "map crawl" in flywheel("do", "Open Clock", status=2)


def test_saying_done_again_does_not_overrule_the_check(flywheel, workspace):
    with Served("done", route=night(), check="no") as server:
        outcome = flywheel("do", "Stop the blue glow", f"server.url={server.url}", "--json", status=1)
    assert outcome["status"] == "unconfirmed"
    assert "local:" in flywheel("episodes", "show", outcome["episode"])


@pytest.mark.parametrize("stop", [KeyboardInterrupt, EOFError])
def test_a_person_who_leaves_at_a_question_ends_the_request_and_it_is_stored(workspace, stop):
    def ask(question):
        raise stop

    with saying("ask_user Where to?", "answer Booked") as server:
        config = workspace.config(None, [f"server.url={server.url}"])
        with suppress(KeyboardInterrupt), open_session(workspace, config, ask=ask) as session:
            assert session.do("Book a flight").status == "failed" and stop is EOFError
    [episode] = map(workspace.episodes.get, workspace.episodes.keys("requests"))
    assert [step.action.kind for step in episode.steps] == ["ask_user", "hand_off"]


def test_what_no_tier_can_do_gets_its_cause_and_its_cure(flywheel, workspace):
    said = flywheel("do", "Turn on Night Light, then book a flight", status=1)
    assert 'Not done: "book a flight"' in said and "--model" in said
    assert "in quotes" in flywheel("do", "Turn", "on", "Night", "Light", status=2)
    assert "in quotes" in flywheel("do", "Open", "Settings", status=2)
    assert "tiers.cloud.url" in flywheel("do", "Book a flight", "--cloud", status=2)
    assert "map crawl" in flywheel("do", "Book a flight", "--workspace", workspace.folder / "other", status=2)


def test_a_guarded_action_needs_the_flag_or_a_yes(flywheel, workspace, typed):
    assert "--allow disconnect" in flywheel("do", "Turn off Mobile data", status=1)
    assert flywheel("do", "Turn off Mobile data", "--allow", "disconnect", "--json")["status"] == "done"
    typed("Turn off Mobile data", "", "Turn off Mobile data", "y", "Is it on?")
    outcomes = flywheel("do", "--interactive", "--json")["requests"]
    assert [(o["status"], o["answer"]) for o in outcomes] == [("refused", ""), ("done", ""), ("done", "off")]


def test_a_session_relays_questions_remembers_requests_and_stores_no_password(flywheel, workspace, typed):
    typed("Log in with password hunter2", "Is Night Light on?", "Book a flight", "Oslo", "my PIN is 4821")
    with saying("ask_user Where to?", "ask_user Anything else?", "answer Booked") as server:
        _, booked = flywheel("do", "-i", f"server.url={server.url}", "--json")["requests"]
    last = server.bodies()[-2]["messages"][0]["content"]
    assert "User: Oslo" in last and "Is Night Light on?" in last
    assert [(row["work"], row["calls"], row["prompt_tokens"]) for row in booked["tiers"]] == [
        ("routing", 1, 100),
        ("acting", 3, 300),
        ("checking", 1, 100),
    ]
    kept = str([server.bodies(), *map(workspace.episodes.get, workspace.episodes.keys("requests"))])
    assert "Oslo" in kept and "hunter2" not in kept and "PIN is" not in kept


def test_a_question_with_nobody_to_answer_ends_the_request(flywheel, workspace):
    with saying("ask_user Where to?") as server:
        assert "asks: Where to?" in flywheel("do", "Book a flight", f"server.url={server.url}", status=1)


def test_with_cloud_off_nothing_reaches_another_machine(flywheel, workspace, monkeypatch):
    monkeypatch.setattr(settings, "LOOPBACK", ("localhost",))  # So the stand-in is on another machine.
    with VllmStandIn(replies=lambda body: "done") as far:
        roles = [f"{role}.url={far.url}" for role in ("server", "judge", "teacher", "tiers.cloud")]
        assert "tiers.own_hosts" in flywheel("do", "Book a flight", *roles, status=1)
        confined = (lineup := Lineup(workspace, workspace.config(None, roles))).config
        assert (confined.server, confined.judge, confined.teacher, bool(lineup.mark)) == (
            None,
            None,
            None,
            True,
        )
        assert far.requests == []
        own = flywheel("do", "Book a flight", *roles, "tiers.own_hosts=127.0.0.1", "--json")
        cloud = flywheel(
            "do", "Book a flight", roles[-1], "tiers.cloud_dialect=elements", "--cloud", "--json"
        )
    assert [{row["tier"] for row in outcome["tiers"]} for outcome in (own, cloud)] == [{"local"}, {"cloud"}]


def test_the_tiers_play_rollouts_and_sit_benchmarks(flywheel, workspace, ray_instance, tmp_path):
    (tasks := tmp_path / "night.yaml").write_text(
        """
include: [builtin]
templates:
  - id: night
    split: train
    needs: [Settings]
    instruction: Turn on Night Light
    checks: [{probe: secure, contains: night_display_activated=1}]
    may_change: {secure: ^night}
    steps: 4
"""
    )
    common = ("farm.virtual=1", "--model", "tiers", "--json")
    assert (
        flywheel("rollout", f"tasks.files={tasks}", "collect.anomalous=0", *common, "--count", 2)["success"]
        == 1
    )
    sat = flywheel("bench", "run", *common, "--fixed", tasks)
    assert (sat["model"], sat["success"]["value"]) == ("tiers", 1)
