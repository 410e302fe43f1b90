import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from scipy import stats

from normstudy import NormstudyError, probe_similarity
from tests.support.public_data import DATA, needs_public_data
from tests.support.small_models import CLASSIFIER, MASKED, SENTENCE_ENCODER
from tests.support.vector_tables import generate_vector_table, save_table

# The cosines with "null" fall in this order, and the ratings swap the last two: rho is .9.
VECTORS = "null 1 0\nb 9 1\nc 2 1\nd 1 1\ne 1 2\nf 0 1\n"
PAIRS = "null b 9.5\nnull c 8\nnull d 6.25\nnull e 1\nnull f 2\nnull blorft 3\n"
CSV = PAIRS.replace(" ", ",")


@pytest.fixture
def score_pairs(tmp_path):
    def run_probe(text, **options):
        (tmp_path / "vectors.txt").write_text(VECTORS)
        path = tmp_path / ("pairs.xlsx" if text is None else "pairs.txt")
        if text is not None:
            path.write_bytes(text.encode())
        return probe_similarity(path, model=tmp_path / "vectors.txt", **options)

    return run_probe


def get_scores(result):
    return result.table[["dataset", "pairs", "covered", "spearman"]].iloc[0].tolist()


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        "\ufeff" + PAIRS.upper().replace(" ", "\t").replace("\n", "\r\n\r\n"),
        "Pairs rated in May, by us\n" + PAIRS.replace(" ", "   ").replace(".", ","),
        "# A comment, with, commas\n" + CSV,
        "My pairs;;\nFirst;Second;How alike\n" + PAIRS.replace(" ", ";").replace(".", ","),
        "word1,word2,SimLex999,POS,SD\n" + CSV.replace("\n", ",N,1\n"),
        "0,1,2\n" + CSV + "b,c,NA\n",
    ],
    ids=range(7),
)
def test_formatting_variants_are_read(score_pairs, text):
    result = score_pairs(text)
    assert get_scores(result) == ["pairs", 6, 5, pytest.approx(0.9)]
    assert any("blorft" in note.lower() for note in result.notes)


def test_headerless_workbook_is_read(score_pairs, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "pairs.xlsx", {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for number, line in enumerate(PAIRS.splitlines()):
            sheet.write_row(number, 0, line.split())
    assert get_scores(score_pairs(None)) == ["pairs", 6, 5, pytest.approx(0.9)]


def test_duplicate_of_the_first_row_is_not_dropped_as_a_header(score_pairs):
    assert get_scores(score_pairs(PAIRS * 2)) == ["pairs", 12, 10, pytest.approx(0.9)]


def test_ambiguous_columns_require_the_columns_option(score_pairs):
    text = "".join(f"{number},{line},N\n" for number, line in enumerate(CSV.split()))
    with pytest.raises(NormstudyError, match="--columns"):
        score_pairs(text)
    assert get_scores(score_pairs(text, columns="2,3,4")) == ["pairs", 6, 5, pytest.approx(0.9)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "two words and a rating"),
        ("a,b\nc,d\n", "two words and a rating"),
        (CSV + "b,c,high\n", 'row 7: the rating "high" is not a number'),
        (CSV + "b,,3\n", "row 7: a word is missing"),
        (PAIRS + "ice cream b 3\n", "row 7"),
    ],
)
def test_invalid_file_is_rejected(score_pairs, text, message):
    with pytest.raises(NormstudyError, match=message):
        score_pairs(text)


def test_averaged_phrase_is_reported(score_pairs):
    assert "words' vectors (1): b-c." in score_pairs(PAIRS + "null b-c 9\n").notes[0]


def test_too_few_covered_pairs_give_no_correlation(score_pairs):
    result = score_pairs("b c 1\nb d 2\nb e 3\nb x 4\n")
    assert result.table.filter(like="spearman").isna().all(axis=None)
    assert "no correlation" in result.notes[0]


@needs_public_data
def test_public_data_sets_match_gensim(tmp_path):
    paths = sorted((DATA / "similarity").iterdir())
    sets = [pd.read_csv(path, sep=r"\s+", header=None, keep_default_na=False) for path in paths]
    words = sorted({word.lower() for pairs in sets for word in (*pairs[0], *pairs[1])})
    del words[::10]
    save_table(tmp_path / "vectors.txt", "word2vec", generate_vector_table(words, 20))
    table = probe_similarity(paths, model=tmp_path / "vectors.txt").table
    assert list(table["pairs"]) == [3000, 65, 999, 353]
    # What gensim 4.4.0's evaluate_word_pairs gives for these vectors.
    rhos = [0.00267, 0.149941, 0.036861, -0.103774]
    assert list(table["spearman"]) == pytest.approx(rhos, abs=1e-5)
    assert list(table["covered"]) == [2375, 52, 813, 300]


def test_interval_approximates_the_bootstrap_interval(tmp_path):
    rng = np.random.default_rng(0)
    cosines = rng.uniform(0, 1, 400)
    ratings = cosines + rng.normal(0, 0.3, 400)
    lines = [f"w{n} {cosine} {(1 - cosine**2) ** 0.5}\n" for n, cosine in enumerate(cosines)]
    (tmp_path / "vectors.txt").write_text("".join(["x 1.0 0.0\n", *lines]))
    pairs = pd.DataFrame({"a": "x", "b": [f"w{n}" for n in range(400)], "rating": ratings})
    table = probe_similarity(pairs, model=tmp_path / "vectors.txt").table
    samples = rng.integers(400, size=(1000, 400))
    rhos = [stats.spearmanr(cosines[rows], ratings[rows]).statistic for rows in samples]
    interval = table["spearman_low"][0], table["spearman_high"][0]
    assert interval == pytest.approx(np.percentile(rhos, [2.5, 97.5]), abs=0.015)


@needs_public_data
@pytest.mark.parametrize("model", [SENTENCE_ENCODER, MASKED])
def test_text_models_correlate_with_human_ratings(model):
    table = probe_similarity(DATA / "similarity" / "EN-RG-65.txt", model=model).table
    assert table["covered"][0] == 65
    assert table["spearman"][0] > 0.5


def test_image_model_is_rejected():
    with pytest.raises(NormstudyError, match="is an image classifier"):
        probe_similarity(pd.DataFrame([["a", "b", 1]], columns=["x", "y", "z"]), model=CLASSIFIER)
