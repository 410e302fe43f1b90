"""Load a checkpoint of the kind that a probe needs."""

from os import PathLike, fspath

from normstudy.analysis.models.huggingface.checkpoint import Checkpoint, ModelKind
from normstudy.analysis.models.sources import find_source
from normstudy.analysis.progress import Progress
from normstudy.errors import NormstudyError

NameOrPath = str | PathLike[str]


def load_checkpoint(
    probe_name: str, model: NameOrPath, *kinds: ModelKind, progress: Progress
) -> Checkpoint:
    """Find the checkpoint with the name or path `model`.

    Raises
    ------
    NormstudyError
        If it is not one of `kinds`. The message names the probe `probe_name`.
    """
    progress("Loading the model", 0, 1)
    source = find_source(fspath(model), progress)
    if not isinstance(source, Checkpoint):
        raise NormstudyError(
            f"{source.name} has only static word vectors, but the {probe_name} probe needs "
            f"{' or '.join(kinds)}. Pass one with --model, or omit --model for the default."
        )
    source.require_kind(*kinds, purpose=f"the {probe_name} probe")
    return source
