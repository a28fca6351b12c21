"""Image utilities: resizing, colour conversion, bit depth, encoding and grids.

Shapes are (height, width). OpenCV is imported only inside the functions that call it, so that
`prlib.datasets` and the linear lab start without it.
"""

from prlib.imaging.bit_depth import (
    clip_to_uint8,
    infer_intensity_range,
    normalise_signed_images,
    rescale_to_uint8,
)
from prlib.imaging.colour import (
    convert_hex_to_bgr,
    convert_to_grey,
    copy_as_bgr,
    ensure_grey,
    validate_image,
)
from prlib.imaging.encoding import encode_jpeg, encode_png
from prlib.imaging.grid import make_image_grid, make_thumbnail_row
from prlib.imaging.resize import (
    Interpolation,
    compute_scaled_shape,
    downscale_image,
    resize_image,
    resize_to_max_side,
)

__all__ = [
    "Interpolation",
    "clip_to_uint8",
    "compute_scaled_shape",
    "convert_hex_to_bgr",
    "convert_to_grey",
    "copy_as_bgr",
    "downscale_image",
    "encode_jpeg",
    "encode_png",
    "ensure_grey",
    "infer_intensity_range",
    "make_image_grid",
    "make_thumbnail_row",
    "normalise_signed_images",
    "rescale_to_uint8",
    "resize_image",
    "resize_to_max_side",
    "validate_image",
]
