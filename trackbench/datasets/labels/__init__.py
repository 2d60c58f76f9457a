"""Readers of what labelling tools write. Each gives the tracks of a video."""
