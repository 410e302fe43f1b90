"""Models that predict ratings."""

# Lazy, so that a web worker can import `hosted.prompts` without pandas.
lazy from normstudy.analysis.models.hosted.model import HostedModel
lazy from normstudy.analysis.models.loader import ModelSource, load_model, load_models
lazy from normstudy.analysis.models.queries import predict_pairs

__all__ = ["HostedModel", "ModelSource", "load_model", "load_models", "predict_pairs"]
