"""Naive Bayes: counts, their scoring, and calibration."""
