"""Plots. Each computes a table first, and then draws it."""
