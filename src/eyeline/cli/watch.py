"""`watch` and `log`."""
