"""The requirements on an entry of the rule catalogue."""

from dataclasses import asdict
from string import Formatter

import numpy as np
import pytest

from prlib import linear
from prlib.linear.catalogue import RULE_CATALOGUE
from prlib.linear.playback import export_playback
from prlib.locales import load_templates
from tests.support.linear_problems import make_run


@pytest.fixture(params=RULE_CATALOGUE)
def rule(request):
    return RULE_CATALOGUE[request.param]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_rule_has_locale_entries(rule, language):
    expected_keys = {f"{table}.{rule.name}" for table in ("rules", "name", "method")}
    expected_keys.add(rule.non_separable_message_key.removeprefix("linear."))
    assert expected_keys <= load_templates(language, "linear").keys()


def test_step_field_holds_step_of_rule(rule):
    settings = {rule.step_field: 0.123} if rule.step_field else {}
    config = rule.create_config(linear.LinearSettings(**settings), np.eye(2))
    assert config.step == settings.get(rule.step_field)


def test_playback_supplies_every_template_placeholder(rule):
    placeholders = {name for _, name, _, _ in Formatter().parse(rule.update_template) if name}
    playback = export_playback(make_run("duda", rule.name))
    assert placeholders
    assert placeholders <= playback.columns.keys()


def test_generated_code_arguments_exist_in_estimator(rule):
    config = asdict(
        rule.create_config(linear.LinearSettings(degree=2, rescale=True, margin=1), np.eye(2))
    )
    defaults = asdict(rule.estimator_defaults)
    argument_names = {name for name, value in config.items() if value != defaults[name]}
    estimator_class = getattr(linear, rule.estimator_name)
    assert argument_names <= estimator_class().get_params().keys()
