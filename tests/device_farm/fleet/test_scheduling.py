from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from device_farm.episodes.fit import misfit
from device_farm.fleet.messages import Roster
from device_farm.tasks.files import load_templates
from tests.device_farm.fleet.books import INFO, Books, needs, phone


@pytest.mark.parametrize(
    ("task", "unfit", "fit", "named"),
    [
        ({"platforms": ("android",), "setup": (), "probes": {}}, {"platform": "ios"}, {}, "android phone"),
        ({}, {"apps": {}}, {}, "notes"),
        ({"phone_tags": ("5g", "eu")}, {"tags": ("5g",)}, {"tags": ("eu", "5g")}, "tagged eu"),
        ({"accounts": ("org.shop",)}, {"accounts": ("bo",)}, {"accounts": ("org.shop:al",)}, "org.shop"),
        ({"allow": ("pay",)}, {"max_risk": "medium"}, {}, "admits high"),
        ({"allow": ("delete",)}, {"max_risk": "low"}, {"max_risk": "medium"}, "admits medium"),
        ({"risk": "medium"}, {"max_risk": "low"}, {}, "admits medium"),
    ],
)
def test_a_phone_takes_only_work_that_it_is_ready_for(task, unfit, fit, named):
    books, what = Books(other := phone("unfit", **unfit), phone("fit", **fit)), needs(**task)
    books.ask(run := books.join(), 2, what)
    assert books.holders() == {"fit": "run"}
    assert named in what.misfit(other.info, other.labels)
    books.ask(
        run, 1, needs(needs=(), solution=(), checks=(), milestones=(), setup=(), teardown=(), probes={})
    )
    assert "unfit" in books.holders()


def test_a_task_file_gives_its_needs_to_its_templates(tmp_path):
    (file := tmp_path / "tasks.yaml").write_text(
        "phone_tags: eu\naccounts: []\ntemplates:\n"
        "- {id: a, instruction: A, checks: {screen: A}, phone_tags: 5g}\n"
        "- {id: b, instruction: B, checks: {screen: B}, accounts: al, risk: high, platforms: ios}\n"
    )
    a, b = (template.task(0) for template in load_templates([file]))
    assert (a.phone_tags, a.accounts, b.accounts, b.risk) == (("5g", "eu"), (), ("al",), "high")
    assert misfit(b, INFO) == "an ios phone"


def test_a_freed_phone_goes_to_the_higher_priority_and_no_episode_is_cut_short():
    books = Books(phone("a"), phone("b"))
    books.ask(books.join("training"), 9)
    books.ask(books.join("benchmark", priority=1), 3)
    assert (books.holders(), books.revoked) == ({"a": "training", "b": "training"}, [])
    for name in "abab":
        books.end(name)
    assert [lease.member.id for lease in books.grants[2:]] == ["benchmark"] * 3 + ["training"]


def test_equal_commands_share_the_phones_evenly():
    books = Books(*map(phone, "abcdef"))
    books.ask(books.join("first"), 50)
    books.ask(books.join("second"), 50)
    for name in "abcdef" * 2:
        books.end(name)
    assert Counter(books.holders().values()) == {"first": 3, "second": 3}


def test_a_freed_account_goes_to_the_higher_priority_on_another_phone():
    books = Books(phone("a", accounts=("al",)), phone("b", accounts=("al",), tags=("eu",)))
    books.ask(books.join("training"), 9)
    books.ask(books.join("benchmark", priority=1, tags=("eu",)))
    assert books.holders() == {"a": "training"}
    books.end("a")
    assert books.holders() == {"b": "benchmark"}


@pytest.mark.parametrize(
    ("declared", "listed", "task", "at_once"),
    [
        (("al",), (), {}, 1),
        ((), ("al@example.com",), {}, 1),
        ((), ("WhatsApp",), {}, 2),
        (("al",), (), {"accounts": ()}, 2),
        (("org.other.app:al",), (), {}, 2),
        ((f"{needs().apps[0]}:al",), (), {}, 1),
        (("org.other.app:al",), (), {"accounts": ("al",)}, 1),
    ],
)
def test_which_accounts_a_task_holds(declared, listed, task, at_once):
    books = Books(*(phone(name, accounts=declared, listed=listed) for name in "ab"))
    books.ask(books.join(), 2, needs(**task))
    assert len(books.holders()) == at_once


def test_a_retry_waits_for_another_phone_unless_none_can_take_it():
    books = Books(phone("a"), phone("b"))
    books.ask(run := books.join(), 2)
    books.end("a")
    books.ask(run, avoid=["a"])
    assert books.holders() == {"b": "run"}
    books.health["b"] = None
    books.end("b", trouble="phone")
    books.wait(1)
    assert books.holders() == {"a": "run"}


def test_a_command_uses_no_phone_of_another_workspace():
    books = Books(phone("a"))
    books.join("owner")
    books.ask(stranger := books.join("stranger", roster=Roster((phone("b"),))), 2)
    assert books.holders() == {"b": "stranger"}
    assert books.registry.outlook(stranger).idle == 0


def test_a_lost_hosts_phone_and_account_stay_taken_until_its_leases_have_expired():
    books = Books(phone("a", accounts=("al",)), phone("b", accounts=("al",)))
    books.ask(books.join(), 2)
    books.registry.lose_host("host-1", "killed")
    books.host = "host-2"
    books.registry.rearrange()
    books.wait(5)
    assert len(books.grants) == 1
    books.registry.expire("host-1")
    books.wait(1)
    assert [lease.host for lease in books.grants] == ["host-1", "host-2"]
    assert books.status("a").faults == {"host": 1}


def test_a_command_that_has_gone_keeps_its_phone_until_the_teardown_is_reported():
    books = Books(phone("a"))
    books.ask(gone := books.join("gone"), 5)
    books.ask(books.join("next"))
    books.registry.dismiss(gone)
    assert (books.revoked, books.holders()) == (["a"], {"a": "gone"})
    books.end("a", trouble="stopped")
    assert (books.holders(), books.status("a").faults) == ({"a": "next"}, {})


_ACCOUNTS = {"a": ("x",), "b": ("x", "y"), "c": ("y",), "d": (), "e": ()}


@given(
    st.lists(
        st.tuples(st.sampled_from("01"), st.integers(1, 3))
        | st.tuples(st.sampled_from("abcde"), st.sampled_from([None, "phone", "task", "model", "battery"])),
        max_size=60,
    )
)
def test_nothing_is_ever_held_twice_and_every_request_is_met_once(events):
    books = Books(*(phone(name, accounts=accounts) for name, accounts in _ACCOUNTS.items()))
    members = {name: books.join(name, priority=int(name), brake={"pause_s": 1}) for name in "01"}
    what, asked = needs(), 0
    for who, how in events:
        if who in members:
            books.ask(members[who], how, what)
            asked += how
        elif who in books.holders():
            books.end(who, trouble=how, dirty=how == "phone")
        books.wait(1)
        held = [lease.phone.id for lease in books.registry.leases.values()]
        used = [account for name in held for account in _ACCOUNTS[name]]
        assert (len(held), len(used)) == (len(set(held)), len(set(used)))
    while len(books.grants) < asked and books.now < 1e9 + 2000:
        for name in books.holders():
            books.end(name)
        books.wait(1)
    assert len(books.grants) == asked


def test_an_account_is_one_however_each_phone_writes_it():
    declared = phone("a", accounts=(f"{needs().apps[0]}:Al@example.com",))
    books = Books(declared, phone("b", listed=("al@example.com",)))
    books.ask(books.join(), 2)
    assert len(books.holders()) == 1
    books.end("a")
    assert len(books.grants) == 2


def test_an_urgent_command_whose_first_tasks_are_blocked_is_told_to_look_further():
    books = Books(phone("a"), phone("b", tags=("eu",)))
    books.ask(training := books.join("training"), 9)
    books.ask(urgent := books.join("urgent", priority=1), 1, needs(phone_tags=("eu",)))
    books.end("a")
    assert [books.registry.outlook(member).idle for member in (urgent, urgent, training)] == [1, 0, 0]


def test_a_phone_that_is_new_to_the_farm_is_not_torn_down_while_its_account_is_in_use():
    books = Books(phone("a", accounts=("Al",)))
    books.ask(run := books.join())
    books.registry.enrol(
        run, Roster((*books.slots, phone("b", accounts=("al",)), phone("c", accounts=("bo",))))
    )
    assert {probe.slot.name: probe.clear_up for probe in books.probes} == {"b": False, "c": True}


def test_phones_that_share_an_account_take_turns():
    books = Books(*(phone(name, accounts=("al",)) for name in "ab"))
    books.ask(books.join(), 4)
    for _ in range(3):
        books.end(*books.holders())
    assert [lease.phone.id for lease in books.grants] == list("abab")


def test_phones_that_differ_only_in_their_driver_are_told_apart():
    books = Books(phone("browser", driver="mobilegym"), phone("usb", driver="adb"))
    books.ask(books.join(), what=needs(setup=("echo ready",)))
    assert list(books.holders()) == ["usb"]
