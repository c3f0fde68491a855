"""JSON, tables, captures and task files, whatever is in them and however they were saved."""

import csv
import io
import json
import random
import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydantic import BaseModel

from device_farm.drivers.captures import read_capture
from device_farm.errors import InputError
from device_farm.tables import read_table
from device_farm.tasks.files import load_templates
from device_farm.tasks.placeholders import fill
from device_farm.tasks.xpath import checked_xpath
from device_farm.user_files import read_json

ENDS = st.sampled_from(["\n", "\r\n", "\r"])
MARKS = st.sampled_from(["", "\ufeff"])
CELLS = st.text("a设1 ,;\t\"'\n", min_size=1).map(str.strip).filter(bool)
JSON = st.recursive(
    st.none() | st.integers() | st.text(), lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=5
)
TASK = "templates:\n- {id: a, instruction: Go, checks: [{screen: Here}]}\n"


class Row(BaseModel):
    key: str
    some_text: str


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("任务 [copy] é")

    def save(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return save


def documents(path):
    return list(read_json(path, 10**6, "too large"))


@given(st.lists(st.tuples(JSON, st.integers(1, 3)), max_size=4), MARKS, ENDS, st.sampled_from([None, 1]))
def test_json_documents_come_with_their_lines(saved, spaced, mark, end, indent):
    text, expected = "", []
    for document, ends in spaced:
        expected.append((text.count("\n") + 1, document))
        text += json.dumps(document, ensure_ascii=False, indent=indent) + "\n" * ends
    assert documents(saved("a.json", mark + text.replace("\n", end))) == expected


@given(JSON, st.data())
def test_json_that_is_cut_off_is_never_taken_for_whole(saved, document, data):
    text = json.dumps({"a": document})
    with pytest.raises(InputError, match=r"a.json:2: not valid JSON"):
        documents(saved("a.json", "{}\n" + text[: data.draw(st.integers(1, len(text) - 1))]))


@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "sep=;\n", "Labels, week 2\n\n"]),
    st.sampled_from([["key", "some_text"], ["KEY ", "Some Text"]]),
    MARKS,
    ENDS,
)
def test_a_table_reads_the_same_however_it_was_saved(
    saved, rows, separator, quoting, above, header, mark, end
):
    writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerows([["", *header, "owner"], [""] * 4, *(["", *row, "x"] for row in rows), []])
    path = saved("a.CSV", mark + (above + text.getvalue()).replace("\n", end))
    assert [(row.key, row.some_text) for _, row in read_table(path, Row)] == rows


@given(st.text('a,;"\n\r \t'))
def test_any_table_gives_whole_rows_or_names_a_line(saved, body):
    try:
        rows = read_table(saved("a.csv", f"key,some_text\n{body}"), Row)
    except InputError as error:
        assert re.search(r"a\.csv:\d+: ", str(error))
    else:
        assert all(row.key and row.some_text and line > 1 for line, row in rows)


@pytest.mark.parametrize("name", ["a.yaml", "a.csv", "a.jsonl"])
def test_a_missing_or_empty_task_file_is_named(tmp_path, name):
    for _ in range(2):
        with pytest.raises(InputError, match=name):
            load_templates([tmp_path / name])
        (tmp_path / name).touch()


@pytest.mark.parametrize(
    ("name", "message"), [("~no-one/a.yaml", "no such user"), ("a" * 300, "too long")], ids=range(2)
)
def test_an_impossible_path_is_an_input_error(name, message):
    with pytest.raises(InputError, match=message):
        load_templates([name])


def test_a_folder_is_no_file(tmp_path):
    for read in (documents, read_capture, lambda path: read_table(path, Row)):
        with pytest.raises(InputError, match="Is a directory"):
            read(tmp_path)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("- {id: a, instruction: Again, checks: [{screen: x}]}", "t.yaml:3: a: two templates"),
        ("- {id: b, instruction: 'Go {were}', checks: [{screen: x}]}", "t.yaml:3: b: {were} is not a param"),
        ("setup: [input\xa0tap 1 2]", "no-break space"),
        ("include:\n- builtin\n- nowhere.yaml", "t.yaml:5: there is no file .*nowhere.yaml"),
    ],
)
def test_a_mistake_that_shows_after_reading_has_a_line_too(saved, more, message):
    with pytest.raises(InputError, match=message):
        load_templates([saved("t.yaml", TASK + more)])


def test_includes_that_fork_are_each_followed_once_and_not_without_end(saved):
    for n in range(60):
        saved(f"{n}.yaml", f"include: [{n - 1}.yaml, {n - 1}.yaml]" if n else "setup: [echo]")
    [template] = load_templates([saved("t.yaml", f"{TASK}include: 45.yaml")])
    assert template.task(0).setup == ("echo",)
    with pytest.raises(InputError, match="nest more than 50 files"):
        load_templates([saved("t.yaml", f"{TASK}include: 59.yaml")])


@given(st.text("a '\"\\;", min_size=1), st.lists(st.sampled_from(["{v}", "'{v}'", '"{v}"', "'{v}{v}'"])))
def test_each_of_several_values_stays_text_in_a_command(value, words):
    command = fill({"setup": " ".join(words)}, {"v": value})["setup"]
    assert shlex.split(command) == [value * word.count("{") for word in words]


@given(st.lists(st.sampled_from([*"/[]()='\"“ *.1", "@text", "@nope", "node", "not(", "f(", "{a}", "\0"])))
def test_any_xpath_is_taken_or_refused_with_a_reason(pieces):
    try:
        assert checked_xpath(xpath := "".join(pieces)) == xpath
    except ValueError as error:
        assert "is not" in str(error)


def picture(kind, size=(20, 40), mode="L"):
    Image.new(mode, size, 1).save(file := io.BytesIO(), kind)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (picture("WEBP"), "another kind of image"),
        (picture("PNG").replace(b"\n", b"\r\n"), "a shell rewrote"),
        (picture("PNG").decode("cp437").encode("utf-16"), "a shell rewrote"),
        (picture("PNG", (7000, 7000), "1"), "40 million pixels"),
    ],
    ids=range(4),
)
def test_a_picture_that_cannot_be_used_says_why(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_capture(saved("a.png", content))


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_damaged_picture_is_refused_or_still_a_picture(saved, kind):
    whole, rng, refused = picture(kind), random.Random(0), 0
    for _ in range(100):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        try:
            assert read_capture(saved("a.png", bytes(damaged))).screenshot
        except InputError:
            refused += 1
    assert refused
