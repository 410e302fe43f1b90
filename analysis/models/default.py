"""The model that is used when --model is omitted."""

import os
from collections.abc import Mapping, Sequence

from normstudy.analysis.models import load_models, predict_pairs
from normstudy.analysis.models.huggingface.checkpoint import has_models_extra
from normstudy.analysis.models.interface import Predictions
from normstudy.analysis.progress import Progress
from normstudy.errors import NormstudyError
from normstudy.study.schema import Pair, Study

_MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MAX_ITEMS = 2000  # about three minutes on two cores


def get_default_model(study: Study) -> str:
    """Return `NORMSTUDY_MODEL` if it is set, or else the default for the study's language."""
    language_default = "fast" if study.wording.is_english else _MULTILINGUAL_MODEL
    return os.environ.get("NORMSTUDY_MODEL") or language_default


def predict_with_default(
    items: Mapping[Pair, Sequence[str]], study: Study | None, progress: Progress
) -> tuple[dict[str, Predictions], list[str]]:
    """Predict with the default model. A failure becomes a note, so it never blocks the norms.

    Parameters
    ----------
    items
        Item ids by pair.
    study
        Supplies the anchor words and the language.
    progress
        Progress callback.

    Returns
    -------
    predictions
        By model name. Empty if the default model does not apply or fails.
    notes
        The reason why an applicable default model was not scored.
    """
    if not study or not any(pair.feature in study.features for pair in items):
        return {}, []
    source = get_default_model(study)
    if source == "none" or study.media_files or not has_models_extra():
        return {}, []
    if len(set().union(*items.values())) > _MAX_ITEMS:
        reason = f"It is slow for over {_MAX_ITEMS:,} items. Add --model {source} to run it."
    else:
        try:
            models = load_models(source, progress, study).items()
            return {name: predict_pairs(model, items, study) for name, model in models}, []
        except NormstudyError as error:
            reason = str(error)
    return {}, [f"The default model was not scored. {reason}"]
