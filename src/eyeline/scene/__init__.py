"""A scene: a camera and the flat surfaces that people look at, as a TOML file that a person can type.

Its frame is that of someone who faces the surfaces: x to their right, y up and z toward them, from any origin.
"""

from eyeline.scene.layout import TEMPLATES, Scene
from eyeline.scene.parts import Mount, Region, Surface

__all__ = ["TEMPLATES", "Mount", "Region", "Scene", "Surface"]
