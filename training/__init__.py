"""Everything that makes the files in `src/eyeline/models`. See `docs/training.md`."""
