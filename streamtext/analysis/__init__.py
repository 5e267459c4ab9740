"""Vectors, corpus statistics and reports."""
