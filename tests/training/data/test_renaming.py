from training.data.examples import Example
from training.data.renaming import renamed

OTHERS = [f"Row{letter}" for letter in "abcdefghijklmnop"]


def example(instruction, lines, reply):
    content = "\n".join([f"Task: {instruction}", "App: com.example.Sound", *lines])
    return Example("demonstration", [{"role": "user", "content": content}], reply)


def among_others(one, **more):
    other = example("Go", [f"* {name}" for name in OTHERS], "key back")
    return renamed([one, other], 1, 0, **more)[0]


def test_a_label_is_renamed_alike_in_the_instruction_the_screen_and_the_reply():
    new = among_others(example("Open Sound, not Sounds", ["* Sound"], "tap Sound"))
    name = new.reply.removeprefix("tap ")
    assert name in OTHERS
    assert new.prompt == example(f"Open {name}, not Sounds", [f"* {name}"], "").prompt


def test_a_step_that_takes_knowing_the_app_is_left_as_it_is():
    unnamed = example("Open Volume", ["* Sound", "* Display"], "tap Sound")
    assert among_others(unnamed) == unnamed


def test_no_example_gets_a_held_out_instruction():
    one = example("Open Sound", ["* Sound"], "tap Sound")
    assert among_others(one, barred={f"Open {name}" for name in OTHERS}) == one
