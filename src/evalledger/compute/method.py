"""The version of the statistics, which every recorded figure that uses them carries."""

STATISTICS = 3
"""Raise it when the same inputs would give another interval or test."""
