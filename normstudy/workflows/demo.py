"""Simulate and analyze a bundled study."""

from pathlib import Path

import pandas as pd

from normstudy.analysis.export.results import write_analysis
from normstudy.analysis.pipeline import Analysis, analyze
from normstudy.defaults import BUNDLED
from normstudy.errors import NormstudyError
from normstudy.io.writer import write_file
from normstudy.study.schema import load_study
from normstudy.workflows.collection.tables import collected_ratings
from normstudy.workflows.planning.simulation import simulate

STUDY_FILE_NAME = "demo_study.toml"


def run_demo(output_directory: Path, *, seed: int) -> Analysis:
    """Write the demo's study file, database and analysis.

    Parameters
    ----------
    output_directory
        It is created if necessary.
    seed
        The seed of the simulation and the analysis.

    Returns
    -------
    Analysis

    Raises
    ------
    NormstudyError
        If `output_directory` contains an edited study file or other results.
    """
    study_path, content = (
        output_directory / STUDY_FILE_NAME,
        (BUNDLED / STUDY_FILE_NAME).read_bytes(),
    )
    if study_path.exists() and study_path.read_bytes() != content:
        raise NormstudyError(f"{study_path} has been edited. To keep it, choose another --out.")
    if not study_path.exists() and study_path.with_name("norms.csv").exists():
        raise NormstudyError(f"--out {output_directory} contains other results. Choose another.")
    write_file(study_path, content)
    values = pd.read_csv(BUNDLED / "demo_truth.csv", index_col="item") / 100
    truth = {pair: dict(values[pair.feature]) for pair in load_study(study_path).pairs}
    simulate(study_path, truth=truth, seed=seed)
    ratings = collected_ratings(study_path, simulated=True)
    model = BUNDLED / "demo_vectors.txt"
    analysis = analyze(ratings, study=study_path, model=model, seed=seed, simulated=True)
    write_analysis(analysis, output_directory)
    return analysis
