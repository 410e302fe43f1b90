"""Collect semantic norms, clean them, and score word embeddings against them."""

from normstudy.version import __version__ as __version__

# Lazy, so that `normstudy --help` does not import pandas.
lazy from normstudy.analysis.cleaning import clean as clean
lazy from normstudy.analysis.export.results import write_analysis as write_analysis
lazy from normstudy.analysis.models.hosted.model import HostedModel as HostedModel
lazy from normstudy.analysis.pipeline import analyze as analyze
lazy from normstudy.analysis.prediction.projection import Projected as Projected
lazy from normstudy.analysis.prediction.projection import project as project
lazy from normstudy.analysis.probes.beliefs import probe_beliefs as probe_beliefs
lazy from normstudy.analysis.probes.combination import probe_combination as probe_combination
lazy from normstudy.analysis.probes.labels import probe_labels as probe_labels
lazy from normstudy.analysis.probes.neighbours import probe_neighbours as probe_neighbours
lazy from normstudy.analysis.probes.result import ProbeResult as ProbeResult
lazy from normstudy.analysis.probes.senses import probe_senses as probe_senses
lazy from normstudy.analysis.probes.similarity import probe_similarity as probe_similarity
lazy from normstudy.analysis.readers import inspect_ratings as inspect_ratings
lazy from normstudy.analysis.readers import read_ratings as read_ratings
lazy from normstudy.analysis.report.figures.catalogue import draw_figures as draw_figures
lazy from normstudy.analysis.result import Analysis as Analysis
lazy from normstudy.analysis.stopping.replay import replay as replay
lazy from normstudy.errors import NormstudyError as NormstudyError
lazy from normstudy.study.schema import Study as Study
lazy from normstudy.study.schema import load_study as load_study
lazy from normstudy.workflows.collection.tables import collected_ratings as collected_ratings
lazy from normstudy.workflows.export import export as export
lazy from normstudy.workflows.planning.simulation import simulate as simulate
