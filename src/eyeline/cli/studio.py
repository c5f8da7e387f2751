"""`studio`."""
