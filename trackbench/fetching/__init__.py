"""Getting a benchmark's data: from its known addresses, a mirror, or archives at hand."""

from trackbench.fetching.fetch import fetch, fetch_if_needed

__all__ = ["fetch", "fetch_if_needed"]
