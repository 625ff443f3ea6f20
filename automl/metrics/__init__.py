"""Pure functions of labels and scores, their registry, and the threshold sweep."""
