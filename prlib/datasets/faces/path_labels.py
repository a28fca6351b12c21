"""Decide which reading of the paths and label lists gives the people, or ask.

Convention proposes one reading: a directory level, or else the start of the file name. It is taken
only if every other reading is ruled out, by its vocabulary or by the appearance of the images.
"""

from collections.abc import Iterator, Sequence

from prlib.datasets.faces.appearance import Appearance
from prlib.datasets.faces.image_paths import split_fields
from prlib.datasets.faces.label_lists import ListReading
from prlib.datasets.faces.path_readings import PathReading, PathTable
from prlib.datasets.faces.readings import (
    Reading,
    create_label_question,
    remove_equivalent_readings,
)
from prlib.datasets.faces.vocabulary import SUBJECT_ID

# A rival reading is ruled out if its appearance gain is below this multiple of the proposal's.
# The multiple is higher where the structure of the paths makes the rival less probable.
_PARENT_RATIO = 0.25  # anna/video7/1.jpg, anna_park_1.jpg
_PEER_RATIO = 0.67  # anna/park/1.jpg, p01_s1_1.jpg
_SHARED_PREFIX_RATIO = 0.8  # Li_Wei_1.jpg, Li_Na_1.jpg
_NESTED_RATIO = 1.4  # staff/anna_1.jpg
_NUMBER_RATIO = 2.0  # 12_3.jpg, anna_1_2.jpg

_MAX_SUFFIX_FRACTION = 0.6
_MIN_COVERAGE = 0.7
_MIN_INNER_NAME_RATIO = 3
_MIN_REPEATED_FRACTION = 0.1  # In LFW, most people have one image.
_MAX_STRAY_COUNT = 2
_MAX_STRAY_FRACTION = 0.01


def is_stray_count(count: int, image_count: int) -> bool:
    """Return whether `count` images are few enough to be illustrations and not part of the set."""
    return count <= max(_MAX_STRAY_COUNT, _MAX_STRAY_FRACTION * image_count)


def select_reading(
    table: PathTable, list_readings: Sequence[ListReading], appearance: Appearance
) -> tuple[Reading | None, bool]:
    """Select the reading that the evidence determines.

    Args:
        table: The fields of the image paths.
        list_readings: The columns of the label lists.
        appearance: The images, in the order of the paths.

    Returns:
        The reading, or None if there is no candidate; and whether the paths allow no other
        reading than it and a serial number.

    Raises:
        AmbiguousInputError: If there are candidates, but the evidence determines none.
    """
    readings = [reading for reading in table.iter_readings() if _is_plausible(reading, table)]
    candidates = _rank_candidates(readings)
    clear_readings = (
        reading
        for reading in _iter_proposals(candidates)
        if _is_clear(reading, candidates, table, appearance)
    )
    proposal = next(clear_readings, None)

    columns = [column for column in list_readings if column.has_repeated_labels(0)]
    named_columns = remove_equivalent_readings(column for column in columns if column.is_person)
    if proposal:
        groupings = [
            column.grouping.tobytes()
            for column in named_columns
            if _is_complete(column) and _is_supported(column, appearance)
        ]
        if not groupings or proposal.grouping.tobytes() in groupings:
            others = remove_equivalent_readings([proposal, *readings])[1:]
            return proposal, all(o.is_numeric and o.start > proposal.start for o in others)
    elif len(named_columns) == 1:
        (column,) = named_columns
        if _is_complete(column) and _is_supported(column, appearance):
            return column, False
    if not readings and not columns:
        return None, False
    alternatives = [*named_columns, *candidates, *columns, *readings]
    raise create_label_question(alternatives, appearance.images)


def _is_plausible(reading: PathReading, table: PathTable) -> bool:
    if reading.is_directory:
        return len(reading.people) > 1
    is_leading_name = reading.start == table.depth and not (
        reading.is_composite or reading.is_numeric
    )
    return (
        _is_complete(reading)
        and len(reading.people) < len(reading.labels)
        and reading.has_repeated_labels(_MIN_REPEATED_FRACTION if is_leading_name else 0.5)
    )


def _is_complete(reading: Reading) -> bool:
    return is_stray_count(reading.unlabelled_count, len(reading.labels))


def _is_supported(column: ListReading, appearance: Appearance) -> bool:
    return not column.needs_support or appearance.supports(column.grouping)


def _rank_candidates(readings: list[PathReading]) -> list[PathReading]:
    """Remove the readings that the vocabulary rules out, and put the conventional one first."""
    # The number in "day_1" is a condition too, and the one in "1班" a group.
    conditions = {reading.grouping.tobytes() for reading in readings if reading.is_condition}
    groups = [reading for reading in readings if reading.is_group]
    group_numbers = {group.grouping.tobytes() for group in groups if not group.is_directory}
    candidates = [
        reading
        for reading in readings
        if not (reading.is_condition or reading.is_group)
        and not (reading.is_numeric and reading.grouping.tobytes() in group_numbers)
        and not (reading.is_numeric and reading.start and reading.grouping.tobytes() in conditions)
        # "m_001" and "w_001" are two people, so "001" alone is none.
        and all(reading.refines(group) for group in groups if group.start <= reading.start)
    ]

    def get_rank(reading: PathReading) -> tuple[bool, bool, int, int]:
        if not reading.is_directory and not reading.is_subject_id:
            return True, True, 0, 0
        return (
            not reading.is_directory,
            not reading.is_subject_id,
            -len(reading.people),
            -reading.start,
        )

    return remove_equivalent_readings(sorted(candidates, key=get_rank))


def _iter_proposals(candidates: list[PathReading]) -> Iterator[PathReading]:
    """Yield the first candidate, and its prefixes if the rest recurs, as in "anna_park"."""
    for reading in candidates:
        first = candidates[0]
        is_prefix = reading.start == first.start and first.refines(reading)
        if reading is first or (is_prefix and _has_shared_suffixes(first, reading)):
            yield reading


def _has_shared_suffixes(fine: Reading, coarse: Reading, min_coverage: float = 0) -> bool:
    """Return whether what `fine` adds to the labels of `coarse` recurs under several of them.

    At least the fraction `min_coverage` of all combinations of the two parts must occur.
    """
    label_pairs = set(zip(fine.labels, coarse.labels, strict=True))
    suffixes = {label.replace(prefix, "", 1) for label, prefix in label_pairs if label and prefix}
    has_coverage = len(fine.people) >= min_coverage * len(suffixes) * len(coarse.people)
    return has_coverage and len(suffixes) <= _MAX_SUFFIX_FRACTION * len(fine.people)


def _is_clear(
    proposal: PathReading, candidates: list[PathReading], table: PathTable, appearance: Appearance
) -> bool:
    rivals = [reading for reading in candidates if reading is not proposal]
    if not _is_complete(proposal):
        return False
    has_subject_word = all(
        (match := SUBJECT_ID.fullmatch(label)) and match["word"] for label in proposal.people
    )
    if has_subject_word:
        # Only a person's number that restarts in each directory remains to be ruled out.
        rivals = [rival for rival in rivals if rival.start < proposal.start]
    if proposal.is_numeric and not proposal.is_directory:
        # Serial numbers repeat too: in "happy_1" and "sad_1", or "train/1" and "test/1".
        earlier_fields = table.columns[: proposal.start]
        follows_other_field = any(1 < len(set(field)) <= len(field) / 2 for field in earlier_fields)
        is_whole_stem = len(table.columns) == table.depth + 1
        if (follows_other_field or is_whole_stem) and not appearance.supports(proposal.grouping):
            return False
    return all(_is_ruled_out(rival, proposal, appearance) for rival in rivals)


def _is_ruled_out(rival: PathReading, proposal: PathReading, appearance: Appearance) -> bool:
    """Weigh one rival. A conventional layout holds unless the images contradict it.

    Any other layout holds only if the images support it.
    """
    is_subject_directory = proposal.is_directory and proposal.is_subject_id
    if proposal.refines(rival):
        is_parent = rival.is_directory and not proposal.is_subject_id
        # Unrelated people share surnames too, but then few combinations of the parts occur.
        are_aligned = len({len(split_fields(label)) for label in proposal.people}) == 1
        is_common_suffix = _has_shared_suffixes(
            proposal, rival, 0 if are_aligned else _MIN_COVERAGE
        )
        is_conventional = not is_parent and (proposal.is_directory or not is_common_suffix)
        max_ratio = _SHARED_PREFIX_RATIO if is_conventional else _PARENT_RATIO
    elif rival.refines(proposal):
        is_conventional = is_subject_directory and rival.is_directory
        max_ratio = _NUMBER_RATIO if _has_shared_suffixes(rival, proposal) else _NESTED_RATIO
    elif rival.is_directory or rival.is_subject_id:
        # The directories of each person's poses can outnumber the people.
        is_inner = rival.start < proposal.start and not proposal.is_subject_id
        if is_inner and len(proposal.people) < _MIN_INNER_NAME_RATIO * len(rival.people):
            return False
        is_conventional, max_ratio = is_subject_directory, _PEER_RATIO
    elif rival.is_numeric and proposal.is_subject_id:
        return True
    else:
        is_conventional = rival.is_numeric or rival.is_composite or proposal.is_directory
        max_ratio = _NUMBER_RATIO if is_conventional else _PEER_RATIO
    gain, rival_gain = appearance.compare_groupings(proposal.grouping, rival.grouping)
    is_weaker = rival_gain.value < max_ratio * gain.value
    if is_conventional:
        return is_weaker or not rival_gain.is_significant
    return is_weaker and gain.is_significant
