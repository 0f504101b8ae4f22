"""Timings and other measured figures. docs/performance.md has the method."""
