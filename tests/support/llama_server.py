"""A real OpenAI-compatible server: llama.cpp's `llama-server`, with a small chat model."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import numpy as np
import pytest
import safetensors

from normstudy.analysis.models.huggingface.checkpoint import find_checkpoint
from tests.support.processes import find_free_port
from tests.support.small_models import CHAT

INSTALL_DIRECTORY = Path(__file__).parents[2] / ".venv-llama" / "bin"
START_TIMEOUT_SECONDS = 60


@contextmanager
def run_llama_server(directory):
    """Serve `CHAT` on loopback, with its files in `directory`, and yield the base URL."""
    program = shutil.which("llama-server", path=f"{INSTALL_DIRECTORY}:{os.environ['PATH']}")
    if not program:
        report = pytest.fail if os.environ.get("CI") else pytest.skip
        report("llama-server is not installed. Run scripts/install-llama-server.")
    model_path, log_path, port = directory / "model.gguf", directory / "log", find_free_port()
    convert_to_gguf(find_checkpoint(CHAT).directory, model_path)
    options = ["--model", model_path, "--port", str(port), "--threads", "1", "--ctx-size", "1024"]
    options += ["--no-warmup"]
    with (
        log_path.open("w") as log,
        subprocess.Popen([program, *options], stdout=log, stderr=log) as process,
    ):
        try:
            _wait_until_healthy(f"http://127.0.0.1:{port}/health", process, log_path)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
            model_path.unlink()


def convert_to_gguf(directory, path):
    """Convert SmolLM2 in `directory`. conda-forge's llama.cpp lacks the conversion script."""
    config = json.loads((directory / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, directory)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in _read_bfloat16_tensors(directory / "model.safetensors"):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates adjacent dimensions of a head, and transformers its two halves.
            halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, directory):
    tokenizer = json.loads((directory / "tokenizer.json").read_text(encoding="utf-8"))
    ids, special = tokenizer["model"]["vocab"], {t["content"] for t in tokenizer["added_tokens"]}
    tokens, types = sorted(ids, key=ids.get), gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([types.CONTROL if t in special else types.NORMAL for t in tokens])
    gguf.SpecialVocab(directory, load_merges=True).add_to_gguf(writer)


def _read_bfloat16_tensors(path):
    """Yield each tensor as float32. safetensors reads bfloat16 only through torch."""
    for name, tensor in safetensors.deserialize(path.read_bytes()):
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        yield name, bits.view(np.float32).reshape(tensor["shape"])


def _wait_until_healthy(url, process, log_path):
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(url).is_success:
                return
        time.sleep(0.05)
    raise AssertionError(f"llama-server did not start:\n{log_path.read_text()}")
