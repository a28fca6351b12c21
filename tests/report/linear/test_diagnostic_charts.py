"""The charts of a single run."""

import pytest

from prlib.report.linear.diagnostic_charts import create_step_sweep_chart, select_runs_for_chart
from tests.support.linear_problems import make_comparison


@pytest.mark.parametrize(
    ("rule_name", "margin", "is_step_invariant"),
    [("batch", 0.0, True), ("batch", 1.0, False), ("lms", 0.0, False)],
)
def test_caption_reports_step_invariance_only_for_perceptron_without_margin(
    rule_name, margin, is_step_invariant
):
    comparison = make_comparison("duda", rules=(rule_name,), margin=margin)
    caption = create_step_sweep_chart(comparison, comparison.runs[0], "en").caption
    assert ("only scales" in caption) == is_step_invariant


def test_step_sweep_omits_rule_without_step():
    comparison = make_comparison("duda", rules=("pinv", "batch"))
    assert [run.rule.name for run in select_runs_for_chart("steps", comparison)] == ["batch"]
