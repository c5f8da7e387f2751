"""The flow network that turns eyes: its pairs, its layers and its training."""
