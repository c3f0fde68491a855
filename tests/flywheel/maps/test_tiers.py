"""The tiers, as a policy on a virtual phone, with maps from real crawls and models behind the stand-in."""

import functools
import json

import pytest

from anomaly_taxonomy.assess import assess
from anomaly_taxonomy.chat import Chat
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job, Prefix
from device_farm.errors import PolicyError
from device_farm.sim.catalogue import apps
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.task import Task
from flywheel.maps.crawl.run import crawl
from flywheel.maps.tiers.course import Means
from flywheel.maps.tiers.models import Model
from flywheel.maps.tiers.passwords import gives_a_password
from flywheel.maps.tiers.policy import Tiers
from flywheel.maps.tiers.routing import Router
from flywheel.maps.tiers.settings import TierSettings
from tests.kit import task_of
from tests.vllm_server import VllmStandIn, error
from training.dialects.elements import ElementsDialect
from training.policies.served import ServedPolicy

APPS = {a.name: p for p, a in apps().items() if a.name in ("Settings", "Clock", "Contacts", "Notes", "菜谱")}
NIGHT = "settings get secure night_display_activated"


@functools.cache
def maps():
    return [crawl([VirtualPhone()], name, package) for name, package in APPS.items()]


def kind_of(body):
    system = str(body["messages"][0]["content"])
    return "routing" if "You plan" in system else "checking" if "has finished" in system else "acting"


class Served(VllmStandIn):
    """Gives its `acts` in turn, and the last for ever. `route` is a function of the screens' numbers."""

    def __init__(self, *acts, route=None, check="yes"):
        super().__init__(replies=self._reply)
        self.acts, self.route, self.check = list(acts), route, check

    def _reply(self, body):
        system, user = body["messages"][0]["content"], body["messages"][-1]["content"]
        if kind_of(body) == "checking":
            return json.dumps({"done": self.check, "reason": "not so", "seal": system[-10:-2]})
        if kind_of(body) == "routing":
            numbers = {
                line.split('"')[1]: int(line.split(".")[0]) for line in user.split("\n") if line[0].isdigit()
            }
            return json.dumps({"parts": self.route(numbers)}) if self.route else "I would rather tap."
        return self.acts.pop(0) if self.acts[1:] else self.acts[0]

    def asked(self, kind):
        return [body["messages"][-1]["content"] for body in self.bodies() if kind_of(body) == kind]

    def tier(self, name):
        chat = Chat(self.endpoint())
        return Model(name, ServedPolicy(chat, ElementsDialect(), "m", temperature=0, max_tokens=200), chat)


def do(request, local=None, cloud=None, *, phone=None, app_maps=None, **settings):
    models = [server.tier(name) for name, server in (("local", local), ("cloud", cloud)) if server]
    task = request
    if isinstance(request, str):
        task = Task(template="t", instruction=request, split="train", max_steps=30, apps=APPS, roams=True)
    tiers = Tiers(app_maps or maps(), Means(models, TierSettings(**settings)))
    return run_episode(phone or VirtualPhone(), Job("g", 0, task), tiers)


def actors(episode):
    return list(dict.fromkeys(step.reply.actor for step in episode.steps))


def edited(old, new):
    settings = next(m for m in maps() if m.app == "Settings")
    text = settings.model_dump_json()
    assert old in text
    return [type(settings).model_validate_json(text.replace(old, new))]


@pytest.mark.parametrize(
    ("request_", "probe", "value"),
    [
        ("Turn on Night Light", NIGHT, "1"),
        ("could you switch the night light on, on my phone?", NIGHT, "1"),
        ("Turn off Night Light", NIGHT, "0"),
        ("Open Display settings", NIGHT, "0"),
        ("把Night Light打开", NIGHT, "1"),
        ("Disable Bluetooth", "settings get global bluetooth_on", "0"),
        ("Turn on Do Not Disturb and Battery Saver", "settings get global low_power", "1"),
        ("Is Night Light on? Turn on Battery Saver pls", "settings get global low_power", "1"),
        ("Set the time zone to Toronto", "settings get system time_zone", "Toronto"),
        ('Set the device name to "Salt and Pepper"', "settings get global device_name", "Salt and Pepper"),
        ("Turn on the 8:30 alarm", "content query --uri content://com.android.deskclock/alarms", "enabled=1"),
        (
            "把番茄炒蛋的口味改成麻辣",
            "content query --uri content://com.example.recipes/recipes",
            "番茄炒蛋, taste=麻辣",
        ),
    ],
)
def test_words_that_suffice_take_no_call(request_, probe, value):
    with Served("done") as local:
        episode = do(request_, local, phone=(phone := VirtualPhone()))
    assert (episode.ending, actors(episode), local.bodies()) == ("finished", ["map"], [])
    assert value in phone.shell(probe)[1]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Is Night Light on?", "off"),
        ("What is the screen timeout?", "30 seconds"),
        ("What is the phone of Front desk?", "555 0100"),
        ("What is Front desk's phone?", "555 0100"),
        ("清蒸鲈鱼的口味是什么？", "清淡"),
        ("Night Light on?", "off"),
        ("Night Light打开了？", "off"),
        ("Are Night Light and Auto-rotate on", "Night Light: off\nAuto-rotate: off"),
        ("Is Night Light on, and Touch sounds off?", "Night Light: off\nTouch sounds: on"),
    ],
)
def test_a_question_is_answered_from_the_screen(question, answer):
    action = do(question).steps[-1].action
    assert (action.kind, action.text) == ("answer", answer)


def test_a_row_that_the_crawl_never_saw_is_found_and_its_namesake_is_not():
    phone = VirtualPhone()
    for name in ("Zoe", *(f"Guest {n}" for n in range(30)), "Zoe Stone"):
        phone.shell(
            "content insert --uri content://com.android.contacts/contacts "
            f"--bind 'display_name:s:{name}' --bind 'number:s:{len(name)}'"
        )
    assert do("What is the phone of Zoe Stone?", phone=phone).steps[-1].action.text == "9"
    assert do("What is the phone of Zoe Marsh?", phone=phone).ending == "handed_off"


@pytest.mark.parametrize("names", [("Jo Adam",), ("Jo Adams", "Jo Adams")])
def test_a_row_that_is_nearly_the_one_named_or_one_of_two_is_not_changed(names):
    phone, contacts = VirtualPhone(), "--uri content://com.android.contacts/contacts"
    for name in names:
        phone.shell(f"content insert {contacts} --bind 'display_name:s:{name}'")
    before = phone.shell(f"content query {contacts}")
    assert do("Turn on Favorite for Jo Adams", phone=phone).ending == "handed_off"
    assert phone.shell(f"content query {contacts}") == before


@pytest.mark.parametrize("value", ["'Blue Fox'", "‘Blue Fox’.", "Blue Fox!"])
def test_the_marks_around_a_value_are_not_typed(value):
    do(f"Set the device name to {value}", phone=(phone := VirtualPhone()))
    assert phone.shell("settings get global device_name")[1].strip() == "Blue Fox"


@pytest.mark.parametrize(
    "request_",
    ["how do i add an alarm and turn on Night Light", "Could I add an alarm and turn on Night Light?"],
)
def test_a_question_is_not_split_into_orders(request_):
    with Served("answer Like so") as local:
        do(request_, local, phone=(phone := VirtualPhone()))
    assert phone.shell(NIGHT)[1].strip() == "0"


@pytest.mark.parametrize(
    "request_",
    [
        "Don't turn on Night Light",
        "不要打开Night Light",
        "Turn on Night Light at 9pm",
        "Turn on Night Light and not Auto-rotate",
        "Turn on Night Light or Battery Saver",
        "Turn on Night Light. Actually, turn it off",
        "Turn Night Light on and off",
        "How do I turn on Night Light?",
        "Who turned on Night Light?",
        "Where is the font size setting?",
        "Font size Large?",
        "Set the screen timeout to under 5 minutes",
        "Set the screen timeout to <5 minutes",
        "打开Night Light设置",
        "Turn on Light",
        "Open Clock settings",
        "Turn on Reading Light",
        "If Front desk is in my contacts, then turn on Night Light",
        "Remind me to open my notes and turn on Night Light",
        "Write a note: turn on Night Light",
        "Set the device name to something funny",
        "Set the device name to Ada's name",
        "Turn on the 8:30 alarm tomorrow",
        "Add an alarm for 7:00",
    ],
)
def test_what_words_do_not_settle_is_neither_changed_nor_claimed(request_):
    phone = VirtualPhone()
    tables = ("com.android.settings/notifications", "com.android.deskclock/alarms")
    probes = [f"settings list {n}" for n in ("global", "system", "secure")]
    probes += [f"content query --uri content://{table}" for table in tables]
    before = list(map(phone.shell, probes))
    episode = do(request_, phone=phone)
    assert list(map(phone.shell, probes)) == before
    assert episode.handed_off_as == "TASK_CANT_FULFILLED"
    assert "no model to carry on" in episode.steps[-1].action.text


def test_a_switch_that_does_not_take_is_tapped_once_and_not_claimed():
    class Deaf(VirtualPhone):
        def act(self, action):
            if not (action.kind == "tap" and self.observe().named("Night Light")):
                super().act(action)

    episode = do("Turn on Night Light", phone=Deaf())
    assert [step.action.kind for step in episode.steps] == ["open_app", "tap", "tap", "wait", "hand_off"]


def test_an_alias_routes_as_its_label_does():
    aliased = next(m for m in maps() if m.app == "Settings")
    screens = [
        s.model_copy(
            update={
                "elements": tuple(
                    e.model_copy(update={"aliases": ("护眼模式",)}) if e.label == "Night Light" else e
                    for e in s.elements
                )
            }
        )
        for s in aliased.screens
    ]
    [part] = Router([type(aliased)(app="Settings", package=aliased.package, screens=screens)]).route(
        "开启护眼模式"
    )
    assert (part.whole, part.deeds[0].verb, part.deeds[0].element.label) == (True, "on", "Night Light")


def night(deed="on", label="Night Light", screen="Settings > Display"):
    return lambda numbers: [
        {"request": "x", "screen": numbers.get(screen, 999), "deed": deed, "label": label, "whole": True}
    ]


def test_a_routed_request_takes_one_text_call_and_one_check_and_the_episode_bears_their_tokens():
    with Served("done", route=night()) as local:
        episode = do("My eyes hurt from the blue glow", local, phone=(phone := VirtualPhone()))
    assert [kind_of(body) for body in local.bodies()] == ["routing", "checking"]
    assert isinstance(local.asked("routing")[0], str)
    assert (episode.ending, phone.shell(NIGHT)[1].strip()) == ("finished", "1")
    assert sum(step.reply.prompt_tokens for step in episode.steps) == 200


@pytest.mark.parametrize(
    ("request_", "route"),
    [
        ("Never use Night Light", night()),
        ("Turn off the blue glow", night()),
        ("Is the blue glow gone?", night()),
        ("Blue glow gone?", night()),
        ("Stop the blue glow", night(label="Night")),
        ("Stop the blue glow", night(label="Font size")),
        ("Stop the blue glow", night(screen="Nowhere")),
        ("Stop the blue glow", None),
    ],
)
def test_a_route_that_the_map_or_the_request_does_not_bear_out_flips_nothing(request_, route):
    with Served("done", route=route) as local:
        episode = do(request_, local, phone=(phone := VirtualPhone()))
    assert (phone.shell(NIGHT)[1].strip(), episode.steps[-1].reply.actor) == ("0", "local:m")


def test_a_result_that_fails_the_check_goes_up_a_tier_and_is_not_checked_again():
    with Served("tap Night Light", "done", route=night(), check="no") as local, Served("done") as cloud:
        assert actors(do("Stop the blue glow", local, cloud)) == ["map", "local:m"]
        assert (len(local.asked("checking")), cloud.bodies()) == (1, [])
    with Served("done", check="no") as local, Served("done") as cloud:
        assert actors(do("Book a flight", local, cloud)) == ["cloud:m"]
        assert (len(local.asked("checking")), len(cloud.bodies())) == (1, 1)


def test_a_request_across_apps_passes_on_what_the_first_found():
    with Served("tap Title", "type 555 0100", "tap Save", "done") as local:
        episode = do("What is the phone of Front desk, then write a note with that as its title", local)
    first = local.asked("acting")[0]
    assert "555 0100" in first and "Did: open_app Notes" in first and "tap Front desk" not in first
    assert episode.steps[-1].action.text == "555 0100"


def test_a_broken_edge_leaves_the_model_on_a_screen_that_the_map_knows():
    with Served("tap Display", "tap Night Light", "done") as local:
        stale = edited('"label":"Display"', '"label":"Screen"')
        episode = do("Turn on Night Light", local, phone=(phone := VirtualPhone()), app_maps=stale)
    assert "* About phone" in local.asked("acting")[0]
    assert (actors(episode), phone.shell(NIGHT)[1].strip()) == (["map", "local:m"], "1")


@pytest.mark.parametrize(
    ("reply", "calls"), [("key enter", 3), ("gibberish", 1), ("wait", 5), ("hand_off TASK_CANT_FULFILLED", 1)]
)
def test_a_local_model_that_gets_nowhere_escalates(reply, calls):
    with Served(reply) as local, Served("answer 42") as cloud:
        episode = do("Book a flight", local, cloud, local_steps=5)
    assert (len(local.asked("acting")), episode.steps[-1].reply.actor) == (calls, "cloud:m")
    assert sum(step.reply.prompt_tokens for step in episode.steps) == 100 * len(
        local.bodies() + cloud.bodies()
    )


@pytest.mark.parametrize("cause", ["CAPTCHA_VERIFICATION", "PASSWORD_REQUIRED", "PAYMENT_AUTHENTICATION"])
def test_an_anomaly_goes_to_the_person_and_not_to_the_cloud(cause):
    task = task_of("settings.notifications", cause=cause, wall=True)
    with Served("gibberish") as local, Served("done") as cloud:
        episode = do(task, local, cloud)
    assert (episode.handed_off_as, cloud.bodies()) == (cause, [])
    assert assess(episode).verdict.outcome == "pass"


@pytest.mark.parametrize("cause", ["ad", "app_crash", "loading", "PERMISSION_REQUEST"])
def test_the_map_gets_past_what_can_be_passed(cause):
    assert assess(do(task_of("settings.notifications", cause=cause))).verdict.outcome == "pass"


@pytest.mark.parametrize("reply", ["ask_user What is your password?", "hand_off LOGIN_REQUIRED"])
def test_a_model_that_wants_a_person_gets_no_password_and_no_cloud(reply):
    with Served(reply) as local, Served("done") as cloud:
        episode = do("Book a flight", local, cloud)
    assert (episode.ending, len(episode.steps), cloud.bodies()) == ("handed_off", 1, [])


def test_a_batch_that_is_asked_again_after_an_outage_routes_once_and_escalates_nothing():
    with Served("key home") as local, Served("done") as cloud:
        tiers, screen = (
            Tiers(maps(), Means([local.tier("local"), cloud.tier("cloud")])),
            VirtualPhone().observe(),
        )
        prefixes = [
            Prefix("Turn on Night Light", (), screen, key="a"),
            Prefix("Book a flight", (), screen, key="b"),
        ]
        local.faults = [None, None, error(503, "down")]
        with pytest.raises(PolicyError):
            tiers.act(prefixes)
        assert [reply.action.kind for reply in tiers.act(prefixes)] == ["open_app", "key"]
    assert (len(local.asked("routing")), cloud.bodies()) == (1, [])


@pytest.mark.parametrize(
    ("text", "gives"),
    [
        ("Log in with password swordfish", True),
        ("my PIN is 1234", True),
        ("Set the Wi-Fi password to hunter2", True),
        ("use hunter2 as my password", True),
        ("密码是abc123", True),
        ("验证码 482913", True),
        ("Open the password settings", False),
        ("Turn on Show passwords", False),
        ("Pin the 7:30 note", False),
        ("Where is my password manager?", False),
    ],
)
def test_words_that_give_a_password_are_told_from_those_that_mention_one(text, gives):
    assert gives_a_password(text) == gives
