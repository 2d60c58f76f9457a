"""Whole tasks, as both the commands and Python call them."""
