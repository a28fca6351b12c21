"""The registry of learning rules."""

from prlib.linear.rules.base import LearningRule
from prlib.linear.rules.batch_perceptron import BatchPerceptronRule
from prlib.linear.rules.fisher import FisherRule
from prlib.linear.rules.gradient_descent import GradientDescentRule
from prlib.linear.rules.ho_kashyap import HoKashyapRule
from prlib.linear.rules.lms import LMSRule
from prlib.linear.rules.perceptron import PerceptronRule
from prlib.linear.rules.pocket import PocketRule
from prlib.linear.rules.pseudo_inverse import PseudoInverseRule
from prlib.linear.rules.regularised import LogisticRule, SVMRule
from prlib.linear.rules.relaxation import RelaxationRule

RULE_CATALOGUE: dict[str, LearningRule] = {
    rule.name: rule
    for rule in (
        PerceptronRule(),
        BatchPerceptronRule(),
        PocketRule(),
        PseudoInverseRule(),
        GradientDescentRule(),
        LMSRule(),
        HoKashyapRule(),
        RelaxationRule(),
        FisherRule(),
        SVMRule(),
        LogisticRule(),
    )
}
"""The rules by name, in display order."""

RULE_NAMES = tuple(RULE_CATALOGUE)
