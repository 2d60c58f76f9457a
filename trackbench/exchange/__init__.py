"""Results in other toolkits' files: reading them in, and writing ours out."""
