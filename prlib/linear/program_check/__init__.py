"""Checking the weights that a user's program prints against a learning rule.

`verdict.check_trace` is the entry point. It replays the rule under each `hypotheses.Hypothesis`,
which combines conventions with at most one bug, and reports the simplest that gives the weights.
"""
