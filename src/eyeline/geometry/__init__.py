"""Frames, angles and cameras. `docs/conventions.md` fixes the axes and signs."""
