"""`study`."""
