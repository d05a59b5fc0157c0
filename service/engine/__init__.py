"""The way of a post: queue, worker, judging, and reading back what was decided."""
