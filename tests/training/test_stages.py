"""The trainers, on one task whose demonstrations answer wrongly more often than rightly."""

import time
from dataclasses import replace

import pytest
import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer

from anomaly_taxonomy.assess import assess
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job
from device_farm.errors import InputError
from device_farm.sim.phone import VirtualPhone
from tests.kit import play
from tests.training.kit import (
    LORA,
    RL,
    SEEN,
    SFT_ON_IMAGES,
    TASK,
    Killed,
    change,
    log_of,
    seeing_examples,
    seeing_model,
    stage,
    step_rl,
    weights,
)
from training.data.examples import example_of, mix
from training.dialects.elements import ElementsDialect
from training.policies.checkpoint import Checkpoint
from training.policies.local import LocalPolicy
from training.policies.scratch import new_checkpoint
from training.settings import CptSettings, ModelSettings, SftSettings, StepRlSettings
from training.stages import trl_runs
from training.stages.muon import orthogonalise
from training.stages.sft import rows_of, summed_loss, train_sft
from training.stages.step_rl import train_step_rl
from training.stopping import Stopped

DIALECT, SHOWN = ElementsDialect(), assess(play(TASK))
RIGHT = [example_of(sample, SHOWN.episode, DIALECT) for sample in SHOWN.samples]
HABIT = [*RIGHT, *[replace(RIGHT[-1], reply="done")] * 2]
SFT = SftSettings(updates=80, batch_size=16)


def policy(folder, temperature=0):
    return LocalPolicy(Checkpoint.load(folder), DIALECT, "v", temperature=temperature, max_tokens=12)


def rollouts(acting, iteration, size=16):
    return [assess(run_episode(VirtualPhone(), Job(str(iteration), n, TASK), acting)) for n in range(size)]


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    texts = [text for example in HABIT for text in (example.prompt[0]["content"], example.reply)]
    new_checkpoint(texts, ModelSettings(layers=2, width=32), 0).save(
        folder := tmp_path_factory.mktemp("m") / "new"
    )
    return folder


@pytest.fixture(scope="module")
def habit(untrained):
    train_sft(stage(untrained, out := untrained.with_name("habit")), HABIT, SFT)
    return out


def test_sft_teaches_its_demonstrations_habit_and_transformers_alone_can_load_it(habit):
    model, tokenizer = AutoModelForCausalLM.from_pretrained(habit), AutoTokenizer.from_pretrained(habit)
    replies = []
    for example in RIGHT:
        inputs = tokenizer.apply_chat_template(
            example.prompt, add_generation_prompt=True, return_tensors="pt"
        )
        reply = model.generate(**inputs, max_new_tokens=12)[0, inputs["input_ids"].shape[1] :]
        replies.append(tokenizer.decode(reply, skip_special_tokens=True))
    assert replies == [RIGHT[0].reply, RIGHT[1].reply, "done"]
    assert replies == [step.reply.text for step in rollouts(policy(habit), 0, 1)[0].episode.steps]


@pytest.mark.parametrize("how", [{}, {"algorithm": "gspo", "reuse": 2, "updates": 40}])
def test_step_rl_alone_cures_the_habit(habit, tmp_path, how):
    settings = StepRlSettings(**{"updates": 20, "learning_rate": 2e-3} | how)
    train_step_rl(stage(habit, tmp_path / "out"), RIGHT, DIALECT, settings)
    assert rollouts(policy(tmp_path / "out"), 0, 1)[0].verdict.outcome == "pass"
    # Only replies that are used again can be off the policy.
    assert any(entry["clip_fraction"] for entry in log_of(tmp_path / "out")) == bool(how)


@pytest.fixture(scope="module")
def seeing(tmp_path_factory):
    return seeing_model(tmp_path_factory.mktemp("seeing"))


def test_one_adapter_goes_through_the_three_stages_on_screenshots(seeing, tmp_path):
    reported, (cpt, sft, rl) = [], (tmp_path / name for name in ("cpt", "sft", "rl"))
    how = {"model": LORA.model_copy(update={"bf16": True, "gradient_checkpointing": True})}
    train_sft(stage(seeing, cpt, **how), seeing_examples(), CptSettings(updates=2, batch_size=2))
    train_sft(stage(cpt, sft, **how), seeing_examples(), SFT_ON_IMAGES)
    step_rl(stage(sft, rl, report=reported.append, **how), RL)
    for before, after in ((cpt, sft), (sft, rl)):
        assert 0 < (weights(after) - weights(before)).norm() < 0.5 * weights(before).norm()
    assert not (rl / "model.safetensors").exists() and sorted(tmp_path.iterdir()) == [cpt, rl, sft]
    assert reported == log_of(rl) and {"reward", "entropy", "clip_fraction"} <= reported[0].keys()


def sft(stage, **changes):
    train_sft(stage, seeing_examples(), SFT_ON_IMAGES.model_copy(update=changes))


@pytest.mark.parametrize(
    ("train", "model", "carries_on_at"),
    [
        (sft, LORA, 4),
        (lambda stage: sft(stage, optimizer="muon"), ModelSettings(freeze_vision=False), 4),
        (lambda stage: step_rl(stage, RL.model_copy(update={"reuse": 2})), LORA, 3),
    ],
)
def test_a_killed_stage_carries_on_to_the_same_weights(
    seeing, tmp_path, monkeypatch, train, model, carries_on_at
):
    monkeypatch.setattr(trl_runs, "_SAVE_EVERY_S", 0)
    monkeypatch.setattr(trl_runs, "_MOST_TIME_SAVING", float("inf"))
    whole, cut, seen = tmp_path / "whole", tmp_path / "cut", []
    train(stage(seeing, whole, model=model))
    with pytest.raises(Killed):
        train(killed := stage(seeing, cut, die_at=4, model=model))
    (killed.work / ".update-4.partial").mkdir()  # As a kill in the middle of a save leaves it.
    train(stage(seeing, cut, seen=seen, model=model))
    assert seen[0] == carries_on_at
    assert torch.equal(weights(cut), weights(whole)) and log_of(cut) == log_of(whole)


def test_a_stage_stops_at_its_deadline_and_loses_nothing(untrained, tmp_path):
    settings, seen = SFT.model_copy(update={"updates": 3}), []
    with pytest.raises(Stopped):
        train_sft(stage(untrained, tmp_path / "out", seen=seen, deadline=time.time()), HABIT, settings)
    assert seen == [1] and not (tmp_path / "out").exists()
    train_sft(stage(untrained, tmp_path / "out", seen=seen), HABIT, settings)
    assert seen == [1, 2, 3]


def test_micro_batches_do_not_change_the_update(seeing, tmp_path):
    for size in (None, 3):
        sft(stage(seeing, tmp_path / f"sft-{size}", model=SEEN), micro_batch_size=size)
        step_rl(
            stage(seeing, tmp_path / f"rl-{size}", model=SEEN),
            RL.model_copy(update={"micro_batch_size": size}),
        )
    for name in ("sft", "rl"):
        assert change(seeing, tmp_path / f"{name}-None", tmp_path / f"{name}-3") < 0.01


def test_our_loss_is_trls_own_on_the_reply_less_its_unwritten_reasoning(untrained, tmp_path, monkeypatch):
    monkeypatch.setenv("CI", "1")  # Or TRL reports the run to Hugging Face.
    checkpoint, text = Checkpoint.load(untrained, trainable=True), RIGHT[0].reply
    rows = rows_of([replace(RIGHT[0], unwritten=(0, text.index(" "))), RIGHT[1]], checkpoint.tokens)
    assert (
        checkpoint.tokens.text([t for t, kept in zip(rows[0].reply, rows[0].scored, strict=True) if kept])
        == " Contacts<|end|>"
    )
    theirs = [
        {
            "input_ids": row.prompt.ids + row.reply,
            "labels": [-100] * len(row.prompt.ids)
            + [t if kept else -100 for t, kept in zip(row.reply, row.scored, strict=True)],
        }
        for row in rows
    ]
    config = SFTConfig(str(tmp_path), use_cpu=True, bf16=False, report_to="none")
    trainer = SFTTrainer(
        checkpoint.model,
        config,
        train_dataset=Dataset.from_list(theirs),
        processing_class=checkpoint.tokenizer,
    )
    torch.testing.assert_close(
        summed_loss(checkpoint, rows) / sum(sum(row.scored) for row in rows),
        trainer.compute_loss(checkpoint.model, trainer.data_collator(theirs)),
    )


def test_no_run_is_reported_to_hugging_face(untrained, tmp_path, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr("trl.trainer.base_trainer.send_telemetry", lambda **_: pytest.fail("it was sent"))
    train_sft(stage(untrained, tmp_path / "out"), HABIT, SFT.model_copy(update={"updates": 1}))
    assert len(log_of(tmp_path / "out")) == 1


def test_a_run_that_diverges_writes_no_checkpoint(untrained, tmp_path):
    with pytest.raises(InputError, match="diverged"):
        train_sft(
            stage(untrained, tmp_path / "out"),
            HABIT,
            SFT.model_copy(update={"updates": 9, "learning_rate": 1e30}),
        )
    assert not (tmp_path / "out").exists()


def test_a_reply_that_is_cut_off_is_no_action(habit):
    short = LocalPolicy(Checkpoint.load(habit), DIALECT, "v", temperature=0, max_tokens=2)
    [reply] = short.act([SHOWN.episode.prefix(0)])
    assert (reply.text, reply.action) == ("open_app Contacts", None)


def test_the_mix_follows_its_shares_and_passes_over_kinds_that_are_absent():
    corrected = replace(SHOWN.samples[0], kind="correction")
    drawn = mix([*SHOWN.samples * 50, corrected], {"passed": 1, "correction": 3, "recovery": 6}, 1000, 0)
    assert drawn.count(corrected) == pytest.approx(750, abs=40)


@pytest.mark.parametrize("shape", [(2, 16, 32), (2, 32, 16)])
def test_orthogonalising_evens_out_the_singular_values(shape):
    values = torch.linalg.svdvals(
        orthogonalise(50 * torch.randn(shape, generator=torch.Generator().manual_seed(0)))
    )
    assert values.min() > 0.6 and values.max() < 1.25
