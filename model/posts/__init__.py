"""The post classifier: whether one short post is a self-report of illness."""
