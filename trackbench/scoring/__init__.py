"""Pure functions of arrays: errors by frame, measures and statistics."""
