"""What a metric is: its input, its registry, and the goal that a threshold serves."""
