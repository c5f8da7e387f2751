"""A face's relief from how light falls on it: under several known lights, or in one photo."""
