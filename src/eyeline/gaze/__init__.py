"""Reading the eyes: where they look, how open they are, and whether they can be read at all."""
