"""`pointer`."""
