"""The similarity probe on a 100,000-word file, loading included, against gensim."""

import os
import subprocess

import numpy as np

from benchmarks.measure import create_temporary_directory, run_command, time_call
from benchmarks.peer_environment import install_gensim
from normstudy import probe_similarity

WORD_COUNT, DIMENSION_COUNT, WORD_PAIR_COUNT = 100_000, 300, 3000
GENSIM_PROGRAM = """
import sys, time
from gensim.models import KeyedVectors
start = time.perf_counter()
spearman = KeyedVectors.load_word2vec_format(sys.argv[1]).evaluate_word_pairs(sys.argv[2])[1]
print(time.perf_counter() - start, spearman.statistic)
"""


def write_inputs(vectors_path, pairs_path):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(WORD_COUNT, DIMENSION_COUNT))
    row_format = " %.5f" * DIMENSION_COUNT
    with vectors_path.open("w") as file:
        file.write(f"{WORD_COUNT} {DIMENSION_COUNT}\n")
        file.writelines(f"w{index}{row_format % tuple(row)}\n" for index, row in enumerate(vectors))
    with pairs_path.open("w") as file:
        for a, b in rng.integers(WORD_COUNT, size=(WORD_PAIR_COUNT, 2)):
            file.write(f"w{a}\tw{b}\t{vectors[a] @ vectors[b] + rng.normal(0, 20):.1f}\n")


def main():
    with create_temporary_directory() as directory:
        vectors_path, pairs_path = directory / "vectors.txt", directory / "pairs.txt"
        write_inputs(vectors_path, pairs_path)
        # Each run gets an empty cache, so that it has to parse the file.
        os.environ["NORMSTUDY_CACHE"] = f"{directory}/function"
        seconds, result = time_call(probe_similarity, pairs_path, model=vectors_path)
        os.environ["NORMSTUDY_CACHE"] = f"{directory}/command"
        usage = run_command("probe", "similarity", pairs_path, "--model", vectors_path)
        command = [install_gensim(), "-c", GENSIM_PROGRAM, vectors_path, pairs_path]
        peer_seconds, expected = map(float, subprocess.check_output(command).split())
    np.testing.assert_allclose(result.table["spearman"], expected, atol=1e-5)
    speedup = peer_seconds / seconds
    print(f"{WORD_COUNT:,} words by {DIMENSION_COUNT}, {WORD_PAIR_COUNT:,} word pairs, equal rho")
    print(f"normstudy {seconds:.2f} s, gensim {peer_seconds:.1f} s: {speedup:.1f} times as fast")
    print(f"The whole command, with Python's startup and imports: {usage.seconds:.2f} s")


if __name__ == "__main__":
    main()
