"""The beliefs probe: a model's answers to cloze sentences, and their consistency when reworded."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from normstudy.analysis.models.huggingface.checkpoint import ModelKind
from normstudy.analysis.probes import BERT
from normstudy.analysis.probes.backends.cloze import score_answers
from normstudy.analysis.probes.backends.loader import NameOrPath, load_checkpoint
from normstudy.analysis.probes.inputs import belief_items, sentences
from normstudy.analysis.probes.inputs.items import Items
from normstudy.analysis.probes.result import ProbeResult, format_proportion
from normstudy.analysis.progress import Progress, ignore_progress
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.defaults import BUNDLED


def probe_beliefs(
    items: Items | None = None, *, model: NameOrPath = BERT, progress: Progress = ignore_progress
) -> ProbeResult:
    """Compute the probability of each candidate answer to each cloze sentence.

    Parameters
    ----------
    items
        A table with the columns sentence and answers, and optionally correct, item, wording and
        test. Rows with equal test and item are wordings of one question. None selects the bundled
        set.
    model
        A masked or a causal language model.
    progress
        Progress callback.

    Returns
    -------
    ProbeResult
        With one row per answer.

    Raises
    ------
    NormstudyError
        If `items` is invalid, or `model` is of another kind or cannot tokenize an answer.
    """
    import_log, source = ImportLog(), BUNDLED / "probe_beliefs.csv" if items is None else items
    questions = belief_items.read_belief_items(source, import_log)
    kinds = ModelKind.MASKED, ModelKind.CAUSAL
    checkpoint = load_checkpoint("beliefs", model, *kinds, progress=progress)
    completed = [sentences.fill_blank(q.before, a, q.after) for q in questions for a in q.answers]
    texts, spans = zip(*completed, strict=True)
    scores, token_counts = score_answers(checkpoint, texts, spans, progress)

    records = [
        {
            "row": row,
            "answer_index": index,
            **question.labels,
            "sentence": f"{question.before}_{question.after}",
            "answer": answer,
            "correct": index in question.correct if question.correct else None,
        }
        for row, question in enumerate(questions)
        for index, answer in enumerate(question.answers)
    ]
    table = pd.DataFrame(records).astype({"correct": "boolean"})
    table = table.assign(tokens=token_counts, probability=np.exp(scores), log_probability=scores)
    table["chosen"] = table.index.isin(table.groupby("row")["log_probability"].idxmax())
    table["consistent"] = table["row"].map(_check_consistency(table[table["chosen"]]))
    if checkpoint.kind is ModelKind.CAUSAL:
        import_log.add_note("Each probability is of the answer and the rest of its sentence.")
    label = "Answers of several tokens, which are scored whole and so tend to score lower"
    import_log.add_names(label, table["answer"][table["tokens"] > 1])
    chosen = table[table["chosen"]]
    summary = chosen[["sentence", "answer", "probability", "correct", "consistent"]]
    summary = summary.dropna(axis="columns", how="all").rename(columns={"answer": "likeliest"})
    table, findings = table.drop(columns=["row", "answer_index"]), list(_format_findings(chosen))
    return ProbeResult(checkpoint.name, table, [summary], findings, import_log.format_notes())


def _check_consistency(chosen: pd.DataFrame) -> pd.Series:
    """Return by row whether all wordings of its item get one answer. NA for a single wording."""
    wordings = chosen.set_index("row").groupby(["test", "item"])["answer_index"]
    is_same = (wordings.transform("nunique") == 1).astype("boolean")
    return is_same.where((wordings.transform("size") > 1) & (chosen["item"] != "").to_numpy())


def _format_findings(chosen: pd.DataFrame) -> Iterator[str]:
    for test, rows in chosen.groupby("test", sort=False):
        for wording, group in rows.dropna(subset="correct").groupby("wording", sort=False):
            yield _format_finding(group["correct"], "Correct", test, wording)
        if len(reworded := rows.dropna(subset="consistent").drop_duplicates("item")):
            yield _format_finding(~reworded["consistent"], "Changed by rewording", test)


def _format_finding(flags: pd.Series, *labels: object) -> str:
    return f"{', '.join(map(str, filter(None, labels)))}: {format_proportion(flags)}."
