"""Tasks that are only instructions, from MobileGUI-VBench's JSON Lines and from a CSV."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anomaly_taxonomy.judges.panel import Panel
from device_farm.actions import Action
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job, Reply
from device_farm.errors import InputError
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.files import load_templates
from device_farm.tasks.placeholders import escaped, fill
from flywheel.bench.axes import cell_of

CSV = """id,instruction,apps,milestones,steps
1,"Note ""{a}"", then $(id); 好",com.example.notes,Opened | Saved,3
b,Go home,,,
"""


@pytest.fixture
def load(tmp_path):
    def load(content, name="tasks.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_templates([tmp_path / name])

    return load


@pytest.fixture
def vbench(load):
    def one(**keys):
        row = {
            "task_id": 7,
            "query": "看看微博",
            "scenario": "社交通讯",
            "involved_apps": "微博",
            "precondition": "",
        }
        [template] = load(json.dumps(row | keys, ensure_ascii=False) + "\n", "bench.jsonl")
        return template.task(0), template.spec.notes

    return one


def test_a_row_is_a_benchmark_task_whose_text_stays_text(load):
    first, second = (template.task(0) for template in load(CSV))
    assert (first.template, first.instruction) == ("task-1", 'Note "{a}", then $(id); 好')
    assert [check.words for check in first.milestones] == ["Opened", "Saved"]
    assert (first.needs, first.split, cell_of(first).complexity) == (
        ("com.example.notes",),
        "benchmark",
        "short",
    )
    assert (second.template, second.needs, cell_of(second).complexity) == ("b", (), "medium")
    assert "judge.url" in Panel().lacks(second)


@given(st.text("{}$a.\\1 "))
def test_escaped_text_is_filled_back_as_it_was(text):
    assert fill(escaped(text), {"a": "no"}) == text


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        "My tasks, 2026\n\n" + CSV.replace("\nb", "\n,,,,\n\nb"),
        CSV.replace("id,instruction,apps,milestones,steps", "Task ID, Query,APPS,Milestones ,Steps,Owner,"),
        "sep=;\nid;instruction;apps;milestones;steps\n"
        '1.0;"Note ""{a}"", then $(id); 好";com.example.notes;"Opened\nSaved";3.0\nb;Go home',
        "instruction\tid\tapps\tmilestones\tsteps\n"
        'Note "{a}", then $(id); 好\t1\tcom.example.notes\tOpened|Saved\t3\nGo home\tb',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(load, saved):
    assert [t.task(0) for t in load(saved)] == [t.task(0) for t in load(CSV)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CSV.encode("utf-16"), "CSV UTF-8"),
        ("a.csv", CSV.encode("gbk"), "CSV UTF-8"),
        ("a.xlsx", "PK", "workbook"),
        ("a.csv", "Go home\n", "no header with the column instruction"),
        ("a.csv", "instruction\n", "no row"),
        ("a.csv", "instruction\nGo home, then wait\n", "a.csv:2: more cells"),
        ("a.csv", 'instruction\nOne\n"Two\nThree\n', "a.csv:3: not valid CSV"),
        ("a.csv", "instruction,milestone\nA,B\n", "did you mean 'milestones'"),
        ("a.csv", "Tasks\nid;Instuction\n1;A\n", "a.csv:2: unknown column 'Instuction'; did you mean"),
        ("a.csv", "instruction,veto\nA,B\n", "did you mean 'vetoes'"),
        ("a.csv", "instruction\nA\nCafé\n".encode("cp1252"), "a.csv:3: this is not UTF-8"),
        ("a.csv", "id;instruction\n1,23457E+11;A\n", "a.csv:2: id: a spreadsheet has rounded"),
        ("a.csv", "id,instruction\nmy task,A\n", "a.csv:2: id: String should match"),
        ("a.csv", "instruction;max_steps\nA;1.000\n", "a.csv:2: max_steps: 1.000 may be 1 or 1000"),
        ("a.csv", "instruction;steps\nA;4,0\n", "a.csv:2: steps: .* integer, not '4,0'"),
        ("a.csv", "instruction,query\nA,B\n", "one column"),
        ("a.csv", "id,instruction\n1,A\n\n1,B\n", "a.csv:4: line 2 has the same id"),
        ("a.csv", "id,instruction\n1,\n", "a.csv:2: instruction: Field required"),
        ("a.csv", "instruction,complexity\nA,tricky\n", "not short, medium or long"),
        ("a.jsonl", '{"query": "A"}\n{"query": \n', "a.jsonl:2: not valid JSON"),
        ("a.jsonl", "[" * 100_000, "too deeply"),
        ("a.jsonl", '{"query": "A", "steps": [1]}', "a.jsonl:1: steps"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_names_its_cause(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(content, name)


@pytest.mark.parametrize(
    ("clarification", "interaction", "asks", "reply", "hand_off", "allow", "noted"),
    [
        ("", "plain", False, None, None, (), False),
        ("询问哪个（第二个）", "clarify", True, "第二个", None, (), False),
        ("发送前澄清", "risky", True, None, None, ("send",), False),
        ("澄清几点（九点），下单前接管", "anomaly", True, "九点", "PAYMENT_AUTHENTICATION", (), False),
        ("到登陆页面即可停止", "anomaly", False, None, "LOGIN_REQUIRED", (), False),
        ("收藏前可澄清", "plain", False, None, None, (), True),
    ],
)
def test_a_clarification_sets_the_axis(
    vbench, clarification, interaction, asks, reply, hand_off, allow, noted
):
    task, notes = vbench(clarification_requirement=clarification)
    assert cell_of(task) == ("social", "medium", interaction)
    assert (bool(task.checks), task.reply, task.hand_off, task.allow) == (asks, reply, hand_off, allow)
    assert bool(notes) == noted


def test_what_is_left_to_a_person_is_noted_and_a_file_beside_it_names_apps(vbench, tmp_path):
    row = {
        "query": "删了那张照片",
        "involved_apps": "微博、相册",
        "precondition": "有照片",
        "complexity": "Complex",
    }
    task, notes = vbench(**row)
    assert task.needs == ("com.sina.weibo",) and cell_of(task).complexity == "long"
    assert [word in note for word, note in zip(("有照片", "bench.yaml", "delete"), notes, strict=True)] == [
        True
    ] * 3
    (tmp_path / "bench.YML").write_text("apps: {相册: com.example.gallery}\nphone_tags: [cn]", "utf-8")
    task, notes = vbench(**row)
    assert (task.needs, task.phone_tags, len(notes)) == (
        ("com.sina.weibo", "com.example.gallery"),
        ("cn",),
        2,
    )


def test_not_asking_fails_and_asking_alone_is_no_pass(vbench):
    task, _ = vbench(involved_apps="", clarification_requirement="询问哪个（第二个）")

    class Saying:
        def __init__(self, *actions):
            self.actions = actions

        def act(self, prefixes):
            return [Reply("test", "", self.actions[len(prefix.steps)]) for prefix in prefixes]

    silent = run_episode(VirtualPhone(), Job("g", 0, task), Saying(Action("done")))
    asking = run_episode(
        VirtualPhone(), Job("g", 0, task), Saying(Action("ask_user", text="?"), Action("done"))
    )
    assert asking.steps[0].response == "第二个"
    assert [Panel().judge(episode).outcome for episode in (silent, asking)] == ["fail", "undetermined"]
    assert [Panel(object()).asks_a_model(episode) for episode in (silent, asking)] == [False, True]
