import pytest
from hypothesis import given
from hypothesis import strategies as st

from device_farm.actions import SCROLLS, Action
from device_farm.drivers.android_tree import read_tree
from device_farm.episodes.records import Prefix
from device_farm.screen import Element, Screen
from tests.kit import play, task_of
from training.dialects.dialect import MalformedReply
from training.dialects.elements import ElementsDialect
from training.policies.scratch import new_tokenizer

DIALECT = ElementsDialect()
TOKENIZER = new_tokenizer(["tap Save", "type hello there"], 300)
AWKWARD = ["Save", "Save #2", '"', " a ", "a\n* b", "<|end|>", "at 0.5 0.5", "设置", "🙂"]
texts = st.text(st.characters(codec="utf-8")) | st.sampled_from(AWKWARD)


def column(names):
    return Screen(
        (10, 100), "app", tuple(Element((0, 10 * n, 10, 10 * n + 9), name) for n, name in enumerate(names))
    )


@given(st.lists(texts, min_size=1, max_size=9))
def test_every_element_can_be_named_even_among_its_doubles(names):
    screen = column(names)
    for action in (screen.touch(element).action for element in screen.elements if element.name):
        assert DIALECT.parse(DIALECT.write(action, screen), screen) == action


@given(texts)
def test_every_other_action_comes_back_through_the_tokenizer(text):
    actions = [Action(kind, text=text) for kind in ("type", "answer", "ask_user")] + list(SCROLLS.values())
    actions += [Action("wait"), Action("done"), Action("key", key="back"), Action("long_press", 0.0, 0.25)]
    for action in [*actions, Action("hand_off", anomaly="NETWORK_ERROR"), Action("open_app", app="京东")]:
        ids = TOKENIZER.encode(DIALECT.write(action, column([])))
        assert DIALECT.parse(TOKENIZER.decode(ids, skip_special_tokens=True), column([])) == action


@given(texts)
def test_the_tokenizer_loses_no_text(text):
    assert TOKENIZER.decode(TOKENIZER.encode(text)) == text


@given(st.lists(texts.filter(bool), max_size=9), texts)
def test_a_screen_cannot_forge_a_line_or_a_special_token(names, instruction):
    [message] = DIALECT.prompt(Prefix(instruction, (), column(names)))
    assert message["content"].count("\n") == len(names) + 1
    assert not set(TOKENIZER.encode(message["content"])) & set(range(3))


@pytest.mark.parametrize(
    "reply",
    ["", "tap", "tap Missing", "tap at 2 0", "done now", "type", 'type "open', "key volume", "hand_off ad"],
)
def test_a_malformed_reply_is_never_an_action(reply):
    with pytest.raises(MalformedReply):
        DIALECT.parse(reply, column(["Save"]))


def test_the_users_answer_outlasts_the_history():
    episode = play(task := task_of("contacts.new_phone"))
    [message] = DIALECT.prompt(episode.prefix(len(episode.steps) - 1))
    assert f"User: {task.reply}" in message["content"]
    assert "open_app" not in message["content"]


def test_real_screens_pass_through_the_tokenizer_whole(shared_data):
    for file in sorted((shared_data / "screens" / "android").iterdir()):
        [message] = DIALECT.prompt(Prefix("Look", (), read_tree(file.read_bytes())))
        assert TOKENIZER.decode(TOKENIZER.encode(message["content"])) == message["content"], file
