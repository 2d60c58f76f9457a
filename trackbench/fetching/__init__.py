"""Getting a benchmark's data: from its known addresses, a mirror, or archives at hand."""
