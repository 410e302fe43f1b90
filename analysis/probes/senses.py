"""The senses probe: whether a word's contextual embedding reflects its sense in the sentence."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from normstudy.analysis.models.huggingface.checkpoint import TEXT_KINDS, ModelKind
from normstudy.analysis.models.huggingface.hidden_states import Span, embed_spans, find_span_tokens
from normstudy.analysis.probes import BERT
from normstudy.analysis.probes.backends.loader import NameOrPath, load_checkpoint
from normstudy.analysis.probes.inputs import sentences
from normstudy.analysis.probes.inputs.items import Columns, ItemRow, Items, read_items
from normstudy.analysis.probes.result import ProbeResult
from normstudy.analysis.progress import Progress, ignore_progress
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.stats.correlation import compute_cosines
from normstudy.defaults import BUNDLED
from normstudy.errors import NormstudyError, format_list

_COLUMN_NAMES = ["word", "sentence", "frame", "compare"]

Occurrence = tuple[str, Span]  # a sentence, and the span of a word in it


def probe_senses(
    items: Items | None = None,
    *,
    model: NameOrPath = BERT,
    layer: int = -1,
    progress: Progress = ignore_progress,
) -> ProbeResult:
    """Compute the cosine between a word in a sentence and other words in a neutral frame.

    Parameters
    ----------
    items
        A table with the columns word, sentence, frame and compare. None selects the bundled set.
    model
        Any text model.
    layer
        0 is the embedding layer, and -1 the top layer.
    progress
        Progress callback.

    Returns
    -------
    ProbeResult
        With one row for each sentence and comparison word.

    Raises
    ------
    NormstudyError
        If `items` or `layer` is invalid, or `model` is of another kind or cannot tokenize a word.
    """
    import_log, source = ImportLog(), BUNDLED / "probe_senses.csv" if items is None else items
    rows = read_items(source, Columns(_COLUMN_NAMES, lists=["compare"]), import_log)
    trials = [trial for row in rows for trial in _build_trials(row, import_log)]
    checkpoint = load_checkpoint("senses", model, *TEXT_KINDS, progress=progress)
    if checkpoint.kind is ModelKind.CAUSAL:
        import_log.add_note("The model is causal, so the text after a word has no effect on it.")

    occurrences = list(dict.fromkeys(word for _, a, b in trials for word in (a, b)))
    texts, spans = zip(*occurrences, strict=True)
    words = np.array([text[start:end] for text, (start, end) in occurrences], object)
    token_counts = np.array([*map(len, find_span_tokens(checkpoint.tokenizer, texts, spans)[1])])
    if unknown := sorted(set(words[token_counts == 0])):
        hint = "Use other words, or a model for their language."
        raise NormstudyError(f"{checkpoint.name} cannot tokenize {format_list(unknown)}. {hint}")
    import_log.add_names("Given the mean of their several tokens' vectors", words[token_counts > 1])
    tokenizer, network = checkpoint.tokenizer, checkpoint.load_network()
    embeddings = embed_spans(tokenizer, network, texts, spans, layer=layer, progress=progress)
    vectors = dict(zip(occurrences, embeddings, strict=True))

    table = pd.DataFrame([cells for cells, _, _ in trials], columns=_COLUMN_NAMES)
    table["similarity"] = [float(compute_cosines(vectors[a], vectors[b])) for _, a, b in trials]
    summaries = [_build_summary(group) for _, group in table.groupby(["word", "frame"], sort=False)]
    return ProbeResult(checkpoint.name, table, summaries, notes=import_log.format_notes())


def _build_trials(
    row: ItemRow, import_log: ImportLog
) -> Iterator[tuple[list[str], Occurrence, Occurrence]]:
    """Yield the output cells, the target word and the comparison word of each comparison."""
    sentence = sentences.ensure_full_stop(row["sentence"], import_log)
    frame = sentences.ensure_full_stop(row["frame"], import_log)
    target = _find_occurrence(row["word"], sentence, row)
    before, after = sentences.split_at_blank(frame, row)
    for word in row.get_entries("compare"):
        cells = [row["word"], sentence, frame, word]
        yield cells, target, sentences.fill_blank(before, word, after)


def _find_occurrence(word: str, sentence: str, row: ItemRow) -> Occurrence:
    if bracketed := re.fullmatch(r"([^\[\]]*)\[([^\[\]]+)\]([^\[\]]*)", sentence):
        return sentences.fill_blank(*bracketed.groups())
    matches = list(sentences.find_whole_word(word).finditer(sentence))
    if len(matches) != 1:
        hint = "Correct it, or put [square brackets] around the target word."
        raise row.build_error(
            f'"{word}" occurs {len(matches)} times, not once, in "{sentence}" {hint}'
        )
    return sentence, matches[0].span()


def _build_summary(rows: pd.DataFrame) -> pd.DataFrame:
    title = f'{rows["word"].iloc[0]}, against "{rows["frame"].iloc[0]}"'
    wide = rows.pivot_table("similarity", index="sentence", columns="compare", sort=False)
    return wide.rename_axis(index=title, columns=None).reset_index()
