"""From a gaze to a point on a screen, a shelf or a poster, and the calibration that makes it exact."""
