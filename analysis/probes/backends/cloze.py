"""Score answers to cloze sentences with a masked or a causal language model."""

from collections.abc import Sequence

from normstudy.analysis.arrays import FloatArray
from normstudy.analysis.models.huggingface import token_scores
from normstudy.analysis.models.huggingface.checkpoint import Checkpoint, ModelKind
from normstudy.analysis.models.huggingface.hidden_states import Span, find_span_tokens
from normstudy.analysis.progress import Progress
from normstudy.errors import NormstudyError


def score_answers(
    checkpoint: Checkpoint, texts: Sequence[str], spans: Sequence[Span], progress: Progress
) -> tuple[FloatArray, list[int]]:
    """Score the answer in each completed sentence.

    Parameters
    ----------
    checkpoint
        A masked or a causal language model.
    texts, spans
        The sentences, and the span of the answer in each.
    progress
        Progress callback.

    Returns
    -------
    log_probabilities
        Of each answer. For a causal model, this includes the rest of the sentence.
    token_counts
        Of each answer.

    Raises
    ------
    NormstudyError
        If an answer has an unknown token or, for a masked model, is only part of a token.
    """
    tokenizer, is_causal = checkpoint.tokenizer, checkpoint.kind is ModelKind.CAUSAL
    encoded, token_indices = find_span_tokens(tokenizer, texts, spans)
    for row, (text, (start, end)) in enumerate(zip(texts, spans, strict=True)):
        offsets = [encoded["offset_mapping"][row][index] for index in token_indices[row]]
        if not offsets:
            raise NormstudyError(
                f'{checkpoint.name} cannot tokenize the answer "{text[start:end]}". Use another '
                "answer, or a model for its language."
            )
        masked_text = text[offsets[0][0] : offsets[-1][1]].strip()
        if not is_causal and len(masked_text) > end - start:
            raise NormstudyError(
                f'In "{text}", "{masked_text}" is one token, so the model cannot score '
                f'"{text[start:end]}" alone. Make the placeholder stand for whole words.'
            )
    class_name = "AutoModelForCausalLM" if is_causal else "AutoModelForMaskedLM"
    network = checkpoint.load_network(class_name)
    if is_causal:
        # Without the rest of the sentence, "fish" would include the probability of "fish eater".
        parts = [(text[:i], text[i:]) for text, (i, _) in zip(texts, spans, strict=True)]
        scores = token_scores.score_continuations(tokenizer, network, parts, progress)
    else:
        sequences = zip(encoded["input_ids"], token_indices, strict=True)
        groups = [_build_queries(*sequence, tokenizer.mask_token_id) for sequence in sequences]
        scores = token_scores.sum_log_probabilities(tokenizer, network, groups, progress)
    return scores, list(map(len, token_indices))


def _build_queries(ids: list[int], indices: list[int], mask: int) -> list[token_scores.TokenQuery]:
    """Apply the chain rule. Later tokens stay masked, because they would leak the earlier ones."""
    queries = []
    for step, index in enumerate(indices):
        masked_ids = tuple(mask if i in indices[step:] else token for i, token in enumerate(ids))
        queries.append(token_scores.TokenQuery(masked_ids, index, ids[index]))
    return queries
