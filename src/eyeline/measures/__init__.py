"""What a researcher or a shop wants to know of a recording, as tables."""
