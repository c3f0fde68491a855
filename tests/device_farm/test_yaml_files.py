import re
from typing import Literal

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from device_farm.errors import InputError
from device_farm.yaml_files import MAX_BYTES, Many, Schema, Word, parse_yaml, read_yaml, yaml_named
from device_farm.yaml_syntax import Dumper


class Row(Schema):
    words: tuple[str, ...] = ()
    count: int = 0
    enabled: bool = False
    rate: float = 0
    tags: Many[Word] = ()
    kind: Literal["adb", "wda"] = "adb"


def read(tmp_path, content):
    (path := tmp_path / "ré sumé.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_yaml(path, Row)


def test_unquoted_words_stay_as_typed(tmp_path):
    row = read(tmp_path, "words: [on, no, 07:30, 007, 1.10, 2026-01-01]\nenabled: on\ncount: 3")
    assert row == Row(words=("on", "no", "07:30", "007", "1.10", "2026-01-01"), count=3, enabled=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    assert read(tmp_path, "words:\r\n  - 设置\r\n\r\n".encode(encoding)).words == ("设置",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("count: 1\nwrods: []", r":2: unknown key 'wrods'; did you mean 'words'"),
        ("words: []\ncount: many", r":2: count: .*integer"),
        ("count: 1\ncount: 2", r":2: 'count' is given twice"),
        ("words:\n\t- a", r":2: not valid YAML.*indent with spaces"),
        ("count: 1\nwords: [café, b]".encode("cp1252"), ":2: .*save it as UTF-8"),
        ("count: 1\nwords: [设置]".encode("gbk"), ":2: .*save it as UTF-8"),
        ("rate: 0,5", ":1: rate: Input should be a valid number, not '0,5'"),
        ("kind: ADB", "'adb' or 'wda', not 'ADB'"),
        ("tags: a, b", "holds a comma"),
        ("tags: [a，b]", "holds a comma"),
        ("count = 1", "`key: value`, not 'count = 1'"),
        ("count: !!int x", "valid integer, not 'x'"),
        ("count:\xa01\nrate: 2", ":1: .*no-break space"),
        ("rate: 2\ncount:\xa01\nkind: adb", ":2: .*no-break space"),
        ("rate: 2\ncount\xa0: 1", ":2: .*no-break space"),
        ("words:\n\xa0\xa0- a", ":2: .*no-break space"),
        ("words:\n- tap:\xa0Save", ":2: .*no-break space"),
        ("words:\n- tap：设置", ":2: .*full-width"),
        ("words:\n- “Save”", ":2: .*curly quotes"),
        ("words:\r\n- 好 Call room #12", ":2: YAML drops all from the #"),
        ("words:\n- {name} is here", ":2: .*put all of it in quotes"),
        ('words: ["C:\\Users"]', "single quotes"),
        ("count: 1\n---\ncount: 2", ":2: .*one document"),
        ("```yaml\ncount: 1\n```", ":1: .*take out"),
        ("words: " + "[" * 1_000_000, "nests more than|nesting depth"),
        ("- " * 1_000_000, "nests more than"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(60)), "nests more than"),
        ("words: &a [*a]", "nests more than"),
        ("words: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("#" * (MAX_BYTES + 1), "over 10 MB"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_files_get_a_line_and_a_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("first", "next_", "levels"),
    [("[x]", "[%s]", 12), ("{k: v}", "{<<: [%s]}", 12), ("x" * 10**6, "[%s]", 4)],
    ids=["lists", "merge keys", "a long text"],
)
def test_aliases_that_multiply_are_refused(tmp_path, first, next_, levels):
    lines = [f"a{n}: &a{n} " + next_ % ", ".join([f"*a{n - 1}"] * 10) for n in range(1, levels)]
    with pytest.raises(InputError, match="fewer aliases"):
        read(tmp_path, "\n".join([f"a0: &a0 {first}", *lines]))


def test_what_only_looks_like_a_slip_is_read(tmp_path):
    content = """---
count: 1_000 #2000
rate:\t1e-5
<<: {kind: wda}
words:
- Apple\xa0Music # a comment
- "“Save”"
- “微信”想访问照片
- 注意：好
- Dial *#06#
"""
    words = ("Apple\xa0Music", "“Save”", "“微信”想访问照片", "注意：好", "Dial *#06#")
    assert read(tmp_path, content) == Row(words=words, count=1000, rate=1e-5, kind="wda")


def test_a_file_is_found_by_any_spelling_of_its_extension_but_not_by_two(tmp_path):
    assert yaml_named(tmp_path, "a[1]") is None
    (tmp_path / "a[1].YML").touch()
    assert yaml_named(tmp_path, "a[1]") == tmp_path / "a[1].YML"
    (tmp_path / "a[1].yaml").touch()
    with pytest.raises(InputError, match="keep one"):
        yaml_named(tmp_path, "a[1]")


PIECES = st.lists(
    st.sampled_from(
        [
            *"a设😀:：#-“”'\"[]{},&*!|?~ \xa0\t\n\r\x85",
            ": ",
            "- ",
            "<<",
            "null",
            "on",
            "---",
            "!!int ",
            "!!set ",
        ]
    )
).map("".join)
TEXTS = PIECES | st.text()


@given(
    st.recursive(
        TEXTS | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8
    ),
    st.booleans(),
)
def test_whatever_we_write_is_read_back(value, flow):
    assert (
        parse_yaml(yaml.dump(value, Dumper=Dumper, allow_unicode=True, default_flow_style=flow), "f") == value
    )


@given(PIECES)
def test_any_text_is_a_value_or_an_error_with_a_line(text):
    try:
        value = parse_yaml(text, "f")
    except InputError as error:
        assert re.match(r"f:\d+: ", str(error))
    else:
        assert value == parse_yaml("\ufeff" + text.replace("\r\n", "\n").replace("\n", "\r\n"), "f")
