import pytest
from hypothesis import given
from hypothesis import strategies as st

from prlib.report.check.table_comparison import CellDifference, compare_tables
from prlib.report.check.table_files import ReportedTable
from prlib.report.saving import SavedTable, restore_table
from prlib.report.tables import format_cells

HEADER = ("Rule", "Updates", "Time (ms)", "Outcome")
RESULTS = SavedTable(
    "results",
    "",
    HEADER,
    (("Batch", 23, 0.5, "Converged"), ("LMS", 400, 2.0, "Limit")),
    time_columns=("Time (ms)",),
)
BATCH_ROW, LMS_ROW = ["Batch", "23", "9", "Converged"], ["LMS", "400", "9", "Limit"]


def compare(rows, expected=RESULTS, *, is_editable=False, compare_words=True):
    table = ReportedTable([list(row) for row in rows])
    return compare_tables(table, expected, is_editable=is_editable, compare_words=compare_words)


@pytest.mark.parametrize(
    ("expected", "text", "is_match"),
    [
        (23, "23", True),
        (23, "23.0", True),
        (23, "２３", True),
        (23, "23 (fewest)", True),
        (10_000, "10,000", True),
        (23, "24", False),
        (100_000, "99999", False),
        (23, "", False),
        (23, "nan", False),
        (-30.4, "−30.4", True),
        (-30.4, "30.4", False),
        (95.12, "95.13", True),
        (95.12, "95.14", False),
        (97.5, "97.6", False),
        (97.0, "98", False),
        (0.123456789012, "0.123456789013", True),
        (0.1234565, "0.123456", True),
        (0.1234565, "0.123457", True),
        (0.1234565, "0.12347", False),
        (1.5e-7, "1.5E-07", True),
        (1.5e-7, "2.5e-07", False),
        (None, "–", True),
        (None, "0", False),
        ("0.010", "0.01", True),
        ("0.012", "0.013", True),
        ("0.012", "0.21", False),
        ("< 0.001", "'< 0.001", True),
        ("95.20 ± 1.31", "95.21 ± 1.31", True),
        ("95.20 ± 1.31", "95.20 ± 0.31", False),
        ("k = 4", "k = 40", False),
        ("3 of 20", "2 of 20", False),
        ("Converged", "converged, as expected", True),
        ("Not separable", "Converged", False),
        ("Failed: too few images", "99.5", False),
    ],
)
def test_cell_match(expected, text, is_match):
    table = SavedTable("table", "", ("label", "number", "value"), (("row", 1, expected),))
    comparison = compare([table.header, ["row", "1", text]], table)
    assert (comparison.differences == []) is is_match


def test_weight_that_is_rounding_noise_matches_other_noise():
    table = SavedTable("weights", "", ("rule", "a", "b"), (("pinv", 0.4812345678, 1.7e-17),))
    assert compare([table.header, ["pinv", "0.481235", "-3e-16"]], table).differences == []
    assert compare([table.header, ["pinv", "0.481235", "1e-6"]], table).differences != []


def test_times_are_ignored_and_differences_are_located():
    comparison = compare([HEADER, ["Batch", "5", "9", "Converged"], LMS_ROW])
    assert comparison.differences == [CellDifference("Batch", "Updates", "5", "23")]
    assert comparison.match_count == 1


def test_rows_and_columns_may_be_reordered():
    rows = [row[::-1] for row in (list(HEADER), LMS_ROW, BATCH_ROW)]
    comparison = compare(rows)
    assert (comparison.differences, comparison.match_count) == ([], 2)


def test_swapped_labels_differ():
    rows = [HEADER, ["LMS", *BATCH_ROW[1:]], ["Batch", *LMS_ROW[1:]]]
    assert len(compare(rows).differences) == 4


def test_renamed_row_and_column_are_still_compared():
    rows = [["Rule", "Steps", *HEADER[2:]], ["Mine", "5", *BATCH_ROW[2:]], LMS_ROW]
    assert compare(rows).differences == [CellDifference("Batch", "Updates", "5", "23")]


def test_wording_of_another_release_is_ignored():
    rows = [HEADER, ["Batch", "23", "9", "Finished"], LMS_ROW]
    assert compare(rows, compare_words=False).differences == []


@pytest.mark.parametrize(("is_editable", "difference_count"), [(True, 0), (False, 1)])
def test_rows_may_be_added_or_deleted_only_in_an_editable_file(is_editable, difference_count):
    own_row = ["My program", "18", "", ""]
    longer = compare([HEADER, BATCH_ROW, own_row, LMS_ROW], is_editable=is_editable)
    shorter = compare([HEADER, LMS_ROW], is_editable=is_editable)
    assert len(longer.differences) == len(shorter.differences) == difference_count
    assert longer.added_labels == (["My program"] if is_editable else [])


def test_deleting_a_row_without_a_label_does_not_shift_the_others():
    table = SavedTable("points", "", ("x", "y"), ((0.5, 1.5), (2.5, 3.5), (4.5, 5.5)))
    comparison = compare([table.header, ["0.5", "1.5"], ["4.5", "5.5"]], table, is_editable=True)
    assert (comparison.differences, comparison.match_count) == ([], 4)


@given(
    rows=st.lists(
        st.tuples(
            st.text("ab1 -", max_size=3),
            st.integers(-(10**6), 10**6) | st.none(),
            st.floats(-1e12, 1e12) | st.none(),
            st.floats(0, 100).map(lambda value: round(value, 2)),
        ),
        min_size=1,
        max_size=6,
    ),
    has_labels=st.booleans(),
)
def test_displayed_table_matches_its_values(rows, has_labels):
    start = 0 if has_labels else 1
    table = SavedTable("table", "", tuple("wxyz")[start:], tuple(row[start:] for row in rows))
    assert compare(format_cells(restore_table(table).rows), table).differences == []
