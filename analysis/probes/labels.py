"""The labels probe: whether a vision model gives an image its target label."""

from collections.abc import Iterator, Sequence
from itertools import batched
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.huggingface.checkpoint import IMAGE_KINDS, Checkpoint, ModelKind
from normstudy.analysis.probes import RESNET
from normstudy.analysis.probes.backends.loader import NameOrPath, load_checkpoint
from normstudy.analysis.probes.inputs.images import ImageItem, find_images, load_pixels
from normstudy.analysis.probes.inputs.items import Items, split_list
from normstudy.analysis.probes.inputs.sentences import find_whole_word
from normstudy.analysis.probes.result import ProbeResult, format_proportion
from normstudy.analysis.progress import Progress, ignore_progress, iter_with_progress
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.errors import NormstudyError, format_list, suggest_choice
from normstudy.names import normalize_name

_BATCH_SIZE = 8
_MAX_CAPTION_TOKENS = 60


def probe_labels(
    images: Items | Sequence[Items],
    *,
    target: str = "",
    model: NameOrPath = RESNET,
    progress: Progress = ignore_progress,
) -> ProbeResult:
    """Rank each image's target among a classifier's labels, or search for it in a caption.

    Parameters
    ----------
    images
        Image files, directories, or tables with the columns image and target.
    target
        The default target label, or a list of labels separated by commas.
    model
        An image classifier or a captioning model.
    progress
        Progress callback.

    Returns
    -------
    ProbeResult
        With one row per image.

    Raises
    ------
    NormstudyError
        If an image is unreadable, a target is not a label, or `model` is of another kind.
    """
    import_log = ImportLog()
    sources = [images] if isinstance(images, str | PathLike | pd.DataFrame) else images
    items = find_images(sources, target, import_log)
    checkpoint = load_checkpoint("labels", model, *IMAGE_KINDS, progress=progress)
    table = pd.DataFrame([{"image": item.name, "target": item.target} for item in items])
    if checkpoint.kind is ModelKind.CAPTIONER:
        table["caption"] = captions = list(_generate_captions(checkpoint, items, progress))
        table["names_target"] = list(map(contains_target, captions, table["target"], strict=True))
        summary = table.copy()
        finding = f"Captions that name the target: {format_proportion(table['names_target'])}."
    else:
        table = table.join(pd.DataFrame(_classify_images(checkpoint, items, import_log, progress)))
        short_labels = [[label.split(",")[0] for label in labels] for labels in table["above"]]
        summary = table[["image", "target", "rank", "probability"]].copy()
        summary["above"] = [format_list(labels, limit=3) for labels in short_labels]
        table["above"] = table["above"].str.join("; ")
        median_rank, label_count = table["rank"].median(), table["labels"][0]
        finding = f"Median rank of the target: {median_rank:g} of {label_count:,}."
    return ProbeResult(checkpoint.name, table, [summary], [finding], import_log.format_notes())


def contains_target(caption: str, target: str) -> bool:
    """Return whether `caption` has a name from `target`, or its regular plural, as a whole word."""
    names = split_list(target)
    plurals = [f"{name[:-1]}ies" for name in names if name.endswith("y")]
    return any(find_whole_word(name, "s|es").search(caption) for name in names + plurals)


def _load_batches(
    checkpoint: Checkpoint, network: Any, items: Sequence[ImageItem], progress: Progress
) -> Iterator[Any]:
    processor = checkpoint.load_component("AutoImageProcessor", backend="pil")
    batches = list(batched(items, _BATCH_SIZE, strict=False))
    for batch in iter_with_progress(batches, "Reading images", progress):
        yield load_pixels(processor, network, batch)


def _generate_captions(
    checkpoint: Checkpoint, items: Sequence[ImageItem], progress: Progress
) -> Iterator[str]:
    network = checkpoint.load_network("AutoModelForImageTextToText")
    for inputs in _load_batches(checkpoint, network, items, progress):
        with checkpoint.wrap_errors():
            ids = network.generate(**inputs, max_new_tokens=_MAX_CAPTION_TOKENS, do_sample=False)
        yield from map(str.strip, checkpoint.tokenizer.batch_decode(ids, skip_special_tokens=True))


def _classify_images(
    checkpoint: Checkpoint, items: Sequence[ImageItem], import_log: ImportLog, progress: Progress
) -> list[dict[str, object]]:
    config = checkpoint.load_component("AutoConfig")
    labels = [str(config.id2label[index]) for index in range(config.num_labels)]
    targets = dict.fromkeys(item.target for item in items)
    label_indices = {target: _find_labels(target, labels, checkpoint.name) for target in targets}
    ambiguous = [target for target, indices in label_indices.items() if len(indices) > 1]
    import_log.add_names(
        "Targets that match several labels, of which the best rank counts", ambiguous
    )
    network = checkpoint.load_network("AutoModelForImageClassification")
    probabilities: list[FloatArray] = []
    for inputs in _load_batches(checkpoint, network, items, progress):
        probabilities.extend(network(**inputs).logits.cpu().double().softmax(dim=-1).numpy())
    results = zip(items, probabilities, strict=True)
    return [_rank_target(row, label_indices[item.target], labels) for item, row in results]


def _rank_target(scores: FloatArray, indices: list[int], labels: list[str]) -> dict[str, object]:
    best = indices[int(scores[indices].argmax())]
    higher_count = int((scores > scores[best]).sum())
    return {
        "label": labels[best],
        "rank": higher_count + 1,
        "labels": len(labels),
        "probability": scores[best],
        "above": [labels[index] for index in np.argsort(-scores)[:higher_count]],
    }


def _find_labels(target: str, labels: list[str], model_name: str) -> list[int]:
    """Match whole labels exactly, or else their synonyms, as in "tabby, tabby cat"."""
    synonyms = [list(map(_normalize_label, label.split(","))) for label in labels]
    indices = []
    for name in [target] if target in labels else split_list(target):
        key = _normalize_label(name)
        exact_matches = [index for index, label in enumerate(labels) if label == name]
        matches = exact_matches or [index for index, names in enumerate(synonyms) if key in names]
        if not matches:
            choices = dict.fromkeys(synonym for names in synonyms for synonym in names)
            pattern = find_whole_word(key)
            close = format_list([choice for choice in choices if pattern.search(choice)], limit=12)
            hint = f"Choose one or more of: {close}." if close else suggest_choice(name, choices)
            raise NormstudyError(f'{model_name} has no label "{name}". {hint}')
        indices += matches
    return sorted(set(indices))


def _normalize_label(label: str) -> str:
    return normalize_name(label.replace("_", " "))
