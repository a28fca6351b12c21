"""The LaTeX table, and the statements about the best method."""

import numpy as np
import pytest

from prlib.datasets.practice import practice_faces
from prlib.errors import InputError
from prlib.evaluation import EvaluationResults, FaceExperiment, Split, Spoil, Trial
from prlib.evaluation.plan_builders import COMPARISON, create_plan
from prlib.locales import Message
from prlib.report.faces.labels import describe_best_method, describe_verdict
from tests.support.face_sets import make_face_set


def make_results(correct_counts):
    """Create results from ``{(method, size): counts}``. Each split has 100 test images."""
    trials = []
    for (method, size), counts in correct_counts.items():
        for repeat, count in enumerate(counts):
            split = Split(np.arange(400), np.arange(400, 500), size, repeat)
            predictions = None if count is None else (np.arange(100) < count).astype(int)
            failure = Message("faces.error.no_methods") if count is None else None
            labels = np.ones(100, int)
            trials.append(Trial(method, None, split, Spoil(), labels, predictions, failure=failure))
    return EvaluationResults(trials)


def get_rows(latex):
    return [line.removesuffix(r" \\") for line in latex.splitlines() if line.endswith(r"\\")]


def test_table_has_mean_and_sample_deviation_with_each_best_in_bold():
    results = make_results(
        {
            ("a_1 & 5%", 5): [90, 94],
            ("a_1 & 5%", 2): [None, None],
            ("b", 5): [92, 92],
            ("b", 2): [70, 71],
            ("c", 5): [9, 9],
            ("c", 2): [80, 90],
        }
    )
    assert get_rows(results.to_latex()) == [
        "Method & 5 per person & 2 per person",
        r"a\_1 \& 5\% & \textbf{92.00 $\pm$ 2.83} & --",
        r"b & \textbf{92.00 $\pm$ 0.00} & 70.50 $\pm$ 0.71",
        r"c & 9.00 $\pm$ 0.00 & \textbf{85.00 $\pm$ 7.07}",
    ]


def test_single_split_has_no_deviation_and_options_apply():
    latex = make_results({("a", 5): [90]}).to_latex("100% mine", "tab:x", decimals=1)
    assert get_rows(latex)[1] == r"a & \textbf{90.0}"
    assert r"\caption{100\% mine}" in latex
    assert r"\label{tab:x}" in latex


def test_wide_table_continues_in_blocks():
    rows = get_rows(make_results({("a", size): [size] for size in range(1, 10)}).to_latex())
    assert [row.count("&") for row in rows] == [3] * 6
    assert rows[-1] == r"a & \textbf{7.00} & \textbf{8.00} & \textbf{9.00}"


@pytest.mark.parametrize(
    ("conditions", "expected_message"),
    [
        ({"train_per_person": 9}, "train_per_person must be one of 2, 5, got 9"),
        ({"method": "B"}, "method must be one of 'a', 'b', got 'B'"),
        ({"method": "a", "train_per_person": 5}, "train_per_person must be one of 2, got 5"),
    ],
)
def test_where_rejects_a_value_that_was_not_run(conditions, expected_message):
    with pytest.raises(InputError, match=expected_message):
        make_results({("a", 2): [1], ("b", 5): [1]}).where(**conditions)


@pytest.mark.parametrize(
    ("counts", "expected_text"),
    [
        ([[91, 93, 97], [97, 93, 91], [90, 93, 96]], "SRC, CRC tie for the highest mean accuracy"),
        (
            [[100] * 3, [100] * 3, [50, 51, 52]],
            "SRC, CRC tie for the highest mean accuracy, significantly above every other method",
        ),
        (
            [[91, 93, 98], [97, 93, 91], [90, 93, 96]],
            "SRC has the highest mean accuracy, but the difference is not significant",
        ),
    ],
)
def test_tie_is_not_reported_as_a_lead(counts, expected_text):
    keys = [("src", 5), ("crc", 5), ("tptsr", 5)]
    assert (
        describe_best_method(make_results(dict(zip(keys, counts, strict=True))), "en")
        == expected_text
    )


def test_verdict_is_restricted_only_on_generated_faces():
    results = make_results({("src", 5): [90, 91], ("crc", 5): [80, 82]})
    for faces, is_generated in [
        (practice_faces(people=2, per_person=2), True),
        (make_face_set(), False),
    ]:
        plan = create_plan(COMPARISON, FaceExperiment.default(faces), faces)
        assert ("generated faces alone" in describe_verdict(results, plan, "en")) == is_generated
