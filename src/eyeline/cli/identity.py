"""`identity`."""
