"""Enumerate the parts of the image paths that could name the person."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile

from prlib.datasets.faces.image_paths import Directories, ImagePath, split_fields
from prlib.datasets.faces.readings import Labels, Reading
from prlib.datasets.faces.vocabulary import COMPACT_DATE, CONDITION, GROUP, SUBJECT_ID
from prlib.errors import InputError

# Values of `person_field` for the file names that a fixed number of fields does not describe.
_STEM_PATTERNS = {
    "subject": SUBJECT_ID,  # s1_1, subject01.happy, 3_person12
    "text": re.compile(r"^\D*[^\W\d_]"),  # George_W_Bush_0001, 张三1
    "number": re.compile(r"^\D*\d+"),  # m-001-01, 001A02
    "prefix": re.compile(r"^.*[^\W_](?=[\W_]+[^\W\d_]+[\W\d_]*$)"),  # Ann_Lee_happy_1
}
_FIELD_RANGE = re.compile(r"(\d{1,3})(?:-(\d{1,3}))?")
_OPEN_RANGE = re.compile(r"(\d{1,3})-")
_MAX_FIELD_COUNT = 12
_MIN_VOCABULARY_FRACTION = 2 / 3
_MAX_VOCABULARY_SAMPLE_COUNT = 200


@dataclass(frozen=True, eq=False)
class PathReading(Reading):
    """A reading whose labels are a part of the paths.

    Attributes:
        start: 0-based index of its first field.
        is_directory: Whether that part is one directory level.
        is_composite: Whether it is a range of fields.
    """

    start: int
    is_directory: bool = False
    is_composite: bool = False

    @cached_property
    def is_subject_id(self) -> bool:
        """Whether the labels are like "s1" or "subject01"."""
        return self._matches_pattern(SUBJECT_ID)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every label is a number."""
        return all(map(str.isdecimal, self.people))

    @cached_property
    def is_group(self) -> bool:
        """Whether every label denotes several people, as "male" does."""
        return all(map(GROUP.fullmatch, self.people))

    @cached_property
    def is_condition(self) -> bool:
        """Whether the labels are capture conditions, or differ by one, as "anna_happy" does."""
        # A student number can resemble a date, but it usually comes first.
        if self._matches_pattern(CONDITION) or (
            self.start > 0 and self._matches_pattern(COMPACT_DATE)
        ):
            return True
        field_lists = [split_fields(label) for label in self._sample]
        constant_fields = set(field_lists[0]).intersection(*field_lists)
        match_count = sum(
            any(
                CONDITION.fullmatch(field) or (index > 0 and COMPACT_DATE.fullmatch(field))
                for index, field in enumerate(fields)
                if field not in constant_fields
            )
            for fields in field_lists
        )
        return match_count >= _MIN_VOCABULARY_FRACTION * len(field_lists)

    @property
    def _sample(self) -> list[str]:
        return self.people[:: 1 + len(self.people) // _MAX_VOCABULARY_SAMPLE_COUNT]

    def _matches_pattern(self, pattern: re.Pattern[str]) -> bool:
        match_count = sum(bool(pattern.fullmatch(label)) for label in self._sample)
        return match_count >= _MIN_VOCABULARY_FRACTION * len(self._sample)


def _is_name_part(field: str | None) -> bool:
    return field is not None and field.isalpha() and not CONDITION.fullmatch(field)


class PathTable:
    """The fields of all paths, aligned in columns: the directory levels, then the stems' parts.

    Args:
        paths: The parsed path of each image.

    Attributes:
        depth: The number of directory levels.
        columns: For each field, its value in each path.
    """

    def __init__(self, paths: list[ImagePath]) -> None:
        self._paths = paths
        self._is_name_part = cache(_is_name_part)
        self._stem_fields = [split_fields(path.stem) for path in paths]
        depths = Counter(len(path.directories) for path in paths if path.directories)
        depth = depths.most_common(1)[0][0] if depths else 0
        self.columns = [self._get_directory_labels(depth, level) for level in range(depth)]
        is_flat = depth and depths.total() < self.columns[0].count(None)
        if is_flat and not any(path.subset for path in paths):
            self.columns = []
        self.depth = len(self.columns)
        for index in range(min(max(map(len, self._stem_fields)), _MAX_FIELD_COUNT)):
            self.columns.append(
                [fields[index] if index < len(fields) else None for fields in self._stem_fields]
            )

    def get_reading(self, person_field: int | str) -> PathReading:
        """Return the reading that a value of the option `person_field` selects.

        Raises:
            InputError: If `person_field` is no field, range of fields or pattern of these paths.
        """
        options = {"person_field": person_field}
        if person_field in _STEM_PATTERNS:
            labels = self._match_stems(_STEM_PATTERNS[str(person_field)])
            if any(labels):
                return PathReading(options, labels, self.depth)
        elif match := _OPEN_RANGE.fullmatch(str(person_field)):
            start = max(int(match[1]) - 1, 0)
            rows = zip(*self.columns[start:], strict=True)
            labels = ["_".join(takewhile(self._is_name_part, row)) or None for row in rows]
            if any(labels):
                return PathReading(options, labels, start, is_composite=True)
        elif match := _FIELD_RANGE.fullmatch(str(person_field)):
            start, end = int(match[1]) - 1, int(match[2] or match[1])
            if 0 <= start == end - 1 < len(self.columns):
                return PathReading(options, self.columns[start], start, start < self.depth)
            if 0 <= start < end <= len(self.columns):
                rows = zip(*self.columns[start:end], strict=True)
                labels = ["_".join(filter(None, row)) or None for row in rows]
                return PathReading(options, labels, start, is_composite=True)
        raise InputError(
            "files.error.person_field", maximum=len(self.columns), value=repr(person_field)
        )

    def iter_readings(self) -> Iterator[PathReading]:
        """Yield every reading: directory levels, stem patterns, stem fields, and then ranges."""
        fields = [self.get_reading(index + 1) for index in range(len(self.columns))]
        for field in fields[self.depth + 1 :]:
            # After names with different numbers of parts, a field mixes names and serial numbers.
            if not field.is_numeric and any(map(str.isdecimal, field.people)):
                del fields[field.start :]
        numbers = range(1, len(fields) + 1)
        yield from fields[: self.depth]
        for name, pattern in _STEM_PATTERNS.items():
            if name != "prefix":
                labels = self._match_stems(pattern)
                # A field number is the simpler option, if it gives the same labels.
                equal_fields = (field for field in fields if field.labels == labels)
                yield next(equal_fields, PathReading({"person_field": name}, labels, self.depth))
        yield from fields[self.depth :]
        prefixes = self._match_stems(_STEM_PATTERNS["prefix"])
        yield PathReading({"person_field": "prefix"}, prefixes, self.depth, is_composite=True)
        for start, field in enumerate(fields, 1):
            # A name of varying length after another field, as in "happy_George_W_Bush_1".
            if start > self.depth + 1 and all(map(self._is_name_part, field.labels)):
                yield self.get_reading(f"{start}-")
            if start in (1, self.depth + 1) or (len(field.people) > 1 and field.is_group):
                for end in numbers[start:]:
                    reading = self.get_reading(f"{start}-{end}")
                    if len(reading.people) == len(self._paths):
                        break
                    yield reading

    def _match_stems(self, pattern: re.Pattern[str]) -> Labels:
        """Extract `pattern`. Stems without it, as "me_1" among "s1_1", use their first field."""
        matches = [pattern.search(path.stem) for path in self._paths]
        if 2 * matches.count(None) > len(matches):
            return [None] * len(matches)
        fallbacks = [
            None if match or not fields else fields[0]
            for match, fields in zip(matches, self._stem_fields, strict=True)
        ]
        counts = Counter(fallbacks)
        return [
            match[0] if match else fallback if counts[fallback] > 1 else None
            for match, fallback in zip(matches, fallbacks, strict=True)
        ]

    def _get_directory_labels(self, depth: int, level: int) -> Labels:
        """Return each path's directory at `level`, where most paths have `depth` directories."""
        parents = {path.directories for path in self._paths}
        regular_directories = {parent[: level + 1] for parent in parents if len(parent) == depth}
        ancestors = {parent[:end] for parent in regular_directories for end in range(level + 1)}

        def get_label(parent: Directories) -> str | None:
            if parent in ancestors:
                return None
            return parent[level] if parent[: level + 1] in regular_directories else parent[-1]

        label_by_parent = {parent: get_label(parent) for parent in parents}
        names = {label.casefold(): label for label in label_by_parent.values() if label}

        def find_directory_name(stem: str) -> str | None:
            """Match a file outside the directories, such as "test/anna (2).jpg", by its prefix."""
            ends = [match.end() for match in re.finditer(r"\d+|[^\W\d_]+", stem)]
            # A bare number is more likely a serial number than a numbered person.
            prefixes = [] if stem.isdecimal() else [stem[:end].casefold() for end in ends]
            return next((names[prefix] for prefix in reversed(prefixes) if prefix in names), None)

        return [
            label_by_parent[path.directories] or find_directory_name(path.stem)
            for path in self._paths
        ]
