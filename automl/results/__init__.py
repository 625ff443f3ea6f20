"""What fits show: evaluations, their scores, the verdict and the history."""
