"""The function of the page's training job, and its results."""

import threading
from dataclasses import dataclass
from typing import Any

from pages._ui.linear.state import LinearState
from prlib.jobs import Job, JobStatus
from prlib.linear import LinearExperiment
from prlib.linear.comparison import RuleComparison, compare_rules
from prlib.linear.diagnosis import diagnose_run
from prlib.linear.user_weights import get_valid_user_weights
from prlib.locales import Message


@dataclass(frozen=True)
class LinearResults:
    """A state, and the outcome of training on exactly its points and settings.

    Attributes:
        state: The state.
        job: The training job of ``state.experiment``.
        status: The job's status when this object was created.
    """

    state: LinearState
    job: Job[RuleComparison]
    status: JobStatus

    @property
    def comparison(self) -> RuleComparison | None:
        """The trained rules, or None unless the status is ``"completed"``."""
        return self.job.result if self.status == "completed" else None


class Trainer:
    """Trains one experiment at a time.

    Attributes:
        last_comparison: The latest results, whose unchanged runs the next training reuses.
    """

    def __init__(self) -> None:
        self.last_comparison: RuleComparison | None = None
        self._lock = threading.Lock()

    def train_rules(self, experiment: LinearExperiment, job: Job[Any]) -> RuleComparison:
        """Train the rules, and compute everything slow that the page derives from the runs.

        Raises:
            InputError: As for `compare_rules`.
        """

        def report_rule(rule_name: str, fraction: float) -> None:
            rule_title = Message(f"linear.name.{rule_name}")
            job.report_progress(fraction, Message("linear_page.training.rule", rule=rule_title))

        # A kernel cannot be interrupted. The lock keeps rapid edits from running many at once.
        with self._lock:
            job.report_progress(0)
            comparison = compare_rules(
                experiment, self.last_comparison, allow_interpreted=True, on_rule=report_rule
            )
            self.last_comparison = comparison
            for run in comparison.runs:
                job.report_progress(1)
                diagnose_run(comparison, run)  # Caches the metrics and the separability test.
            get_valid_user_weights(comparison)  # Caches the check of the user's program.
        return comparison
