"""Find and load a Hugging Face model, without running its code or unpickling its files.

torch and transformers take seconds to import, so they are imported lazily.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
lazy import torch
lazy import transformers
lazy from huggingface_hub import errors, snapshot_download
lazy from huggingface_hub.utils.tqdm import tqdm
lazy from sentence_transformers import SentenceTransformer

from normstudy.analysis.arrays import BoolArray
from normstudy.errors import NormstudyError, format_list
from normstudy.extras import format_install_hint
lazy from normstudy.analysis.models.huggingface.linear import quantize_network

_SAFE_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
_IGNORED_FILES = ["onnx/*", "openvino/*", "coreml/*", "runs/*"]


class ModelKind(StrEnum):
    """A model's training task. Each value is a noun phrase for error messages."""

    MASKED = "a masked language model"
    CAUSAL = "a causal language model"
    SENTENCE_ENCODER = "a sentence encoder"
    ENCODER = "a text encoder"
    TEXT_TO_TEXT = "a text-to-text model"
    ENTAILMENT = "an entailment model"
    IMAGE_CLASSIFIER = "an image classifier"
    CAPTIONER = "a captioning model"
    UNSUPPORTED = "an unsupported kind of model"


IMAGE_KINDS = (ModelKind.IMAGE_CLASSIFIER, ModelKind.CAPTIONER)
TEXT_KINDS = [kind for kind in ModelKind if kind not in (*IMAGE_KINDS, ModelKind.UNSUPPORTED)]


class ModelUnavailableError(NormstudyError):
    """The model could not be downloaded, or the `models` extra is not installed."""


@dataclass(frozen=True)
class Checkpoint:
    """A model's local files.

    Attributes
    ----------
    name
        The Hugging Face name, or the directory's name.
    directory
        Contains config.json and the weights.
    revision
        An identifier that changes whenever the files do.
    """

    name: str
    directory: Path
    revision: str

    @cached_property
    def config(self) -> dict[str, Any]:
        with self.wrap_errors():
            return dict(json.loads((self.directory / "config.json").read_bytes()))

    @cached_property
    def kind(self) -> ModelKind:
        config, has_vision = self.config, self.has_vision
        head = "".join(config.get("architectures") or [])
        labels = [str(label).lower() for label in config.get("id2label", {}).values()]
        has_audio = "num_mel_bins" in config
        decoder_heads = ("ConditionalGeneration", "CausalLM", "LMHeadModel", "DecoderModel")
        is_decoder = head.endswith(decoder_heads)
        if has_vision and is_decoder and self._has_chat_template:
            return ModelKind.CAUSAL  # a multimodal chat model also takes text alone
        conditions = {
            ModelKind.SENTENCE_ENCODER: (self.directory / "modules.json").is_file(),
            ModelKind.ENTAILMENT: "SequenceClassification" in head and "entailment" in labels,
            ModelKind.IMAGE_CLASSIFIER: "ImageClassification" in head,
            ModelKind.CAPTIONER: has_vision and is_decoder,
            ModelKind.UNSUPPORTED: has_vision or "vocab_size" not in config or has_audio,
            ModelKind.MASKED: head.endswith(("MaskedLM", "PreTraining")),
            ModelKind.TEXT_TO_TEXT: config.get("is_encoder_decoder", False),
            ModelKind.CAUSAL: is_decoder,
        }
        return next((kind for kind, is_met in conditions.items() if is_met), ModelKind.ENCODER)

    @property
    def has_vision(self) -> bool:
        config = self.config
        return "vision_config" in config or config.get("model_type") == "vision-encoder-decoder"

    @property
    def fingerprint(self) -> tuple[str, str]:
        return self.name, f"revision {self.revision}"

    @property
    def is_instruction_tuned(self) -> bool:
        if self.kind is ModelKind.TEXT_TO_TEXT:  # its files do not record instruction tuning
            return any(word in self.name.lower() for word in ("flan", "instruct"))
        return self.kind is ModelKind.CAUSAL and self._has_chat_template

    @property
    def processor_template(self) -> str | None:
        """A multimodal model's chat template, if it is in a file that the tokenizer ignores."""
        path = self.directory / "chat_template.json"
        return json.loads(path.read_bytes())["chat_template"] if path.is_file() else None

    @property
    def _has_chat_template(self) -> bool:
        path = self.directory / "tokenizer_config.json"
        has_inline_template = path.is_file() and b'"chat_template"' in path.read_bytes()
        return has_inline_template or any(self.directory.glob("chat_template.j*"))

    @cached_property
    def tokenizer(self) -> Any:
        tokenizer = self.load_component("AutoTokenizer", padding_side="right")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer

    def require_kind(self, *kinds: ModelKind, purpose: str) -> None:
        """Raise `NormstudyError`, naming `purpose`, unless the model is one of `kinds`."""
        if self.kind not in kinds:
            expected = " or ".join(kinds)
            raise NormstudyError(f"{self.name} is {self.kind}, but {purpose} needs {expected}.")

    def can_encode(self, texts: Sequence[str]) -> BoolArray:
        """Return for each text whether it has tokens, none of which is the unknown token."""
        encoded = self.tokenizer(list(texts), add_special_tokens=False)["input_ids"]
        return np.array([bool(ids) and self.tokenizer.unk_token_id not in ids for ids in encoded])

    def load_component(self, class_name: str, **options: Any) -> Any:
        """Call `from_pretrained` with `options` on the transformers class named `class_name`."""
        with self.wrap_errors():
            _disable_library_output()
            auto_class = getattr(transformers, class_name)
            return auto_class.from_pretrained(self.directory, trust_remote_code=False, **options)

    def load_network(self, class_name: str = "AutoModel", *, dtype: str = "float32") -> Any:
        """Load the network for inference, on a GPU if one is available.

        Parameters
        ----------
        class_name
            The transformers auto class.
        dtype
            A torch dtype, or "fastest": 8-bit linear layers on an x86 CPU, and bfloat16 on a GPU.

        Raises
        ------
        NormstudyError
            If loading fails, or the checkpoint lacks weights that `class_name` needs.
        """
        device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        is_quantized = False
        if dtype == "fastest":
            is_cpu = device.type == "cpu"
            is_quantized = is_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX")
            dtype = "auto" if is_quantized else "float32" if is_cpu else "bfloat16"
        if self.has_vision and class_name == "AutoModelForCausalLM":
            class_name = "AutoModelForImageTextToText"
        options = {"use_safetensors": True, "dtype": dtype, "output_loading_info": True}
        network, loading_info = self.load_component(class_name, **options)
        # transformers initializes missing weights randomly, which would give meaningless results.
        if missing := sorted(key for key in loading_info["missing_keys"] if "pooler" not in key):
            raise NormstudyError(
                f"{self.name} lacks weights for {class_name} ({format_list(missing, limit=3)}). "
                "Use a model that was trained for this task."
            )
        network = network.to(device).eval().requires_grad_(False)
        return quantize_network(network, self.directory) if is_quantized else network

    def load_sentence_encoder(self) -> Any:
        """Load the checkpoint as a `SentenceTransformer`."""
        _disable_library_output()
        path, options = str(self.directory), {"use_safetensors": True, "dtype": "float32"}
        with self.wrap_errors():
            return SentenceTransformer(path, trust_remote_code=False, model_kwargs=options)

    @contextmanager
    def wrap_errors(self) -> Iterator[None]:
        """Convert any exception to a `NormstudyError` that names the model."""
        try:
            yield
        except Exception as error:  # each library and model raises its own exception types
            raise NormstudyError(f"Cannot load {self.name}: {_summarize_error(error)}") from error


def has_models_extra() -> bool:
    """Return whether the packages of the `models` extra are installed."""
    return all(map(find_spec, ("torch", "transformers", "sentence_transformers")))


def find_checkpoint(source: str) -> Checkpoint:
    """Find a checkpoint, downloading it if necessary.

    Parameters
    ----------
    source
        A directory, `owner/model` or `owner/model@revision`.

    Raises
    ------
    ModelUnavailableError
        If the `models` extra is missing or the download fails.
    NormstudyError
        If the files are not a transformer with safetensors weights.
    """
    if not has_models_extra():
        hint = format_install_hint("models")
        raise ModelUnavailableError(f"{source} needs normstudy's models extra. {hint}")
    if Path(source).is_dir():
        directory = Path(source).resolve()
        name, revision = directory.name, _compute_revision(directory)
    else:
        name, _, requested_revision = source.partition("@")
        directory = _download_snapshot(name, requested_revision or None)
        revision = directory.name
    if not (directory / "config.json").is_file():
        raise NormstudyError(f"{name} has no config.json, so it is not a transformer.")
    # A sentence encoder stores further layers in numbered subdirectories.
    weight_directories = [directory, *(path.parent for path in directory.glob("[0-9]*_*/*.bin"))]
    if not all(any(path.glob("*.safetensors")) for path in weight_directories):
        raise NormstudyError(
            f"{name} has no .safetensors weights. Other formats can run code when they are "
            "loaded, so normstudy does not read them. Use a model that has safetensors."
        )
    return Checkpoint(name, directory, revision)


def _download_snapshot(name: str, revision: str | None) -> Path:
    class DelayedBar(tqdm):
        """A progress bar that stays hidden when the files are cached."""

        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs, delay=2)  # type: ignore[no-untyped-call]

    patterns: dict[str, Any] = {"allow_patterns": _SAFE_FILES, "ignore_patterns": _IGNORED_FILES}
    try:
        return Path(snapshot_download(name, revision=revision, tqdm_class=DelayedBar, **patterns))
    except errors.RepositoryNotFoundError, errors.HFValidationError:
        cause = "there is no such file or directory, and no such public model on Hugging Face"
    except Exception as error:  # noqa: BLE001 - connection failures have many exception types
        cause = _summarize_error(error.__cause__ or error).rstrip(".")
    raise ModelUnavailableError(
        f"Cannot get the model {name}: {cause}. Check its name and your connection, or pass the "
        "path of a directory that contains it."
    )


def _compute_revision(directory: Path) -> str:
    """Hash file sizes and modification times, since hashing gigabytes of content is slow."""
    files = [path for pattern in _SAFE_FILES for path in sorted(directory.rglob(pattern))]
    metadata = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr(metadata).encode()).hexdigest()[:40]


def _disable_library_output() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def _summarize_error(error: BaseException) -> str:
    return next(filter(None, str(error).splitlines()), type(error).__name__)
