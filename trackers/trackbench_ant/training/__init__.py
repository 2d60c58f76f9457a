"""Offline training of the branches and the ensemble (section 3.2)."""
