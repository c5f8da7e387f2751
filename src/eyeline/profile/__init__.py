"""What is stored about one person, as a versioned JSON file. It holds no picture and no face template."""

from eyeline.profile.names import profile_folder, profile_names, profile_path
from eyeline.profile.stored import Profile, replaceable

__all__ = ["Profile", "profile_folder", "profile_names", "profile_path", "replaceable"]
