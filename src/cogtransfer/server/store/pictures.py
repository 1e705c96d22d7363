"""Read and check a design's own pictures."""

import hashlib
import io
import warnings
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from cogtransfer.core.designs.design import Design
from cogtransfer.core.errors import InputError

FORMATS = ("PNG", "JPEG", "WEBP", "GIF")  # not SVG, which can hold scripts
MOST_BYTES, MOST_BYTES_IN_ALL = 5_000_000, 50_000_000
LONGEST_SIDE = 4096


class Picture(NamedTuple):
    address: str  # from its content alone, so it tells nothing that the picture does not show
    media_type: str
    content: bytes


def read_pictures(design: Design, folder: Path) -> tuple[Design, set[Picture]]:
    """The design with addresses in place of its files' names, and the pictures at them."""
    addresses, pictures = {}, set()
    for name, file in design.experiment.pictures.items():
        try:
            picture = _read(file, folder)
        except InputError as error:
            raise InputError(f"{folder / file}, in experiment.pictures.{name}: {error}") from None
        addresses[name] = picture.address
        pictures.add(picture)
        if sum(len(picture.content) for picture in pictures) > MOST_BYTES_IN_ALL:
            raise InputError(
                f"experiment.pictures has more than {MOST_BYTES_IN_ALL / 1e6:g} MB, and everyone "
                "must load them all. Make them smaller."
            )
    if not pictures:
        return design, pictures
    experiment = design.experiment.model_dump(exclude_unset=True) | {"pictures": addresses}
    return design.model_copy(update={"experiment": experiment}), pictures


def _read(file: str, folder: Path) -> Picture:
    path = folder / file
    if Path(file).is_absolute() or ".." in Path(file).parts:
        raise InputError("it must be in the design's folder, or in one inside it.")
    if not path.is_file():
        raise InputError("no such file. Name it from the design's folder.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"it has more than {MOST_BYTES / 1e6:g} MB. Make it smaller.")
    content = path.read_bytes()
    return Picture(hashlib.sha256(content).hexdigest(), _media_type(content), content)


def _media_type(content: bytes) -> str:
    too_large = InputError(f"it has a side of more than {LONGEST_SIDE:,} pixels. Make it smaller.")
    try:
        with warnings.catch_warnings(action="ignore"):  # of a size that is refused below
            image = Image.open(io.BytesIO(content), formats=FORMATS)
        if max(image.size) <= LONGEST_SIDE:
            image.load()  # which finds a file that is cut short
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise InputError("it is not a whole PNG, JPEG, WebP or GIF. Save it as one.") from None
    if max(image.size) > LONGEST_SIDE:
        raise too_large
    if image.format == "MPO":  # a camera's JPEG, with further views that browsers ignore
        return "image/jpeg"
    if getattr(image, "is_animated", False):
        raise InputError("it is animated, and only one frame would be shown. Save that one.")
    return Image.MIME[str(image.format)]
