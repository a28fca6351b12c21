"""An upload that is being read and previewed, and has not replaced the selected face set."""

from functools import partial, wraps
from itertools import count
from typing import Any

import numpy as np
from msgspec.structs import replace

from pages._ui.server.transfers import UploadedFile
from prlib.datasets import FaceSet
from prlib.datasets.faces.file_classification import FaceFiles, read_face_files
from prlib.datasets.faces.image_batch import ImageBatch
from prlib.datasets.faces.load_options import CropFunction, FaceLoadOptions, ImageShape
from prlib.datasets.faces.loader import build_face_set, build_image_batch
from prlib.datasets.io.file_sources import index_files_by_name
from prlib.errors import MissingLabelsError
from prlib.jobs import Job
from prlib.locales import Message

# The number of files in an archive is not known in advance. The bar is half full at this count.
_HALF_PROGRESS_FILE_COUNT = 1000


class PendingUpload:
    """Uploaded files, their load options, and the job that loads them with those options.

    Args:
        uploaded_files: One selection of the user's. Reading starts immediately.

    Attributes:
        name: Display name of the selection.
        options: The load options that the user has set.
        files: The decoded files, once they have been read.
        job: Returns the face set, or the batch if it has no labels. Its error may be an
            `AmbiguousInputError`.
        candidate_shapes: The possible image shapes, if the file stores flattened images.
        path_fields: The fields of a sample image path, any of which may be the label.
        tile_size: The height and width that the user has entered so far.
    """

    def __init__(self, uploaded_files: list[UploadedFile]) -> None:
        name, *other_names = dict.fromkeys(file.name.partition("/")[0] for file in uploaded_files)
        self.name = name
        if other_names:
            key = "upload.dataset.multiple_sources"
            self.name = Message(key, name=name, other_count=len(other_names))
        self.options = FaceLoadOptions()
        self.files: FaceFiles | None = None
        self.candidate_shapes: list[ImageShape] = []
        self.path_fields: list[str] = []
        self.tile_size: dict[str, int | None] = {"height": None, "width": None}
        self._unread_files = uploaded_files
        self._crops: dict[int, np.ndarray | None] = {}
        self.job: Job[FaceSet | ImageBatch] = Job(partial(self._load_faces, self.options))

    @property
    def faces(self) -> FaceSet | None:
        """The set that `options` give, or None while it is loading or if they give none."""
        return self.job.result if isinstance(self.job.result, FaceSet) else None

    def edit_options(self, **changes: Any) -> None:
        """Change fields of `options`, and load the files again."""
        self._restart_job(replace(self.options, **changes))

    def edit_tile_size(self, side_name: str, length: int | None) -> None:
        """Set ``"height"`` or ``"width"``. Together they become the option `shape`."""
        self.tile_size[side_name] = length
        shape = tuple(self.tile_size.values())
        self.edit_options(shape=shape if all(shape) else None)

    def reset_options(self) -> None:
        """Load the files again without any option."""
        self.tile_size = dict.fromkeys(self.tile_size)
        self._restart_job(FaceLoadOptions())

    def get_byte_count(self) -> int:
        """Estimate the memory of the files and the loaded images."""
        arrays = [self.job.result.images] if self.job.result else []
        if self.files:
            arrays += [file.image.pixels for file in self.files.image_files if file.image]
            arrays += self.files.variables.values()
        unread_byte_count = sum(len(file.data) for file in self._unread_files)
        return unread_byte_count + sum(array.nbytes for array in arrays)

    def _restart_job(self, options: FaceLoadOptions) -> None:
        self.job.cancel()
        self.options = options
        self.job = Job(partial(self._load_faces, options))

    def _load_faces(self, options: FaceLoadOptions, job: Job[Any]) -> FaceSet | ImageBatch:
        def report_file_count(file_count: int) -> None:
            fraction = file_count / (file_count + _HALF_PROGRESS_FILE_COUNT)
            job.report_progress(fraction, Message("upload.dialog.reading", count=file_count))

        if self.files is None:
            source = index_files_by_name((file.name, file.data) for file in self._unread_files)
            self.files = read_face_files(source, report_file_count)
            self._unread_files = []
        crop = (
            self._create_crop_function(job, len(self.files.image_files)) if options.crop else None
        )
        batch = build_image_batch(self.files, options, crop)
        self.candidate_shapes = batch.candidate_shapes
        self.path_fields = batch.path_fields
        try:
            return build_face_set(batch, self.files, options, crop)
        except MissingLabelsError:
            return batch

    def _create_crop_function(self, job: Job[Any], image_count: int) -> CropFunction:
        """Wrap `crop_face` with progress reports, and a cache that outlasts other edits."""
        from prlib.vision.cropping import crop_face  # Loads OpenCV.

        indices = count()

        @wraps(crop_face)  # The report's code snippet imports the function by its module and name.
        def crop_with_cache(image: np.ndarray) -> np.ndarray | None:
            job.report_progress(next(indices) / image_count, Message("upload.dialog.cropping"))
            key = hash(image.tobytes())
            if key not in self._crops:
                self._crops[key] = crop_face(image)
            return self._crops[key]

        return crop_with_cache
