import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from normstudy.errors import NormstudyError
from normstudy.io.text_file import detect_encoding, open_text, read_text

WESTERN_TEXTS = [
    "item\nniño\ncat\ndog\n",
    "item\nant\nchèvre\nwhale\n",
    "Bär;Größe;müßig;„Öl“;Maße;Übergröße",
    "«\xa0été\xa0»;cœur;âgé;Noël;À\xa0côté;l\u2019âme",
    "¿niño?;pingüino;¡Sí!;coração;IRMÃO;maçã",
    "pää;blåbær;þjóð;5 €;m³",
    "Bär;Möwe;Käfer;Löwe;Hündin;naja…………",
]
CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0\ufeff")
ASCII_CHARACTERS = st.characters(codec="ascii", exclude_characters="\0")


@pytest.mark.parametrize("text", WESTERN_TEXTS)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_western_text_round_trips(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv") == text


@pytest.mark.parametrize(
    ("bom", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
@settings(max_examples=100, deadline=None)
@given(text=st.text(CHARACTERS, max_size=3) | st.text(CHARACTERS) | st.text(ASCII_CHARACTERS))
@example(text="")
@example(text="\x01")
@example(text="GIF89a")
@example(text="\x1b$B$3$s\x1b(B")
@example(text="+/v8 ~{<:Ky2;S{#,~}")
@example(text='<meta charset="shift_jis">~\\')
@example(text='<meta charset="windows-1252">é')
def test_unicode_text_always_round_trips(tmp_path_factory, bom, encoding, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_bytes((bom + text).encode(encoding))
    with open_text(path) as file:
        assert file.read() == text
    assert detect_encoding(path).uncertain_words == ()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_detection_covers_the_whole_file(tmp_path, encoding):
    text = "ant,1\n" * 100_000 + "Bär,2\n"
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("item\nkuş\n", "cp1254"),
        ("rater,item,rating\na,kuş,1\na,köpek,2\nb,ayı,3\n", "cp1254"),  # noqa: RUF001
        ("кошка,кит,слон", "cp1251"),
        ("ねこ,クジラ,象", "shift_jis"),
        ("犬,猫、象", "shift_jis"),
        ("蚂蚁,狗,鲸鱼", "gbk"),
        ("γάτα,φάλαινα", "cp1253"),
        ("pszczoła,wąż,słoń", "cp1250"),
        ("ant,dog", "utf-16-le"),
    ],
)
def test_other_encodings_are_detected(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.csv") == text


@pytest.mark.parametrize(
    "content",
    ["Bär,Möwe,Hündin".encode("mac_roman"), "Bär,Möwe,".encode() + "Käfer".encode("cp1252")],
    ids=["Mac Roman", "mixed"],
)
def test_misdecoded_words_are_reported_as_uncertain(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    words = read_text(tmp_path / "a.csv").split(",")
    assert list(detect_encoding(tmp_path / "a.csv").uncertain_words) == words


@pytest.mark.parametrize(
    "content",
    ["ant,dog".encode("utf-16")[:-1], b"\x89PNG\r\n\x1a\n" + bytes(20), b"ant\0dog"],
    ids=["truncated", "image", "null byte"],
)
def test_undecodable_file_is_rejected_with_a_hint(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(NormstudyError, match=r'not UTF-8 .* "CSV UTF-8"'):
        read_text(tmp_path / "a.csv")
