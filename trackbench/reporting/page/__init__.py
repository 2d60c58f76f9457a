"""What the report holds. Every figure is worked out here, and the page only draws it."""
