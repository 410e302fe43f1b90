"""The combination probe: whether a property is most probable after the phrase that has it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from normstudy.analysis.models.huggingface.checkpoint import ModelKind
from normstudy.analysis.models.huggingface.token_scores import score_continuations
from normstudy.analysis.probes import GPT2
from normstudy.analysis.probes.backends.loader import NameOrPath, load_checkpoint
from normstudy.analysis.probes.inputs.items import Columns, ItemRow, Items, read_items
from normstudy.analysis.probes.inputs.sentences import ensure_full_stop
from normstudy.analysis.probes.result import ProbeResult, format_proportion
from normstudy.analysis.progress import Progress, ignore_progress
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.defaults import BUNDLED
from normstudy.names import normalize_name

_COLUMNS = Columns(["phrase", "property", "alternatives"], ["context"], lists=["alternatives"])


def probe_combination(
    items: Items | None = None, *, model: NameOrPath = GPT2, progress: Progress = ignore_progress
) -> ProbeResult:
    """Compute the probability of a property after its phrase, and after each alternative phrase.

    Parameters
    ----------
    items
        A table with the columns phrase, property and alternatives. A row that also has a context
        is scored with and without it. None selects the bundled set.
    model
        A causal language model.
    progress
        Progress callback.

    Returns
    -------
    ProbeResult
        With one row for each phrase or alternative in each context.

    Raises
    ------
    NormstudyError
        If `items` is invalid, or `model` is of another kind.
    """
    import_log, source = ImportLog(), BUNDLED / "probe_combination.csv" if items is None else items
    rows = read_items(source, _COLUMNS, import_log)
    table = pd.DataFrame(
        [(i, *trial) for i, row in enumerate(rows) for trial in _build_trials(row, import_log)],
        columns=["row", "phrase", "property", "context", "after", "correct"],
    )
    checkpoint = load_checkpoint("combination", model, ModelKind.CAUSAL, progress=progress)
    prompts = (table["context"] + " " + table["after"]).str.lstrip()
    texts = list(zip(prompts, " " + table["property"], strict=True))
    network = checkpoint.load_network("AutoModelForCausalLM")
    scores = score_continuations(checkpoint.tokenizer, network, texts, progress)
    table["probability"], table["log_probability"] = np.exp(scores), scores
    best_rows = table.groupby(["row", "context"], sort=False)["log_probability"].idxmax()
    table["chosen"] = table.index.isin(best_rows)

    chosen = table[table["chosen"]]
    chosen = chosen.assign(condition=np.where(chosen["context"], "with context", "without context"))
    findings = [
        f"Likeliest after the correct phrase, {condition}: {format_proportion(group['correct'])}."
        for condition, group in chosen.groupby("condition", sort=False)
    ]
    table, summary = table.drop(columns="row"), _build_summary(chosen)
    return ProbeResult(checkpoint.name, table, [summary], findings, import_log.format_notes())


def _build_trials(row: ItemRow, import_log: ImportLog) -> Iterator[tuple[str, str, str, str, bool]]:
    phrases = [
        text[0].upper() + text[1:] for text in (row["phrase"], *row.get_entries("alternatives"))
    ]
    if normalize_name(phrases[0]) in map(normalize_name, phrases[1:]):
        raise row.build_error(
            f'"{phrases[0]}" is also among its own alternatives. Remove it there.'
        )
    predicate = ensure_full_stop(row["property"], import_log)
    for context in dict.fromkeys(["", ensure_full_stop(row["context"], import_log)]):
        for phrase in phrases:
            yield phrases[0], predicate, context, phrase, phrase == phrases[0]


def _build_summary(chosen: pd.DataFrame) -> pd.DataFrame:
    long = chosen.assign(
        item=chosen["phrase"] + " " + chosen["property"],
        after=chosen["after"].mask(chosen["correct"], "(correct)"),
        condition="likeliest " + chosen["condition"],
    )
    wide = long.pivot(index=["row", "item"], columns="condition", values="after")
    wide = wide.reindex(columns=long["condition"].unique())
    return wide.rename_axis(columns=None).reset_index("item")
