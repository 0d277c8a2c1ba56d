"""Benchmark results: collect, reconcile, judge curves, report, and send them on."""
