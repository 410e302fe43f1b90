"""Resolve a --model value to a predictor."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from os import PathLike, fspath
from pathlib import Path

from normstudy.analysis.models.embedding import CorpusEmbedder, create_embedder
from normstudy.analysis.models.hosted.endpoint import MODEL_PREFIX
from normstudy.analysis.models.hosted.model import HostedModel
from normstudy.analysis.models.huggingface import checkpoint
from normstudy.analysis.models.interface import Model
from normstudy.analysis.models.predictors import cosine, entailment, presets, projection, rating
from normstudy.analysis.models.sources import find_source
from normstudy.analysis.progress import Progress, ignore_progress
from normstudy.errors import NormstudyError
from normstudy.study.schema import Study

ModelSource = Model | str | PathLike[str]

_SUFFIX = re.compile(
    r":(?:layer=(?P<layer>-?\d+)|(?P<method>framed|rating)"
    r"|corpus=(?P<corpus>(?:(?!:(?:layer=|framed|rating)).)+))$",
    re.IGNORECASE,
)


def load_models(
    sources: ModelSource | Sequence[ModelSource] | None,
    progress: Progress = ignore_progress,
    study: Study | None = None,
) -> dict[str, Model]:
    """Load several models.

    Parameters
    ----------
    sources
        Any number of sources, as for `load_model`.
    progress
        Progress callback.
    study
        If it has only two-part items, a model with an embedder is replaced by its cosine.

    Returns
    -------
    dict
        The models by name, in the given order. Duplicate names get a numeric suffix.
    """
    if isinstance(sources, str) or not isinstance(sources, Sequence):
        sources = [] if sources is None else [sources]
    models = [model for source in sources if (model := load_model(source, progress))]
    if study and all(any(len(i.parts) > 1 for i in c.entries) for c in study.categories.values()):
        models = [cosine.create_cosine_predictor(model) or model for model in models]
    names = [model.name for model in models]
    return {
        f"{model.name} ({number})" if names.count(model.name) > 1 else model.name: model
        for number, model in enumerate(models, 1)
    }


def load_model(source: ModelSource, progress: Progress = ignore_progress) -> Model | None:
    """Load one model, and choose its prediction method.

    Parameters
    ----------
    source
        A `Model`, a preset, or a name or path that may end in :layer=N, :corpus=PATH, :framed or
        :rating. openai:NAME gives a `HostedModel` that uses only cached answers.
    progress
        Progress callback.

    Returns
    -------
    Model or None
        None if `source` is "none".

    Raises
    ------
    NormstudyError
        If the model is unavailable or does not support the suffix.
    """
    if not isinstance(source, str | PathLike):
        return source
    name, layer, method, corpus = fspath(source), None, "", ""
    if name.lower() == "none":
        return None
    if name.startswith(MODEL_PREFIX):
        return HostedModel(name.removeprefix(MODEL_PREFIX), progress=progress)
    if name.lower() in presets.PRESETS:
        return presets.PRESETS[name.lower()](progress)
    while not Path(name).exists() and (suffix := _SUFFIX.search(name)):
        name, method = name[: suffix.start()], (suffix["method"] or method).lower()
        layer = int(suffix["layer"]) if suffix["layer"] else layer
        corpus = suffix["corpus"] or corpus
    try:
        backend = find_source(name, progress)
    except checkpoint.ModelUnavailableError as error:
        if matches := get_close_matches(name.lower(), [*presets.PRESETS, "none"], n=1):
            raise NormstudyError(f'Did you mean just "{matches[0]}"? {error}') from None
        raise
    if not isinstance(backend, checkpoint.Checkpoint):
        if option := "corpus" if corpus else method:
            raise NormstudyError(f"{backend.name} cannot embed sentences. Omit :{option}.")
    elif corpus:
        if method:
            raise NormstudyError(f":corpus and :{method} are different methods. Omit one.")
        path, layer = Path(corpus).expanduser(), -1 if layer is None else layer
        return projection.ProjectionPredictor(CorpusEmbedder(backend, layer, path, progress))
    elif method == "rating" or (backend.is_instruction_tuned and layer is None and not method):
        return rating.RatingPredictor.from_checkpoint(backend, progress)
    elif backend.kind is checkpoint.ModelKind.ENTAILMENT and layer is None and not method:
        return entailment.EntailmentPredictor(backend, progress=progress)
    predictor = projection.FramedProjectionPredictor if method else projection.ProjectionPredictor
    return predictor(create_embedder(backend, layer, progress))
