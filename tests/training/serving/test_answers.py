"""Whatever a server, a judge or a teacher says is read, or refused as our own error."""

import json
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from anomaly_taxonomy.asking import ask
from anomaly_taxonomy.chat import Chat, Completion
from anomaly_taxonomy.endpoint import Endpoint
from anomaly_taxonomy.escapes import as_json, one_line
from device_farm.actions import Action
from device_farm.errors import InputError, PolicyError
from device_farm.screen import Screen
from training.data.reasoning import _usable
from training.dialects.known import load_dialect
from training.step_reward import FAULTY, RIGHT, _judged

TOKENS = ["<|im_end|>", "<think>", "</think>", "<tool_call>", "<image>", "[INST]", "[gMASK]", "[TOOL_CALLS]"]
PIECES = [*TOKENS, "</thinking>", "yes", "no", '{"n": 1}', '{"', "}", "```", "Action:", "\n", "\u2028", "\\"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
CHAT = Chat(Endpoint(model="any"))


class Form(BaseModel):
    n: int


def saying(text):
    return SimpleNamespace(complete=lambda *_, **__: Completion(text, whole=True))


def fields(**known):
    return st.fixed_dictionaries({}, optional={name: right | values for name, right in known.items()})


choices = fields(
    message=fields(content=texts, refusal=texts),
    finish_reason=st.sampled_from(["stop", "length", "abort", "error", "repetition", "tool_calls"]),
    logprobs=fields(content=st.lists(fields(logprob=st.floats()), max_size=2)),
    token_ids=st.lists(st.integers(), max_size=2),
)


@given(st.lists(choices, max_size=2), fields(prompt_tokens=st.integers(), completion_tokens=st.integers()))
def test_a_completion_is_whole_only_if_it_has_words_and_was_not_cut_off(choices, usage):
    CHAT.request = lambda *_: json.dumps({"choices": choices, "usage": usage}).encode()
    try:
        said = CHAT.complete([], temperature=0, max_tokens=1)
    except (InputError, PolicyError):
        return
    assert not said.whole or (said.text.strip() and choices[0].get("finish_reason") in ("stop", None))


@given(texts, texts, st.integers())
def test_an_answer_is_what_follows_the_thoughts(thoughts, other, n):
    assert ask(saying(f'<think>{thoughts}</think>So: {{"n": {n}}}'), "", [], Form) == Form(n=n)
    assert ask(saying(f'{thoughts}<think>{{"n": {n}}}'), "", [], Form) is None
    assert ask(saying(other), "", [], Form) in (None, Form(n=1))


@given(texts, st.sampled_from([("Yes.", RIGHT), ("**no**", FAULTY), ("Nothing", None), ("<think>yes", None)]))
def test_step_rls_judge_is_held_to_its_word_and_not_its_thoughts(thoughts, case):
    assert _judged(saying(f"<think>{thoughts}</think>\n{case[0]}"), "", "") == case[1]


@given(texts, st.sampled_from(["qwen3-vl", "ui-tars-1.5", "autoglm", "androidworld"]))
def test_a_teachers_thought_is_one_line_and_never_changes_the_action(text, name):
    thought, dialect, screen = _usable(text), load_dialect(name), Screen((1080, 2400))
    assert len(thought.splitlines()) <= 1 and not any(t in thought for t in TOKENS if t[0] == "<")
    assert dialect.parse(dialect.write(Action("wait"), screen, thought), screen) == Action("wait")


@given(texts)
def test_escaped_text_is_one_line_with_no_special_token_and_reads_back(text):
    assert json.loads(as_json(text)) == text
    for shown in (
        as_json(text),
        one_line(text),
        load_dialect("elements").write(Action("type", text=text), None),
    ):
        assert len(shown.splitlines()) <= 1 and not any(token in shown for token in TOKENS)
