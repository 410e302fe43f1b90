"""The named blends, which docs/predicting.md describes."""

from normstudy.analysis.models.embedding import create_embedder
from normstudy.analysis.models.huggingface.checkpoint import find_checkpoint
from normstudy.analysis.models.huggingface.prompting import CausalModel
from normstudy.analysis.models.interface import Model
from normstudy.analysis.models.predictors import blend, completion, entailment, projection, rating
from normstudy.analysis.progress import Progress

# Pinned, so that a new upload to the hub changes no prediction.
_ENCODER = "sentence-transformers/all-mpnet-base-v2@e8c3b32edf5434bc2275fc9bab85f82640a19130"
_SMALL_CHAT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct@a10cc1512eabd3dde888204e902eca88bddb4951"
_CHAT_MODEL = "HuggingFaceTB/SmolLM3-3B@fcdab600285a1a9288ed2b08a38e2499bb9cca79"
_ENTAILMENT_MODEL = (
    "MoritzLaurer/deberta-v3-large-zeroshot-v2.0@cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2"
)
_DTYPE = "fastest"  # averaging cancels the rounding error that would show in a single model
# The chat format of _CHAT_MODEL, without the long system message that its template adds.
_RATING_PROMPT = rating.CHAT_PROMPT._replace(
    request="",
    prefix=f"<|im_start|>user\n{rating.CHAT_PROMPT.request}<|im_end|>\n"
    f"<|im_start|>assistant\n<think>\n\n</think>\n{rating.CHAT_PROMPT.prefix}",
)


def _build_fast_blend(progress: Progress) -> blend.Blend:
    embedder = create_embedder(find_checkpoint(_ENCODER), None, progress)
    model = CausalModel(find_checkpoint(_SMALL_CHAT_MODEL), dtype=_DTYPE, progress=progress)
    parts: list[Model] = [
        framed := projection.FramedProjectionPredictor(embedder),
        *(completion.NextTokenPredictor(model, p) for p in completion.DESCRIPTION_PROMPTS),
        *(completion.ItemLogitPredictor(model, p) for p in completion.CONTRAST_PROMPTS),
    ]
    name = _format_name("fast", _ENCODER, _SMALL_CHAT_MODEL)
    return blend.Blend(name, parts, weights=(1, 2, 1, 1, 1), smoothers=[framed])


def _build_accurate_blend(progress: Progress) -> blend.Blend:
    fast = _build_fast_blend(progress)
    model = CausalModel(find_checkpoint(_CHAT_MODEL), dtype=_DTYPE, progress=progress)
    parts: list[Model] = [
        fast,
        rater := rating.RatingPredictor(model, _RATING_PROMPT, uses_both_directions=False),
        entailment.EntailmentPredictor(find_checkpoint(_ENTAILMENT_MODEL), _DTYPE, progress),
    ]
    name = _format_name("accurate", _ENCODER, _SMALL_CHAT_MODEL, _CHAT_MODEL, _ENTAILMENT_MODEL)
    return blend.Blend(name, parts, smoothers=[*fast.smoothers, rater])


PRESETS = {"fast": _build_fast_blend, "accurate": _build_accurate_blend}


def _format_name(preset: str, *model_names: str) -> str:
    *others, last = (name.partition("/")[2].partition("@")[0] for name in model_names)
    return f"the {preset} blend of {', '.join(others)} and {last}"
