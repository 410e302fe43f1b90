"""The similarity probe: the rank correlation of cosines with human ratings of word pairs."""

import math
from collections.abc import Mapping, Sequence
from os import PathLike, fspath

import numpy as np
import pandas as pd
lazy from scipy.stats import spearmanr

from normstudy.analysis.models import embedding, lookup, sources
from normstudy.analysis.models.predictors.cosine import compute_text_cosines
from normstudy.analysis.probes import SENTENCE_ENCODER
from normstudy.analysis.probes.backends.loader import NameOrPath
from normstudy.analysis.probes.inputs.items import Items, split_list
from normstudy.analysis.probes.inputs.word_pairs import WordPairs, read_pairs
from normstudy.analysis.probes.result import ProbeResult
from normstudy.analysis.progress import Progress, ignore_progress
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.analysis.stats.correlation import to_fisher_z
from normstudy.analysis.stats.inference import NORMAL_95
from normstudy.errors import NormstudyError

_MIN_WORD_PAIRS = 4  # the standard error divides by n - 3


def probe_similarity(
    pairs: Items | Sequence[Items],
    *,
    model: NameOrPath = SENTENCE_ENCODER,
    layer: int | None = None,
    columns: str | Sequence[str] = (),
    progress: Progress = ignore_progress,
) -> ProbeResult:
    """Correlate cosines with similarity ratings, over the word pairs that the model knows.

    Parameters
    ----------
    pairs
        One or more tables with two words and a rating in each row.
    model
        Word vectors or a text model.
    layer
        Transformer layer to read. None selects a sentence encoder's output, or else the top layer.
    columns
        The names or numbers of those three columns, if a table has others.
    progress
        Progress callback.

    Returns
    -------
    ProbeResult
        With one row per data set: Spearman's rho, and its 95% interval after Bonett & Wright.

    Raises
    ------
    NormstudyError
        If `pairs`, `columns` or `layer` is invalid, or `model` is of another kind.
    """
    import_log = ImportLog()
    names = split_list(columns) if isinstance(columns, str) else list(map(str, columns))
    if len(names) not in (0, 3) or len(set(names)) < len(names):
        rule = "--columns needs three names or numbers: two words, then the rating"
        raise NormstudyError(f"{rule}. They must differ, got {', '.join(names)}.")
    tables = [pairs] if isinstance(pairs, str | PathLike | pd.DataFrame) else pairs
    datasets = [dataset for table in tables for dataset in read_pairs(table, names, import_log)]
    words = {word for dataset in datasets for pair in dataset.pairs for word in pair}
    if not words:
        raise NormstudyError("There are no rated pairs of words. Pass a file that has some.")

    progress("Reading the words' vectors", 0, 1)
    source = sources.find_source(fspath(model), progress)
    embedder = embedding.create_embedder(source, layer, progress)
    matches = embedder.embed(words)
    phrases = [word for word, match in matches.items() if len(match.tokens) > 1]
    import_log.add_names("Given the mean of their words' vectors", phrases)
    unknown = sorted(words - matches.keys())
    import_log.add_names("Unknown to the model, so their word pairs are skipped", unknown)
    table = pd.DataFrame([_score_dataset(dataset, matches, import_log) for dataset in datasets])
    return ProbeResult(embedder.name, table, [table.copy()], notes=import_log.format_notes())


def _score_dataset(
    dataset: WordPairs, matches: Mapping[str, lookup.Match], import_log: ImportLog
) -> dict[str, object]:
    known = [index for index, (a, b) in enumerate(dataset.pairs) if a in matches and b in matches]
    rho = low = high = math.nan
    if len(known) >= _MIN_WORD_PAIRS:
        cosines = compute_text_cosines(dataset.pairs, matches)[known]
        ratings = dataset.ratings[known]
        if np.ptp(cosines) and np.ptp(ratings):
            rho = float(spearmanr(cosines, ratings, nan_policy="omit").statistic)
        standard_error = math.sqrt((1 + rho**2 / 2) / (len(known) - 3))
        low, high = np.tanh(to_fisher_z(rho) + NORMAL_95 * standard_error)
    if math.isnan(rho):
        requirement = f"{_MIN_WORD_PAIRS} known word pairs whose ratings and cosines vary"
        import_log.add_note(f"{dataset.name} has no correlation. That needs {requirement}.")
    counts = {"dataset": dataset.name, "pairs": len(dataset.pairs), "covered": len(known)}
    interval = {"spearman_low": min(low, rho), "spearman_high": max(high, rho)}
    return {**counts, "spearman": rho, **interval}
