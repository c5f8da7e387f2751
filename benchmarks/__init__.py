"""The programs behind `docs/figures.md`. Each prints Markdown tables."""
