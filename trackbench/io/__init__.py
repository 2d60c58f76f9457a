"""Files in and out: one reader or writer for each kind."""
