"""Send each frame's results to other programs as they are found."""
