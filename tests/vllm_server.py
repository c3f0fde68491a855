"""A stand-in for vLLM 0.35's server: its routes, fields, defaults and errors, on a loopback port.

with VllmStandIn(folder) as server:          # a real checkpoint, and its adapters
with VllmStandIn(replies=lambda body: "done") as server:     # no torch
    VllmServer(server.endpoint())
"""

import base64
import io
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image

from anomaly_taxonomy.endpoint import Endpoint

NEUTRAL = {
    "temperature": 1.0,
    "top_p": 1.0,
    "top_k": 0,
    "min_p": 0.0,
    "repetition_penalty": 1.0,
    "presence_penalty": 0.0,
    "frequency_penalty": 0.0,
}
# vLLM ignores a field that it does not know. Here that is an error, so a misspelling cannot pass.
FIELDS = {
    *NEUTRAL,
    *("model", "messages", "max_tokens", "max_completion_tokens", "seed", "logprobs", "return_token_ids"),
    *("skip_special_tokens", "spaces_between_special_tokens", "allowed_token_ids"),
}


@dataclass
class Answer:
    """An HTTP response. Put one in `faults` to have it given in place of the next real one."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def error(status, message, code=None, **headers):
    body = {"error": {"message": message, "type": "Error", "param": None, "code": code or status}}
    return Answer(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


def completion(text, finish_reason="stop", prompt_tokens=100, reply_tokens=10, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": reply_tokens}
    return Answer(200, {"choices": [{**choice, "finish_reason": finish_reason}], "usage": usage})


class VllmStandIn:
    """The keywords after `replies` stand for vLLM's flags, and default to what `model serve` sets."""

    def __init__(
        self,
        model="base",
        replies=None,
        *,
        name=None,
        key=None,
        logprobs_mode="processed_logprobs",
        runtime_lora=True,
        enable_lora=True,
        max_lora_rank=64,
    ):
        self.root, self.name, self.key = str(model), name or str(model), key
        self.logprobs_mode, self.runtime_lora, self.max_lora_rank = logprobs_mode, runtime_lora, max_lora_rank
        self.enable_lora = enable_lora
        self.engine = ScriptedEngine(replies) if replies else CheckpointEngine(Path(model))
        self.adapters, self.requests, self.faults = {}, [], []
        """Loaded names and their paths; each (route, headers, body); Answers, or functions giving one."""
        self.port = 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.adapters = {}
        self._http = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._http.stand_in, self.port = self, self._http.server_port
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._http.shutdown()
        self._http.server_close()

    def restart(self):
        self.stop()
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def endpoint(self, **settings):
        return Endpoint(**{"url": self.url, "retries": 0, **settings})

    def bodies(self, route="chat/completions"):
        return [body for path, _, body in self.requests if path == f"/v1/{route}"]

    def answer(self, path, headers, body):
        self.requests.append((path, headers, body))
        if self.key and path.startswith("/v1") and headers.get("authorization") != f"Bearer {self.key}":
            return Answer(401, {"error": "Unauthorized"})
        if self.faults and (fault := self.faults.pop(0)):
            return fault() if callable(fault) else fault
        match path:
            case "/v1/models":
                cards = [{"id": n, "root": p, "parent": self.name} for n, p in list(self.adapters.items())]
                base = {"id": self.name, "root": self.root, "parent": None, "max_model_len": 32768}
                return Answer(200, {"object": "list", "data": [base, *cards]})
            case "/v1/chat/completions":
                return self._chat(body)
            case "/v1/load_lora_adapter" if self.runtime_lora:
                return self._load(**body)
            case "/v1/unload_lora_adapter" if self.runtime_lora:
                if self.adapters.pop(name := body["lora_name"], None) is None:
                    return error(404, f"The lora adapter '{name}' cannot be found.")
                return Answer(200, f"Success: LoRA adapter '{name}' removed successfully.")
        return error(404, "Not Found")

    def _load(self, lora_name, lora_path, load_inplace=False):
        if lora_name == self.name or (lora_name in self.adapters and not load_inplace):
            return error(400, f"The lora adapter '{lora_name}' has already been loaded.")
        failed = "Call to add_lora method failed:"
        if not self.enable_lora:
            return error(500, f"{failed} LoRA is not enabled. Use --enable-lora to enable LoRA.")
        if not (config := Path(lora_path) / "adapter_config.json").is_file():
            return error(404, f"Loading lora {lora_name} failed: No adapter found for <path>")
        config = json.loads(config.read_text())
        if missing := {"r", "lora_alpha", "target_modules"} - config.keys():
            return error(500, f"{failed} Missing required configuration fields: {missing}")
        if (rank := config["r"]) > self.max_lora_rank:
            return error(
                500, f"{failed} LoRA rank {rank} is greater than max_lora_rank {self.max_lora_rank}."
            )
        self.engine.load(lora_path)
        self.adapters[lora_name] = lora_path
        return Answer(200, f"Success: LoRA adapter '{lora_name}' added successfully.")

    def _chat(self, body):
        if unknown := set(body) - FIELDS:
            return error(400, f"The stand-in does not know {unknown}")
        if not -(2**63) <= body.get("seed", 0) < 2**63:
            return error(400, "seed is out of range")
        if not 0 <= body.get("temperature", 1) <= 2:
            return error(400, "temperature must be in [0, 2]")
        adapter = self.adapters.get(body["model"])
        if body["model"] != self.name and not adapter:
            return error(404, f"The model `{body['model']}` does not exist. Valid aliases: {self.name}.")
        limit = body.get("max_completion_tokens") or body["max_tokens"]
        processed = self.logprobs_mode == "processed_logprobs"
        text, ids, logprobs, ended, prompt = self.engine.generate(body, adapter, limit, processed)
        answer = completion(text, "stop" if ended else "length", len(prompt), len(ids))
        answer.body["prompt_token_ids"] = prompt if body.get("return_token_ids") else None
        content = [{"token": "", "logprob": max(value, -9999.0), "top_logprobs": []} for value in logprobs]
        answer.body["choices"][0] |= {
            "logprobs": {"content": content} if body.get("logprobs") else None,
            "token_ids": ids if body.get("return_token_ids") else None,
        }
        return answer


class ScriptedEngine:
    """Says what `replies(body)` gives, a byte a token, and then the end token 256."""

    def __init__(self, replies):
        self.replies = replies

    def load(self, path):
        pass

    def generate(self, body, adapter, limit, processed):
        if allowed := body.get("allowed_token_ids"):
            return "", allowed[:1], [0.0 if processed else -9.0], False, [0]
        ids = [*self.replies(body).encode(), 256][:limit]
        text = bytes(token for token in ids if token < 256).decode(errors="replace")
        return text, ids, [-0.25] * len(ids), ids[-1] == 256, [0] * 100


class CheckpointEngine:
    """Samples from a real model, one request at a time, with its own loop and none of the policy's."""

    def __init__(self, folder):
        from training.policies.checkpoint import Checkpoint

        self.folder, self.loaded, self.lock = str(folder), {}, threading.Lock()
        self.loaded[self.folder] = Checkpoint.load(folder)
        file = folder / "generation_config.json"
        self.defaults = json.loads(file.read_text()) if file.exists() else {}

    def load(self, path):
        """vLLM finds Qwen3-VL's layers by these names, and passes over any others without a word."""
        from safetensors import safe_open

        base = self.loaded[self.folder]
        layers = "base_model.model.model." + ("language_model.layers." if base.tokens.image else "layers.")
        with self.lock, safe_open(Path(path) / "adapter_model.safetensors", "pt") as file:
            found = all(name.startswith(layers) for name in file.keys())  # noqa: SIM118
            self.loaded[path] = type(base).load(Path(path)) if found else base

    def generate(self, body, adapter, limit, processed):
        import torch

        checkpoint = self.loaded[adapter or self.folder]
        asked = {name: body.get(name, self.defaults.get(name, neutral)) for name, neutral in NEUTRAL.items()}
        dice, logprobs = torch.Generator().manual_seed(body.get("seed", 0)), []

        def choose(ids, scores):
            changed = _processed(ids, scores.float().clone(), asked, body.get("allowed_token_ids"))
            token = changed.argmax(1, keepdim=True)
            if asked["temperature"]:
                token = torch.multinomial(changed.softmax(1).cpu(), 1, generator=dice).to(scores.device)
            logprobs.append((changed if processed else scores.float()).log_softmax(1).gather(1, token).item())
            return torch.zeros_like(scores).scatter(1, token, 1.0)

        ends = self.defaults.get("eos_token_id", [])
        ends = [checkpoint.tokenizer.eos_token_id, *([ends] if isinstance(ends, int) else ends or ())]
        with self.lock, torch.no_grad():
            inputs = _inputs(checkpoint.processor, body["messages"]).to(checkpoint.base.device)
            output = checkpoint.model.eval().generate(
                **inputs,
                max_new_tokens=limit,
                do_sample=False,
                repetition_penalty=1.0,
                eos_token_id=ends,
                pad_token_id=ends[0],
                logits_processor=[choose],
            )
        prompt_tokens = inputs["input_ids"].shape[1]
        ids = output[0, prompt_tokens:].tolist()
        ended = ids[-1] in ends
        skip = body.get("skip_special_tokens", True)
        text = checkpoint.tokenizer.decode(ids[: len(ids) - ended], skip_special_tokens=skip)
        return text, ids, logprobs[: len(ids)], ended, inputs["input_ids"][0].tolist()


def _inputs(processor, messages):
    """Through the processor's own path, as vLLM goes, and not through the trainer's."""
    if hasattr(processor, "image_processor"):
        messages = [_with_images(message) for message in messages]
    return processor.apply_chat_template(
        messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
    )


def _processed(ids, scores, asked, allowed):
    import transformers

    if allowed:
        scores[:, [token for token in range(scores.shape[1]) if token not in allowed]] = -float("inf")
    if asked["repetition_penalty"] != 1:
        scores = transformers.RepetitionPenaltyLogitsProcessor(asked["repetition_penalty"])(ids, scores)
    if not asked["temperature"]:
        return scores
    scores = scores / asked["temperature"]
    if asked["top_k"] > 0:
        scores = transformers.TopKLogitsWarper(asked["top_k"])(ids, scores)
    return transformers.TopPLogitsWarper(asked["top_p"])(ids, scores) if asked["top_p"] < 1 else scores


def _with_images(message):
    def part(given):
        if given["type"] != "image_url":
            return given
        file = base64.b64decode(given["image_url"]["url"].partition(",")[2])
        return {"type": "image", "image": Image.open(io.BytesIO(file))}

    content = message["content"]
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return {**message, "content": [part(given) for given in parts]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.stand_in.answer(self.path, headers, json.loads(sent) if sent else None)
        plain = isinstance(answer.body, str)
        content = (answer.body if plain else json.dumps(answer.body)).encode()
        try:
            self.send_response(answer.status)
            for name, value in {**answer.headers, "Content-Length": len(content)}.items():
                self.send_header(name, str(value))
            if not plain:
                self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:  # The client had stopped waiting.
            pass

    do_POST = do_GET

    def log_message(self, *_):
        pass
