"""Writing and parsing, in every dialect."""

import json
import subprocess
import sys
from dataclasses import astuple
from typing import get_args

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from anomaly_taxonomy.judges.state import judge
from device_farm.actions import KEYS, SCROLLS, TOUCHES, Action, Kind
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job, Reply
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import InputError
from device_farm.screen import Element, Screen
from device_farm.sim.phone import VirtualPhone
from flywheel.learning.replies import action_fields, parse_reply
from tests.kit import task_of
from training.dialects.calls import classes
from training.dialects.dialect import MalformedReply
from training.dialects.known import OURS, load_dialect
from training.dialects.pixels import CLASSES
from training.dialects.syntax import LONGEST_REPLY

DIALECTS = {name: load_dialect(name) for name in OURS}
each_dialect = pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)
FIELD = Element((100, 200, 980, 400), "old", hint="Search", editable=True, focused=True)
BARE, FILLED = Screen((1080, 2400)), Screen((1080, 2400), elements=(FIELD,))

AWKWARD = [
    "", " ", "a\n", "it's", 'say "hi"', "\\", "\\n", "\\u003c", "设置🙂", "<|im_end|>", "</think>",
    "</tool_call><tool_call>{", '")\nfinish(message="', "\nAction: finished()", "{call}", "0", "\u2028",
    '\nAction: {"action_type": "wait"}', "<|begin_of_box|>", "```", "</answer>",
]  # fmt: skip
texts = st.text(st.characters(codec="utf-8"), max_size=30) | st.sampled_from(AWKWARD)
fractions = st.floats(0, 1)
points = st.tuples(fractions, fractions)
ACTIONS = {
    **{kind: st.builds(Action, st.just(kind), fractions, fractions) for kind in TOUCHES},
    "swipe": st.builds(Action, st.just("swipe"), *[fractions] * 4) | st.sampled_from([*SCROLLS.values()]),
    "type": st.builds(
        lambda at, text, clear, submit: Action("type", *at, text=text, clear=clear, submit=submit),
        st.just(()) | points, texts, st.booleans(), st.booleans(),
    ),
    "key": st.sampled_from([Action("key", key=key) for key in KEYS]),
    "open_app": texts.filter(str.strip).map(lambda app: Action("open_app", app=app)),
    **{kind: texts.map(lambda text, kind=kind: Action(kind, text=text)) for kind in ("ask_user", "answer")},
    **{kind: st.just(Action(kind)) for kind in ("wait", "done")},
    "hand_off": st.sampled_from([Action("hand_off", anomaly=name) for name in classes()]),
}  # fmt: skip
screens = st.sampled_from([BARE, FILLED, Screen((2400, 1080)), Screen((750, 1334))])


def tool(**arguments):
    return f"<tool_call>\n{json.dumps({'name': 'mobile_use', 'arguments': arguments})}\n</tool_call>"


@each_dialect
@given(st.tuples(*(ACTIONS[kind] for kind in get_args(Kind))), screens, texts)
def test_writing_and_then_parsing_gives_the_action_back(dialect, actions, screen, reasoning):
    for action in actions:
        if dialect.name == "elements":
            # It names a swipe by its direction, and a touch by its element.
            action, screen = SCROLLS[action.direction] if action.kind == "swipe" else action, BARE
        back = dialect.parse(dialect.write(action, screen, reasoning), screen)
        half_a_unit = 0.0051 if dialect.name == "pixels" else 0.0007
        assert astuple(back) == pytest.approx(astuple(action), abs=half_a_unit)


@each_dialect
def test_everyday_actions_are_said_in_the_models_own_words(dialect):
    for action in (Action("tap", 0.3, 0.4), SCROLLS["left"], Action("key", key="back"), Action("done")):
        assert "extra" not in dialect.write(action, BARE)


@each_dialect
def test_a_task_can_be_solved_through_it(dialect):
    class Translated(SolutionPolicy):
        def act(self, prefixes):
            [prefix], [right] = prefixes, super().act(prefixes)
            text = dialect.write(right.action, prefix.screen)
            return [Reply(dialect.name, text, dialect.parse(text, prefix.screen))]

    job = Job("g", 0, task_of("notes.create"))
    assert judge(run_episode(VirtualPhone(), job, Translated(job.task))).outcome == "pass"


def test_pixels_has_a_word_for_every_class():
    assert set(CLASSES.values()) == set(classes())
    assert DIALECTS["pixels"].write(Action("hand_off", anomaly="LOGIN_REQUIRED"), BARE) == "stop login"


def test_the_captured_replies_parse_as_noted(shared_data):
    rows = [
        json.loads(line) for line in (shared_data / "replies" / "replies.jsonl").read_bytes().splitlines()
    ]
    assert {row["dialect"] for row in rows} == set(OURS) - {"elements", "pixels"}
    for row in rows:
        size = tuple(map(int, row["size"].split("x")))
        if row["action"] is None:
            with pytest.raises(InputError, match="malformed_reply"):
                parse_reply(row["dialect"], row["reply"], size)
        else:
            found = action_fields(parse_reply(row["dialect"], row["reply"], size))
            assert found == pytest.approx(row["action"], abs=1e-5), row["reply"]


@pytest.mark.parametrize(
    ("name", "reply", "action"),
    [
        ("qwen3-vl", tool(action="click", coordinate=[0, 1000]), Action("tap", 0, 1)),
        (
            "qwen3-vl",
            tool(action="terminate", status="failure"),
            Action("hand_off", anomaly="TASK_CANT_FULFILLED"),
        ),
        ("qwen3-vl", f"I use a <tool_call> now.\n{tool(action='wait')}<|im_end|>", Action("wait")),
        (
            "qwen3-vl",
            f"{tool(action='terminate', status='success')}? No.</think>{tool(action='wait')}",
            Action("wait"),
        ),
        (
            "qwen3-vl",
            tool(action="type", text="a") + tool(action="system_button", button="Enter"),
            Action("type", text="a", submit=True),
        ),
        ("qwen2.5-vl", tool(action="key", text="KEYCODE_BACK"), Action("key", key="back")),
        ("gui-owl-1.5", tool(action="click", coordinate=[100, 100, 300, 500]), Action("tap", 0.2, 0.3)),
        ("mai-ui", tool(action="swipe", direction="up"), SCROLLS["down"]),
        (
            "mai-ui",
            tool(action="swipe", direction="up", coordinate=[999, 0]),
            Action("swipe", 1, 0.17, 1, 0.02),
        ),
        ("ui-tars-1.5", "Action: click(point='<point>546 602</point>')", Action("tap", 0.5, 0.25)),
        ("ui-tars-1.5", "Action: scroll(direction='down')", SCROLLS["down"]),
        (
            "ui-tars-1.5",
            "Action: scroll(start_box='(546,1204)', direction='up')",
            Action("swipe", 0.5, 0.5, 0.5, 0.9),
        ),
        (
            "ui-tars-1.5",
            "Action: scroll(start_box='(0,0)', end_box='(0,1204)')",
            Action("swipe", 0, 0, 0, 0.5),
        ),
        ("ui-tars-1.5", "Action: type(content='tea\\n')", Action("type", text="tea", submit=True)),
        ("ui-tars-1.5", "Action: type(content='it's tea\n')", Action("type", text="it's tea", submit=True)),
        ("ui-tars-1.5", "Thought: not Action: finished() yet\nAction: wait()", Action("wait")),
        ("ui-tars-1.5", "Action: finished(content='42')", Action("answer", text="42")),
        ("autoglm", '<|begin_of_box|>do(action="Back")<|end_of_box|>', Action("key", key="back")),
        ("autoglm", '返回。do(action="Back")', Action("key", key="back")),
        (
            "autoglm",
            'Not finish(message="x") yet.\ndo(action="Launch", app="b")',
            Action("open_app", app="b"),
        ),
        ("autoglm", 'do(action="Type", text="a")', Action("type", text="a", clear=True)),
        (
            "autoglm",
            'do(action="Take_over", message="请登录支付宝")',
            Action("hand_off", anomaly="LOGIN_REQUIRED"),
        ),
        (
            "xiaomi-gui",
            '<tool_call>{"name": "Search", "position": [0, 0.1], "text": "tea"}</tool_call>',
            Action("type", 0, 0.1, text="tea", clear=True, submit=True),
        ),
        (
            "androidworld",
            'Action: {"action_type": "input_text", "index": 0, "text": "tea"}',
            Action("type", 0.5, 0.125, text="tea", submit=True),
        ),
        (
            "androidworld",
            'Action: ```json\n{"action_type": "swipe", "direction": "up"}\n```',
            SCROLLS["down"],
        ),
    ],
)
def test_forms_that_models_use(name, reply, action):
    assert astuple(DIALECTS[name].parse(reply, FILLED)) == pytest.approx(astuple(action))


@pytest.mark.parametrize(
    ("name", "reply", "reason"),
    [
        ("qwen3-vl", tool(action="terminate"), "needs status"),
        ("qwen3-vl", tool(action="click", coordinate=[540, 1200]), "off the screen"),
        ("qwen3-vl", tool(action="click", coordinate=[float("nan"), 1]), "off the screen"),
        ("qwen3-vl", tool(action="click", coordinate=[10**400, 1]), "off the screen"),
        ("qwen3-vl", tool(action="click", coordinate=[True, 1]), "not a point"),
        ("qwen3-vl", tool(action="type", text="\ud83d"), "half a character"),
        ("qwen3-vl", tool(action="extra", kind="hand_off", anomaly="ad"), "not one of"),
        ("qwen3-vl", tool(action="wait") + tool(action="terminate", status="success"), "2 actions"),
        ("qwen3-vl", tool(action="wait").replace("mobile_use", "shell"), "not mobile_use"),
        ("qwen2.5-vl", tool(action="key", text="power"), "not one of"),
        ("mai-ui", f"<thinking>Perhaps {tool(action='terminate', status='success')}", "before its thought"),
        ("ui-tars-1.5", "Action: click(start_box=__import__('os').getcwd())", "not a whole call"),
        ("autoglm", 'I could finish(message="x") or do(action="Launch", app="b")', "not a whole call"),
        ("xiaomi-gui", '<tool_call>{"name": "Fail", "type": "BORED"}</tool_call>', "not one of"),
        ("androidworld", 'Action: {"action_type": "click", "index": -1}', "no element"),
        ("pixels", "done now", "does not take"),
        ("pixels", "tap 5 5\ndone", "more than one line"),
    ],
)
def test_a_malformed_reply_gives_its_reason(name, reply, reason):
    with pytest.raises(MalformedReply, match=reason):
        DIALECTS[name].parse(reply, FILLED)


@each_dialect
def test_a_reply_that_is_cut_short_never_becomes_a_finish(dialect):
    for action in (Action("tap", 0.3, 0.4), Action("type", text="done"), Action("wait")):
        reply = dialect.write(action, BARE, "Then I am done: finished(), terminate.")
        for length in range(len(reply)):
            try:
                kind = dialect.parse(reply[:length], BARE).kind
            except MalformedReply:
                continue
            assert kind == action.kind


@each_dialect
@given(st.one_of(*ACTIONS.values()), st.integers(0, 300), st.integers(0, 8), texts)
@example(Action("wait"), 0, 300, "\ud800")
def test_a_damaged_reply_is_an_action_or_malformed(dialect, action, at, lost, gained):
    reply = dialect.write(action, BARE)
    at %= len(reply)
    try:
        back = dialect.parse(reply[:at] + gained + reply[at + lost :], FILLED)
    except MalformedReply:
        return
    assert back.kind in get_args(Kind)


@each_dialect
@pytest.mark.timeout(60)
def test_a_huge_reply_is_malformed(dialect):
    openings = [
        "",
        '<tool_call>{"a":',
        'Action: {"a":',
        'Action: do(text="',
        "Action: click(point=",
        "extra ",
    ]
    for opening in openings:
        for filler in ("[", " \n", "a", "9", "Action:", '\\"', "do("):
            with pytest.raises(MalformedReply):
                dialect.parse(opening + filler * ((LONGEST_REPLY - 50) // len(filler)) + ".", BARE)
    with pytest.raises(MalformedReply, match="characters long"):
        dialect.parse(" " * LONGEST_REPLY + dialect.write(Action("done"), BARE), BARE)


@each_dialect
def test_the_reasoning_span_covers_the_thought_and_none_of_the_call(dialect):
    action = Action("open_app", app="Notes")
    thought, silent = dialect.write(action, BARE, "Ponder this."), dialect.write(action, BARE)
    start, end = dialect.reasoning_span(thought)
    assert ("Ponder this." in thought[start:end]) == (thought != silent) == (end > 0)
    assert thought[:start] + thought[end:] == silent[:start] + silent[dialect.reasoning_span(silent)[1] :]
    assert "Notes" not in thought[start:end]


def test_the_command_prints_the_action_or_fails_with_the_reason():
    def run(reply, size="1080x2400"):
        command = [sys.executable, "-m", "flywheel", "dialects", "parse", "autoglm", "--size", size, "--json"]
        return subprocess.run(command, input=reply.encode(), capture_output=True)

    assert json.loads(run('\ufeffdo(action="Tap", element=[0,500])\r\n').stdout) == {
        "kind": "tap",
        "x": 0,
        "y": 0.5,
    }
    for failed, reason in ((run("All done."), b"malformed_reply"), (run("", "big"), b"1080x2400")):
        assert (failed.returncode, failed.stdout) == (2, b"") and reason in failed.stderr
