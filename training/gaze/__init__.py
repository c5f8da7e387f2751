"""The gaze network: its samples, their augmentation, its layers and its training."""
