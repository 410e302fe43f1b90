"""Read 500 words from a large text file of vectors, against loading it with gensim.

python -m benchmarks.vector_file [WORD_COUNT]

The default, a million words by 300, writes 2.6 GB to a temporary directory. Each reader runs in a
new process with the file in the page cache, and its time includes startup.
"""

import os
import subprocess
import sys
from statistics import median_high

import numpy as np

from benchmarks.measure import Usage, create_temporary_directory, time_call
from benchmarks.peer_environment import install_gensim

DIMENSION_COUNT, LOOKUP_COUNT, DISTINCT_COUNT = 300, 500, 1000

# Linux's ru_maxrss starts from the parent's size, so the reader reports its own peak.
PROGRAM = """
import sys
import numpy as np
path, output_path, *words = sys.argv[1:]
{loader}
np.save(output_path, [vectors[word] for word in words])
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""
LOADER = """
from normstudy.analysis.models.vectors import find_vectors
vectors = find_vectors(path).read(words)
"""
GENSIM_LOADER = """
from gensim.models import KeyedVectors
vectors = KeyedVectors.load_word2vec_format(path)
"""


def write_vectors(path, word_count):
    """Write five decimals, as GloVe does. Vectors repeat, which neither reader exploits."""
    rows = np.random.default_rng(0).normal(0, 0.4, (DISTINCT_COUNT, DIMENSION_COUNT))
    texts = [" ".join(f"{value:.5f}" for value in row) for row in rows]
    with path.open("w") as file:
        file.write(f"{word_count} {DIMENSION_COUNT}\n")
        file.writelines(f"word{n} {texts[n % DISTINCT_COUNT]}\n" for n in range(word_count))
        file.flush()
        os.fsync(file.fileno())


def run_reader(python, loader, *arguments):
    command = [python, "-c", PROGRAM.format(loader=loader), *arguments]
    seconds, output = time_call(subprocess.check_output, command)
    return Usage(seconds, megabytes=int(output) / 1024)


def main(word_count=1_000_000):
    indices = np.random.default_rng(1).choice(word_count, LOOKUP_COUNT, replace=False)
    words = [f"word{index}" for index in indices]
    with create_temporary_directory() as directory:
        path, actual, expected = (directory / name for name in ("vectors.txt", "a.npy", "b.npy"))
        write_vectors(path, word_count)
        print(f"{LOOKUP_COUNT} of {word_count:,} words, {path.stat().st_size / 1e9:.2f} GB")
        runs = [run_reader(sys.executable, LOADER, path, actual, *words) for _ in range(3)]
        usage = median_high(runs)
        print(f"normstudy  {usage.seconds:7.2f} s  {usage.megabytes:6,.0f} MB  (median of 3)")
        peer_usage = run_reader(install_gensim(), GENSIM_LOADER, path, expected, *words)
        print(f"gensim     {peer_usage.seconds:7.2f} s  {peer_usage.megabytes:6,.0f} MB")
        np.testing.assert_allclose(np.load(actual), np.load(expected), atol=1e-6)
    print(f"{peer_usage.seconds / usage.seconds:.0f} times faster, with the same vectors")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
