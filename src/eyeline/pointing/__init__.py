"""A hands-free pointer's logic: faces in, moves and clicks out. Nothing here touches a camera, a clock or a mouse.

A point or a step on the desktop is a complex number, x + yj, in pixels.
"""
