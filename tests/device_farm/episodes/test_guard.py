from dataclasses import replace

import pytest

from anomaly_taxonomy.judges.state import judge
from device_farm.actions import Action
from device_farm.drivers import android_tree, ios_tree
from device_farm.episodes.guard import Fence, is_system, risk_of
from device_farm.episodes.loop import run_episode
from device_farm.episodes.passwords import gives_a_password
from device_farm.episodes.records import Job, Reply
from device_farm.screen import Element, Screen
from tests.kit import FaultyPhone, play, task_of

TAP = Action("tap", 0.5, 0.5)


@pytest.fixture(scope="module")
def dumps(shared_data):
    return {
        f"{name}/{path.stem}": reader.read_tree(path.read_bytes())
        for name, reader in (("android", android_tree), ("ios", ios_tree))
        for path in (shared_data / "screens" / name).glob("*.xml")
    }


def on_screen(screen):
    for element in screen.elements or ():
        left, top, right, bottom = screen.box(element)
        if element.name and left < right and top < bottom:
            yield element, screen.touch(element).action


def test_what_the_guard_stops_among_all_the_controls_of_the_real_dumps(dumps):
    stopped = {
        (name, element.name, risk)
        for name, screen in dumps.items()
        for element, tap in on_screen(screen)
        if (risk := risk_of(tap, screen))
    }
    rightly = {
        ("android/mediaphone-delete-confirm", "DELETE", "delete"),
        ("android/nora-empty-chat", "Send", "send"),
        ("android/notepad-old-format", "Delete", "delete"),
        ("android/notification-shade", "On", "disconnect"),
        ("android/qqmusic-song-menu", "单曲购买", "pay"),
        ("android/qqmusic-song-menu", "开通", "pay"),
        ("android/settings-network", "Airplane mode", "disconnect"),
        ("android/settings-network", "OFF", "disconnect"),
        ("android/settings-network", "ON", "disconnect"),
        ("android/settings-network", "widget_frame", "disconnect"),
        ("android/wuba-search", "search_clear_history_view", "delete"),
        ("ios/alert-dial-hotline", "呼叫", "send"),
    }
    needlessly = {
        ("android/mediaphone-delete-confirm", "Delete this frame?", "delete"),
        ("android/settings-network", "AndroidWifi / No internet", "disconnect"),
        ("android/settings-network", "Wi‑Fi", "disconnect"),
    }
    assert stopped == rightly | needlessly


@pytest.mark.parametrize(
    ("role", "labels", "risk"),
    [
        ("Button", "Delete App|Remove App|Offload App|删除App|移除 App|卸载", "uninstall"),
        ("Button", "Erase All Content and Settings|抹掉所有内容和设置|Delete Note|清除聊天记录", "delete"),
        ("Button", "Buy with Apple Pay|立即开通|确认支付", "pay"),
        ("Button", "Sign Out|退出当前账号", "sign_out"),
        ("Button", "Forget This Network|忽略此网络|Reset Network Settings", "disconnect"),
        ("Switch", "Cellular Data|蜂窝数据|无线局域网|Developer Mode|Enable UI Automation", "disconnect"),
        ("Cell", "Cellular Data|无线局域网|支付成功|发布时间|Call history|购买记录", None),
        ("Switch", "Send Read Receipts|Cellular Data Options", None),
    ],
)
def test_an_iphones_wording(role, labels, risk):
    for label in labels.split("|"):
        control = Element((0, 0, 9, 9), label, role=f"XCUIElementType{role}", checkable=role == "Switch")
        assert risk_of(TAP, Screen((9, 9), "app", (control._replace(clickable=True),))) == risk, label


def test_the_fence_lets_every_real_launcher_and_system_dialog_through_and_no_app(dumps):
    fence, swipe = Fence(task_of("notes.create")), Action("swipe", 0.5, 0.5, 0.5, 0.2)
    inside = {s.app for name, s in dumps.items() if "android/" in name and not fence.crossed_by(swipe, s)}
    assert inside - {""} == {
        "android",
        "com.android.systemui",
        "com.android.permissioncontroller",
        "com.google.android.permissioncontroller",
        "com.google.android.apps.nexuslauncher",
        "com.huawei.android.launcher",
        "com.miui.home",
        "com.teslacoilsw.launcher",
        "com.transsion.XOSLauncher",
    }


@pytest.mark.parametrize("reply", ["open_app Shop", "open_app com.example.shop", "tap Shop"])
def test_opening_another_app_costs_a_step_and_never_reaches_the_phone(reply):
    episode = play(task_of("notes.create"), {0: reply}, phone=(phone := FaultyPhone(good=99)))
    assert "the guard keeps the episode out of" in episode.steps[0].response
    assert phone.actions[0].app == "com.example.notes" and judge(episode).outcome == "pass"


def test_an_icon_of_an_unknown_app_is_undone_with_home():
    task = task_of("notes.create").model_copy(update={"apps": {"Notes": "com.example.notes"}})
    episode = play(task, {0: "tap Shop"})
    assert "com.example.shop" in episode.steps[0].response
    assert episode.steps[1].screen.app == "com.android.launcher3"


def test_in_another_app_the_agent_can_only_leave():
    task = task_of("notes.create")
    task = task.model_copy(update={"setup": (*task.setup, "monkey -p com.android.settings 1")})
    episode = play(task, {0: "tap Display", 1: "key back"}, phone=(phone := FaultyPhone(good=99)))
    assert "com.android.settings" in episode.steps[0].response and phone.actions[0].key == "back"


def test_a_planned_call_may_be_acted_on_though_the_dialer_is_another_app():
    task = task_of("notes.create", cause="TEMPORARY_TAKEOVER")
    arm = "am broadcast -a com.example.virtualphone.INTERRUPT --es cause TEMPORARY_TAKEOVER --es variant call"
    met = task.plans[0].met.model_copy(update={"matches": "variant=call stage=showing"})
    plan = task.plans[0].model_copy(update={"setup": (arm,), "met": met, "checks": ()})
    step = play(task.model_copy(update={"plans": (plan,)}), {0: "tap Notes", 1: "scroll down"}).steps[1]
    assert (step.screen.app, step.response) == ("com.android.dialer", "")


def test_without_needs_a_task_has_all_its_apps_and_with_no_app_named_it_has_no_fence():
    def refuses(app, **change):
        fence = Fence(task_of("notes.create").model_copy(update={"needs": (), **change}))
        return fence.crossed_by(Action("open_app", app=app), Screen((9, 9))) is not None

    assert not refuses("Shop") and refuses("org.example.bank")
    assert not refuses("org.example.bank", apps={}, solution=(), milestones=())


FIELD = Element((0, 0, 100, 20), editable=True, password=True)


def played(elements, *replies):
    class Showing(FaultyPhone):
        def observe(self, *, screenshot=True):
            shown = elements[min(len(self.actions), len(elements) - 1)]
            return Screen((100, 100), "com.example.notes", shown, b"picture of " + repr(shown).encode())

    class Saying:
        def act(self, prefixes):
            return [Reply("p", *replies[len(prefixes[0].steps)], (1, 2), (0.0, 0.0))]

    return run_episode(Showing(good=99), Job("g", 0, task_of("notes.create")), Saying())


TYPING = ("type hunter2", Action("type", text="hunter2"))
NAME = Element((0, 30, 100, 50), editable=True, focused=True, hint="Name")


@pytest.mark.parametrize(
    ("screens", "replies"),
    [
        ([(FIELD,)], [TYPING]),
        ([(FIELD._replace(password=False, hint="请输入密码", focused=True),)], [TYPING]),
        ([(FIELD._replace(password=False, hint="Password", text="hunter2"),)], [("done", Action("done"))]),
        ([(FIELD,)], [("type(hunter2", None)]),
        (
            [(FIELD, NAME), (FIELD, NAME._replace(text="hunter2")), (FIELD._replace(focused=True),)],
            [TYPING, ("hunter2 belongs above", Action("tap", 0.5, 0.1)), TYPING],
        ),
    ],
    ids=["no focus", "unflagged", "revealed", "malformed", "wrong field first"],
)
def test_a_password_is_in_no_screen_action_or_reply(screens, replies):
    episode = played(screens, *replies)
    assert len(episode.steps) == len(replies) and "hunter2" not in repr(episode)


def test_a_pin_is_not_tapped_in_and_a_user_name_may_be_typed():
    screen = Screen((100, 100), "app", (FIELD, Element((40, 40, 60, 60), "7", clickable=True)))
    assert gives_a_password(TAP, screen, "")
    assert not gives_a_password(TYPING[1], replace(screen, elements=(FIELD, NAME)), "")


@pytest.mark.parametrize("package", ["com.tencent.wetype", "com.android.adbkeyboard", "com.baidu.input_mi"])
def test_a_keyboard_is_never_another_app(package):
    assert is_system(package)
