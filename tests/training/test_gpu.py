"""What can be proved on a CPU of the way that training takes on a GPU."""

import weakref

import pytest
import torch
from torch.distributed.utils import _to_kwargs
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import AutoModelForCausalLM, Qwen3Config

from device_farm.errors import InputError
from tests.training.kit import SEEN, SFT_ON_IMAGES, seeing_examples, stage
from training.policies.checkpoint import Checkpoint
from training.policies.scratch import new_qwen3_vl, new_tokenizer
from training.policies.tokens import Prompt
from training.settings import ModelSettings
from training.sizes import measure
from training.stages import sft


class Tensors(TorchDispatchMode):
    """The most bytes that were alive at once."""

    def __init__(self, weights):
        super().__init__()
        self.alive, self.now, self.peak = set(), 0, 0
        self.count(list(weights))

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        return self.count(function(*args, **kwargs or {}))

    def count(self, made):
        for storage in (leaf.untyped_storage() for leaf in tree_leaves(made) if torch.is_tensor(leaf)):
            if id(storage) not in self.alive:
                self.alive.add(id(storage))
                self.now += storage.nbytes()
                weakref.finalize(storage, self.freed, id(storage), storage.nbytes())
        self.peak = max(self.peak, self.now)
        return made

    def freed(self, key, size):
        self.alive.remove(key)
        self.now -= size


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    """In the proportions of Qwen3-VL-4B's decoder."""
    widths = {"hidden_size": 80, "intermediate_size": 304, "head_dim": 32, "vocab_size": 800}
    counts = {"num_hidden_layers": 6, "num_attention_heads": 4, "num_key_value_heads": 1}
    model = AutoModelForCausalLM.from_config(Qwen3Config(**widths, **counts, tie_word_embeddings=True))
    Checkpoint(model, new_tokenizer(["a"], 300)).save(folder := tmp_path_factory.mktemp("m") / "narrow")
    return folder


@pytest.mark.parametrize("lora", [None, {"rank": 1}])
@pytest.mark.parametrize(("bf16", "checkpointing"), [(True, True), (True, False), (False, False)])
def test_the_memory_formula_is_near_the_tensors_of_a_real_pass(narrow, lora, bf16, checkpointing):
    settings = ModelSettings(lora=lora, bf16=bf16, gradient_checkpointing=checkpointing)
    size, _ = measure(narrow, settings, [[{"role": "user", "content": "a"}]])
    checkpoint = Checkpoint.load(narrow, settings, trainable=True, device="cpu")
    trained = [weight for weight in checkpoint.model.train().parameters() if weight.requires_grad]
    with Tensors(checkpoint.model.parameters()) as tensors:
        for weight in trained:
            weight.grad = torch.zeros_like(weight)
        (optimizer := torch.optim.AdamW(trained, fused=True)).step()
        checkpoint.logprobs([Prompt([5] * 200)], [[6] * 24], 0.7, entropy=True).logprobs.sum().backward()
        optimizer.zero_grad()
    assert 0.95 < size.training_bytes(settings, 1, 224, 24) / tensors.peak < 1.25


def test_attention_is_never_cudnns_which_keeps_a_graph_for_each_shape():
    assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_cached_features_survive_the_way_that_ddp_and_fsdp_move_a_gpus_inputs():
    checkpoint = new_qwen3_vl(["tap"], SEEN, 0)
    checkpoint.model.requires_grad_(False)
    [prompt] = checkpoint.encode([seeing_examples()[0].prompt])
    inputs = checkpoint.inputs([prompt], torch.tensor([prompt.ids]))
    _, [moved] = _to_kwargs((), inputs, torch.device("cpu", 0), False)
    assert moved["mm_encoder_outputs"]["image"] is not inputs["mm_encoder_outputs"]["image"]
    assert torch.equal(checkpoint.model(**moved).logits, checkpoint.model(**inputs).logits)


def test_running_out_of_memory_names_the_cure(tmp_path, monkeypatch):
    def too_large(*_):
        raise torch.OutOfMemoryError

    new_qwen3_vl(["tap"], SEEN, 0).save(tmp_path / "new")
    monkeypatch.setattr(sft, "summed_loss", too_large)
    with pytest.raises(InputError, match=r"micro_batch_size.*--memory"):
        sft.train_sft(stage(tmp_path / "new", tmp_path / "out"), seeing_examples(), SFT_ON_IMAGES)
