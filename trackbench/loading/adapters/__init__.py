"""Trackers written for other toolkits, under our contract."""
