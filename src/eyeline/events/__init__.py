"""Fixations, saccades and blinks, from any tracker's samples."""
