"""Serialization of experiments, and the runners that compute their results.

This module imports no submodule, so that one lab does not load the dependencies of another.
"""
