"""Resource limits of the loaders. Each is checked before the memory is allocated."""

from prlib.errors import LimitExceededError

MAX_UNPACKED_MEGABYTES = 1000
MAX_TABLE_MEGABYTES = 20
MAX_FILE_COUNT = 50_000
MAX_FACE_COUNT = 50_000
MAX_IMAGE_MEGAPIXELS = 80
MAX_FACE_SET_MEGAPIXELS = 500
MAX_CELL_COUNT = 2_000_000
MAX_POINT_COUNT = 200_000
MAX_FACE_SIDE_PIXELS = 640
"""An image of a face set is downscaled so that neither side exceeds this length."""

_BYTES_PER_MEGABYTE = 10**6
_PIXELS_PER_MEGAPIXEL = 10**6


class SizeBudget:
    """Running totals of the bytes and files that a source unpacks to, across all its archives.

    Args:
        max_megabytes: Limit on the total size. Defaults to `MAX_UNPACKED_MEGABYTES`.

    Attributes:
        max_megabytes: Limit on the total size.
        byte_count: Bytes consumed so far.
        file_count: Files consumed so far.
    """

    def __init__(self, max_megabytes: int | None = None) -> None:
        self.max_megabytes = max_megabytes or MAX_UNPACKED_MEGABYTES
        self.byte_count = 0
        self.file_count = 0

    def consume(self, byte_count: int = 0, file_count: int = 0) -> None:
        """Add to the totals.

        Args:
            byte_count: Unpacked size of the data that is about to be read.
            file_count: Number of files that are about to be read.

        Raises:
            LimitExceededError: If a total exceeds `MAX_FILE_COUNT` or `max_megabytes`.
        """
        self.file_count += file_count
        self.byte_count += byte_count
        if self.file_count > MAX_FILE_COUNT:
            raise LimitExceededError("files.limit.file_count", limit=MAX_FILE_COUNT)
        if self.byte_count > self.max_megabytes * _BYTES_PER_MEGABYTE:
            raise LimitExceededError("files.limit.unpacked_size", limit=self.max_megabytes)


def check_image_size(height: int, width: int) -> None:
    """Raise `LimitExceededError` if `height` × `width` exceeds `MAX_IMAGE_MEGAPIXELS`."""
    if height * width > MAX_IMAGE_MEGAPIXELS * _PIXELS_PER_MEGAPIXEL:
        raise LimitExceededError("files.limit.image_size", limit=MAX_IMAGE_MEGAPIXELS)


def check_face_set_size(*, image_count: int = 0, pixel_count: int) -> None:
    """Check the size of a decoded face set.

    Args:
        image_count: Number of images, if it is known.
        pixel_count: Number of pixels in all images together.

    Raises:
        LimitExceededError: If the set exceeds `MAX_FACE_COUNT` or `MAX_FACE_SET_MEGAPIXELS`.
    """
    max_pixel_count = MAX_FACE_SET_MEGAPIXELS * _PIXELS_PER_MEGAPIXEL
    if image_count > MAX_FACE_COUNT or pixel_count > max_pixel_count:
        raise LimitExceededError(
            "files.limit.face_set_size",
            max_images=MAX_FACE_COUNT,
            max_megapixels=MAX_FACE_SET_MEGAPIXELS,
        )


def check_cell_count(cell_count: int) -> None:
    """Raise `LimitExceededError` if `cell_count` exceeds `MAX_CELL_COUNT`."""
    if cell_count > MAX_CELL_COUNT:
        raise LimitExceededError("files.limit.cell_count", limit=MAX_CELL_COUNT)


def check_point_count(point_count: int) -> None:
    """Raise `LimitExceededError` if `point_count` exceeds `MAX_POINT_COUNT`."""
    if point_count > MAX_POINT_COUNT:
        raise LimitExceededError(
            "files.limit.point_count", limit=MAX_POINT_COUNT, count=point_count
        )
