import pytest

from device_farm.errors import InputError
from device_farm.yaml_files import MAX_BYTES, Schema, read_yaml


class Row(Schema):
    words: tuple[str, ...] = ()
    count: int = 0
    enabled: bool = False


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
        ("words:\n\t- a", r":2: not valid YAML"),
        ("words: [café]".encode("cp1252"), "save it as UTF-8"),
        ("words: " + "[" * 5000, "nests more than"),
        ("words: &a [*a]", "nests more than"),
        ("words: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("#" * (MAX_BYTES + 1), "over 4 MB"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_files_get_a_line_and_a_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_aliases_that_multiply_are_refused(tmp_path):
    lines = ["a0: &a0 [x]"] + [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="fewer aliases"):
        read(tmp_path, "\n".join(lines))
