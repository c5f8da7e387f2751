"""Heads in measured depth: stereo matching, the hybrid tracker, and fusion into a surface."""
