"""Real faces with ray-traced eyeballs, at any head pose and gaze.

A `Sitter` is a portrait of someone who looks into the lens, lifted to a relief by the face mesh.
`render` turns the relief, moves its lids, draws eyeballs behind them, and adds light and things worn.
Lengths are millimetres, with x to the right, y down and z away from the lens; grey runs from 0 to 1.
"""
