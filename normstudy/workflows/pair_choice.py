"""Generate the main study's file from the ratings of a `choose_pairs` study."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import tomlkit

from normstudy.errors import NormstudyError, suggest_choice
from normstudy.io.text_file import read_text
from normstudy.io.writer import write_file
from normstudy.study.loader import read_toml
from normstudy.study.schema import Study


def choose_pairs(
    study_path: Path,
    norms: pd.DataFrame,
    output_path: Path,
    *,
    percentile: float,
    add: Iterable[str],
) -> pd.DataFrame:
    """Write a copy of the study with only the highest-rated category-feature pairs.

    Parameters
    ----------
    study_path
        A study file with `choose_pairs = true`.
    norms
        Its norms, in which each item is a candidate pair.
    output_path
        The new study file.
    percentile
        Pairs whose mean is above this percentile, from 0 to 100, are kept.
    add
        Further pairs to keep, as "category/feature".

    Returns
    -------
    pandas.DataFrame
        `pair, mean, chosen` for every candidate, by descending mean.

    Raises
    ------
    NormstudyError
        If the raters do not agree, `output_path` exists, or no pair would be kept.
    """
    study = read_toml(study_path, Study)
    if not study.choose_pairs:
        raise NormstudyError(f"{study_path} does not have choose_pairs = true.")
    if norms["dropped"].any():
        raise NormstudyError("The raters do not agree on the pairs yet. Collect more ratings.")
    if study.files and output_path.resolve().parent != study_path.resolve().parent:
        raise NormstudyError(f"--out {output_path} must be beside {study_path} and its files.")
    if output_path.exists():
        raise NormstudyError(f"--out {output_path} already exists. Specify a new file.")
    means = norms.set_index("item")["mean"].sort_values(ascending=False)
    for name in set(add) - set(means.index):
        hint = suggest_choice(name, means.index)
        raise NormstudyError(f'--add: there is no pair "{name}". {hint}')
    chosen = (means > means.quantile(percentile / 100)) | means.index.isin(list(add))
    if not chosen.any():
        raise NormstudyError(
            f"No pair exceeds --percentile {percentile:g}. Lower it, or use --add."
        )

    document = tomlkit.parse(read_text(study_path))
    del document["choose_pairs"]
    sections = document["categories"]
    for name, category in study.categories.items():
        features = [feature for feature in category.features if chosen.get(f"{name}/{feature}")]
        if not features:
            del sections[name]
            continue
        sections[name]["features"] = features
        for feature in category.controls.keys() - set(features):
            del sections[name]["controls"][feature]
    write_file(output_path, tomlkit.dumps(document).encode())
    return pd.DataFrame({"mean": means, "chosen": chosen}).rename_axis("pair").reset_index()
