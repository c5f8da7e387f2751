"""Eye-contact correction: how far to turn the eyes, and the warp that turns them."""
