"""Measures the figures in docs/results.md. Run them through `scripts/benchmark`."""
