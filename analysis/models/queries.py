"""Build a study's rating queries, and run a model on them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import tomlkit

from normstudy.analysis.models.hosted.model import HostedModel
from normstudy.analysis.models.huggingface.cache import free_network
from normstudy.analysis.models.interface import Model, Predictions, RatingQuery, format_notes
from normstudy.analysis.models.predictors.cosine import create_cosine_predictor
from normstudy.errors import NormstudyError, format_list
from normstudy.study.items.item import Part
from normstudy.study.schema import Pair, Study


def build_query(study: Study, pair: Pair, items: Sequence[str]) -> RatingQuery:
    """Build the query for `pair`, in which each id of `items` becomes its text or texts."""
    anchors, category = study.features[pair.feature], study.categories.get(pair.category)
    if not anchors.question and not study.wording.is_default("question"):
        anchors = anchors.model_copy(update={"question": study.wording.question})
    if category is None:
        return RatingQuery(pair, list(map(_remove_bold, items)), anchors)
    parts = {item.id: item.parts for item in category.entries}
    if two_texts := {id_: tuple(map(_name_part, p)) for id_, p in parts.items() if len(p) > 1}:
        item_parts = [two_texts.get(item, ()) for item in items]
        return RatingQuery(pair, items, anchors, category.noun, item_parts)
    texts = {id_: part.text for id_, (part,) in parts.items() if part.text}
    names = [_remove_bold(texts.get(item, item)) for item in items]
    return RatingQuery(pair, names, anchors, category.noun)


def run_queries(model: Model, queries: Sequence[RatingQuery]) -> Predictions:
    """Predict one-part items by the method of `model`, and two-part items by their cosine.

    Raises
    ------
    NormstudyError
        If all items have two parts, and `model` has no embedder.
    """
    two_part, one_part = [q for q in queries if q.parts], [q for q in queries if not q.parts]
    if not two_part:
        return model.predict(queries)
    pairs = format_list(query.pair for query in two_part)
    if predictor := create_cosine_predictor(model):
        cosines = predictor.predict(two_part)
        note = f"Two-part items are predicted by {predictor.name}, not from anchor words ({pairs})."
    else:
        cosines = Predictions({q.pair: np.full(len(q.items), np.nan) for q in two_part})
        note = (
            f"The items of {pairs} have two parts, whose cosine needs vectors, but {model.name} "
            "gives none. Use word vectors or a sentence model, or add :layer=-1 to a language "
            "model's name to use its hidden states."
        )
        if not one_part:
            raise NormstudyError(note)
    others = model.predict(one_part) if one_part else Predictions({})
    return Predictions(
        {**others.values, **cosines.values},
        [note, *cosines.notes, *others.notes],
        others.spaces,
        list(dict.fromkeys([*others.fingerprints, *cosines.fingerprints])),
        lambda pair: others.views(pair) if pair in others.values else [],
        cosines.cosine_methods,
    )


def predict_pairs(
    model: Model, items: Mapping[Pair, Sequence[str]], study: Study | None
) -> Predictions:
    """Predict every pair whose feature has anchor words in `study`.

    Parameters
    ----------
    model
        The predictor.
    items
        Item ids by pair.
    study
        Supplies the anchor words and the item texts.

    Returns
    -------
    Predictions
        With notes on the skipped features and the unknown items.

    Raises
    ------
    NormstudyError
        If `study` is None or defines none of the features.
    """
    if study is None:
        raise NormstudyError(
            "Scoring a model needs each feature's anchor words. Pass a study file that has them "
            "with --study (in Python, study=)."
        )
    pairs = [pair for pair in items if pair.feature in study.features]
    undefined = sorted({pair.feature for pair in items} - set(study.features))
    if not pairs:
        raise NormstudyError(
            f"The study file has anchor words for {format_list(study.features)}, but the ratings "
            f"are of {format_list(undefined)}. {_format_hint(undefined[0])}"
        )
    if isinstance(model, HostedModel):
        predictions = model.predict_items(study, {pair: items[pair] for pair in pairs})
    else:
        queries = [build_query(study, pair, items[pair]) for pair in pairs]
        predictions = _add_item_notes(run_queries(model, queries), queries, study)
        free_network()
    notes = format_notes({"Not scored, for lack of anchor words in the study file": undefined})
    notes = [f"{note} {_format_hint(undefined[0])}" for note in notes]
    return replace(predictions, notes=[*notes, *predictions.notes])


def _add_item_notes(
    predictions: Predictions, queries: Sequence[RatingQuery], study: Study
) -> Predictions:
    asked = [q for q in queries if not q.parts or q.pair in predictions.cosine_methods]
    one_part = {q.items[i] for q in asked for i, texts in enumerate(q.parts) if not texts}
    unknown = {item for query in asked for item in predictions.list_unknown_items(query)}
    names_by_label = {
        "Presented to raters as images or clips, but given to the model by name": sorted(
            study.media_files
        ),
        "Not predicted or scored, as they have one part among two-part items": sorted(one_part),
        "Unknown to the model, so not predicted or scored": sorted(unknown - one_part),
    }
    return replace(predictions, notes=[*format_notes(names_by_label), *predictions.notes])


def _remove_bold(text: str) -> str:
    return Part(text).plain_text or text


def _name_part(part: Part) -> str:
    return part.plain_text or PurePosixPath(part.media_files[0]).stem


def _format_hint(feature: str) -> str:
    return (
        "Add a section with each one's low and high words to the study file, such as "
        f"[features.{tomlkit.key(feature).as_string()}]. Or map the ratings to the study's "
        "names with --names, a table with the columns code, word and feature."
    )
