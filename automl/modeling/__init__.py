"""The model registry, preprocessing, the classifier that users get, and its file."""
