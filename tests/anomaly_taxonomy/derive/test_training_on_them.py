import json
from collections import Counter
from dataclasses import replace

from anomaly_taxonomy.assess import assess
from anomaly_taxonomy.derive.samples import DERIVATIONS, Sample
from tests.kit import play, task_of
from training.data.examples import example_of, mix
from training.data.exporting import row_of, write_sharegpt
from training.data.imports.exported import from_rows
from training.data.imports.images import Images
from training.dialects.known import load_dialect


def failed():
    found = assess(
        play(task_of("settings.device_name", cause="PERMISSION_REQUEST"), on_finding="done", screenshots=True)
    )
    assert {"correction", "counterfactual", "rewritten"} <= {sample.kind for sample in found.samples}
    return found


def test_an_export_keeps_each_samples_kind_and_instruction(tmp_path):
    found, dialect = failed(), load_dialect("elements")
    write_sharegpt((row_of(sample, found.episode, dialect) for sample in found.samples), tmp_path)
    rows = [json.loads(line) for line in (tmp_path / "train.jsonl").read_text().splitlines()]
    assert all(row["instruction"] in row["conversations"][0]["value"] for row in rows)
    [back] = [one.read() for one in from_rows((("", row) for row in rows), Images([tmp_path]))]
    assert back.episode.task.instruction == found.episode.task.instruction
    assert {replace(sample, episode=found.episode.key) for sample in back.samples} == set(found.samples)


def test_a_lone_takeover_sample_does_not_fill_its_kinds_share():
    kinds = ["correction", "takeover", *["recovery"] * 100]
    samples = [Sample("episode", step, (), kind, "teacher") for step, kind in enumerate(kinds)]
    drawn = Counter(e.kind for e in mix(samples, dict.fromkeys(DERIVATIONS, 1), 2010, seed=0))
    assert 2 < drawn["takeover"] < 25 and 900 < drawn["recovery"] < 1100


def test_thoughts_about_the_old_instruction_are_not_shown_under_a_new_one():
    found, dialect = failed(), load_dialect("mai-ui")
    steps = [
        replace(
            step, reply=replace(step.reply, text=dialect.write(step.action, step.screen, "I must rename it."))
        )
        for step in found.episode.steps
    ]
    episode = replace(found.episode, steps=tuple(steps))
    for sample in (sample for sample in found.samples if sample.step):
        is_shown = "I must rename it." in str(example_of(sample, episode, dialect).prompt)
        assert is_shown == (sample.instruction is None)
