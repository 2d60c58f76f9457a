"""From a spec to a tracker."""
