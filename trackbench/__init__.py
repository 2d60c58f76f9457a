"""A benchmark harness for single-object visual trackers."""

import lazy_loader

# The names in __init__.pyi load on first use, so that the contract costs no OpenCV or pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
