"""Examples whose labels are made up, and the decoder that is built to copy them."""

import re

from training.data.examples import Example
from training.data.renaming import renamed
from training.settings import ModelSettings

PAGE = (
    "App: a.b\n* Navigate up\n- Airport\n- Terminus\n- Runway Gate\n- Stops\n- 9\n[] Pinned\n[x] Quiet\n..."
)
FIRST = "App: a.b\n- Transit\n* Lines\n* Tickets"


def example(task, screen, reply):
    return Example("demonstration", [{"role": "user", "content": f"Task: {task}\n{screen}"}], reply)


READ = example("Read Stops under Airport in Transit", PAGE, "answer Stops: 9")
FLIP = example("Turn on Pinned under Airport in Transit", PAGE, "tap Pinned")
FIND = example("Show Airport in Transit", FIRST, "tap Lines")
OTHERS = [example(f"Wait {'a' * n} in Transit", "App: c.d\n* Clock", "wait") for n in range(4)]


def variants(one, **more):
    made = [e.load() for e in renamed([one] * 200 + [READ, FLIP, FIND, *OTHERS], 1, 0, **more)[:200]]
    return [(e.prompt[0]["content"], e.reply) for e in made]


def test_an_answer_is_still_the_value_beside_the_label_that_is_asked_for():
    places = set()
    for prompt, reply in (made := variants(READ)):
        label, title = re.match(r"Task: Read (.+) under (.+) in Transit\n", prompt).groups()
        assert reply.startswith(said := f"answer {label}: ")
        assert f"\n- {label}\n- {reply.removeprefix(said)}\n" in prompt
        assert f"\n- {title}\n" in prompt and prompt.endswith("\n...")
        places.add(prompt.split("\n").index(f"- {label}"))
    assert len({reply for _, reply in made}) > 50 and len(places) > 4


def test_a_tap_is_still_on_the_one_row_that_the_instruction_names():
    for prompt, reply in variants(FLIP):
        name = reply.removeprefix("tap ")
        assert prompt.startswith(f"Task: Turn on {name} under ")
        assert [line for line in prompt.split("\n") if line.partition(" ")[2] == name] == [f"[] {name}"]


def test_a_step_that_takes_knowing_the_app_or_the_words_on_it_is_left_as_it_is():
    for one in (FIND, example("Show Airport in Transit", "App: a.b\n- Sign in\n* Next", "hand_off login")):
        assert set(variants(one)) == {(one.prompt[0]["content"], one.reply)}


def test_a_label_that_is_a_word_of_the_dialect_keeps_its_name():
    made = variants(example("Show Airport in Transit", "App: a.b\n- App\n* back", "key back"))
    assert all("\nApp: a.b\n" in prompt and reply == "key back" for prompt, reply in made)


def test_no_example_gets_an_instruction_that_is_kept_for_evaluation():
    def instructions(**more):
        return {prompt.partition("\n")[0].removeprefix("Task: ") for prompt, _ in variants(FLIP, **more)}

    barred = instructions() - {"Turn on Pinned under Airport in Transit"}
    assert barred and not instructions(barred=barred) & barred


def test_the_first_heads_of_a_decoder_for_renaming_look_back_at_the_tokens_before(tmp_path):
    from training.policies.checkpoint import Checkpoint
    from training.policies.scratch import new_checkpoint

    new_checkpoint([PAGE], ModelSettings(renaming=0.5), 0).save(tmp_path / "model")
    checkpoint = Checkpoint.load(tmp_path / "model", device="cpu")
    checkpoint.model.set_attn_implementation("eager")
    ids = checkpoint.tokenizer(PAGE, return_tensors="pt")["input_ids"][:, :12]
    last_token = checkpoint.model(ids, output_attentions=True).attentions[0][0, :, -1]
    assert (11 - last_token.argmax(dim=1)).tolist() == [1, 1, 2, 3]
