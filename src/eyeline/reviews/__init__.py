"""Find the moments of an exam, or of a possible face swap, that a person should look at. None is a verdict."""
