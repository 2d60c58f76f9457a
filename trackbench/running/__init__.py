"""Running trackers: one job function, and the executors that run it in worker processes."""
