"""Fitting one model on one fold: jobs, workers, time limits and stored records."""
