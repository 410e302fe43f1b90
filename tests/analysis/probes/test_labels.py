import shutil

import pytest
import torch
from PIL import Image
from skimage.io import imread
from transformers import (
    BertTokenizer,
    BlipConfig,
    BlipForConditionalGeneration,
    BlipImageProcessorPil,
    pipeline,
)

from normstudy import NormstudyError, probe_labels
from normstudy.analysis.probes.labels import contains_target
from tests.support.small_models import CLASSIFIER, MASKED, find_sample_image

CAT = find_sample_image("chelsea.png")  # both are CC0
COFFEE = find_sample_image("coffee.png")


def test_ranks_match_classification_pipeline(tmp_path):
    shutil.copy(CAT, tmp_path / "my  cat.png")
    table = tmp_path / "images.csv"
    table.write_text(f"image,target\nmy  cat.png,\n{COFFEE},Espresso\n{CAT},umbrella|tabby cat")
    result = probe_labels(table, target="umbrella", model=CLASSIFIER)
    ranked = pipeline("image-classification", model=CLASSIFIER)(Image.open(CAT).copy(), top_k=1000)
    labels = [entry["label"] for entry in ranked]
    umbrella, tabby = labels.index("umbrella"), labels.index("tabby, tabby cat")
    assert list(result.table["rank"]) == [umbrella + 1, 1, tabby + 1]
    assert result.table["above"][2] == "; ".join(labels[:tabby])
    assert result.table["probability"][2] == pytest.approx(ranked[tabby]["score"], rel=1e-3)
    assert result.findings == [f"Median rank of the target: {tabby + 1} of 1,000."]


def test_exif_orientation_and_transparency_are_applied(tmp_path):
    cat = Image.open(CAT).convert("RGBA")
    cat.paste("white", (0, 0, 200, 300))
    cat.save(tmp_path / "a.png")
    cat.paste((0, 0, 0, 0), (0, 0, 200, 300))
    exif = Image.Exif()
    exif[0x0112] = 6
    cat.rotate(90, expand=True).save(tmp_path / "b.PNG", exif=exif)
    (tmp_path / "notes.txt").write_text("mine")
    result = probe_labels(tmp_path, target="tabby", model=CLASSIFIER)
    original, rotated = result.table["probability"]
    assert rotated == pytest.approx(original, rel=1e-3)
    assert "notes.txt" in result.notes[0]


@pytest.fixture
def captioner(tmp_path):
    """A tiny BLIP trained on two captions, since a published captioner is a 1 GB download."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "cat", "two", "cups"]
    tokenizer = BertTokenizer({word: index for index, word in enumerate(words)})
    processor = BlipImageProcessorPil(size={"height": 32, "width": 32})
    dimensions = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    dimensions |= {"num_hidden_layers": 1, "initializer_range": 0.1}
    text_config = {"vocab_size": len(words), "bos_token_id": 2, "sep_token_id": 3, **dimensions}
    torch.manual_seed(0)
    network = BlipForConditionalGeneration(
        BlipConfig(text_config=text_config, vision_config={"image_size": 32, **dimensions})
    )
    images = processor([imread(CAT), imread(COFFEE)], return_tensors="pt").pixel_values
    ids = tokenizer(["a cat", "two cups"], return_tensors="pt").input_ids
    optimizer = torch.optim.Adam(network.parameters(), 0.003)
    for _ in range(80):
        optimizer.zero_grad()
        network(images, ids, labels=ids).loss.backward()
        optimizer.step()
    for part in (tokenizer, processor, network):
        part.save_pretrained(tmp_path)
    return tmp_path


def test_caption_is_searched_for_target(captioner):
    result = probe_labels([CAT, COFFEE], target="cup", model=captioner)
    assert list(result.table["caption"]) == ["a cat", "two cups"]
    assert list(result.table["names_target"]) == [False, True]
    assert result.findings == ["Captions that name the target: 1 of 2 (50.0%)."]
    (captioner / "chat_template.jinja").write_text("{{ messages }}")
    with pytest.raises(NormstudyError, match="needs an image classifier or a captioning model"):
        probe_labels(CAT, target="cat", model=captioner)


@pytest.mark.parametrize(
    ("target", "expected"),
    [("cat", False), ("puppy", True), ("fox", True), ("cat, cattle", True), ("two cats", False)],
)
def test_contains_target_matches_whole_words_and_plurals(target, expected):
    assert contains_target("Two puppies and foxes among cattle", target) is expected


@pytest.mark.parametrize(
    ("target", "model", "message"),
    [
        ("cat", CLASSIFIER, 'no label "cat". Choose one or more of: tabby cat, tiger cat'),
        ("umbrela", CLASSIFIER, 'Did you mean "umbrella"'),
        ("", CLASSIFIER, "has no target label"),
        ("cat", MASKED, "needs an image classifier or a captioning model"),
    ],
)
def test_invalid_target_or_model_is_rejected(target, model, message):
    with pytest.raises(NormstudyError, match=message):
        probe_labels(CAT, target=target, model=model)


def test_unreadable_images_are_rejected(tmp_path):
    with pytest.raises(NormstudyError, match="no images"):
        probe_labels(tmp_path, target="tabby", model=CLASSIFIER)
    (tmp_path / "truncated.png").write_bytes(CAT.read_bytes()[:5000])
    Image.new("I;16", (9, 9), 3000).save(tmp_path / "16_bit.png")
    for name, message in {"truncated.png": "Cannot read", "16_bit.png": "over 8 bits"}.items():
        with pytest.raises(NormstudyError, match=message):
            probe_labels(tmp_path / name, target="tabby", model=CLASSIFIER)
