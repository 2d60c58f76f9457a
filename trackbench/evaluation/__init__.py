"""From stored runs to rankings, comparisons and gates."""
