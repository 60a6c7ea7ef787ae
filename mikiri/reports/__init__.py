"""Showing how runs went: learning curves, comparisons across seeds, and videos."""
