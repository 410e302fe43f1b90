"""Find and load the user's images and their target labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
lazy from PIL import Image, ImageOps

from normstudy.analysis.probes.inputs.items import Columns, Items, read_items
from normstudy.analysis.readers.import_log import ImportLog
from normstudy.errors import NormstudyError
from normstudy.io.table import TABLE_SUFFIXES

IMAGE_SUFFIXES = (".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
_TABLE_SUFFIXES = (".txt", *TABLE_SUFFIXES)


class ImageItem(NamedTuple):
    """An image file and the labels whose probability is probed."""

    name: str
    path: Path
    target: str


def find_images(sources: Sequence[Items], target: str, import_log: ImportLog) -> list[ImageItem]:
    """List the images to probe.

    Parameters
    ----------
    sources
        Image files, directories of them, and tables with the columns image and target.
    target
        The default target label.
    import_log
        Receives the names of skipped files.

    Raises
    ------
    NormstudyError
        If there are no images, or one does not exist or has no target label.
    """
    images = []
    for source in sources:
        if isinstance(source, pd.DataFrame) or Path(source).suffix.lower() in _TABLE_SUFFIXES:
            images += _read_image_table(source, target, import_log)
        else:
            paths = _list_image_files(Path(source), import_log)
            images += [ImageItem(str(path), path, target) for path in paths]
    if not images:
        raise NormstudyError(f"The sources have no images ({', '.join(IMAGE_SUFFIXES)}).")
    for image in images:
        if not image.path.is_file():
            raise NormstudyError(f"There is no image at {image.path}. Check the path.")
        if not image.target.strip(" ,;|"):
            raise NormstudyError(
                f"{image.name} has no target label. Give one with --target, or list the images "
                "in a table with the columns image and target."
            )
    return images


def _read_image_table(table: Items, target: str, import_log: ImportLog) -> list[ImageItem]:
    root = Path() if isinstance(table, pd.DataFrame) else Path(table).parent
    rows = read_items(table, Columns(["image"], ["target"], paths=["image"]), import_log)
    return [ImageItem(row["image"], root / row["image"], row["target"] or target) for row in rows]


def _list_image_files(path: Path, import_log: ImportLog) -> list[Path]:
    if not path.is_dir():
        return [path]
    entries = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith(".")]
    skipped = [entry for entry in entries if entry.suffix.lower() not in IMAGE_SUFFIXES]
    import_log.add_names("Files skipped as not images", [entry.name for entry in skipped])
    return [entry for entry in entries if entry not in skipped]


def load_pixels(processor: Any, network: Any, images: Sequence[ImageItem]) -> Any:
    """Preprocess `images` with `processor`, into tensors on the device of `network`."""
    decoded = [_load_image(image.path) for image in images]
    return processor(images=decoded, return_tensors="pt").to(network.device)


def _load_image(path: Path) -> Any:
    """Apply the EXIF orientation, and composite transparency onto white."""
    try:
        with Image.open(path) as image:
            if image.mode.startswith(("I", "F")):  # converting would clip it to white
                raise NormstudyError(f"{path} has over 8 bits per channel. Save it as 8-bit.")
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        message = f"Cannot read {path} as an image ({error}). Save it again as PNG or JPEG."
        raise NormstudyError(message) from None
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
