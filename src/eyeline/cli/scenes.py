"""`scene` and `calibrate`."""
