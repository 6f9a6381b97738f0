"""From sightings to the lens, the shapes of the prints and their poses.

Inside: focal, pose, proportions.
"""
