"""Other tools: an HTTP server for a model, and tracking in MLflow. Each needs an extra."""
