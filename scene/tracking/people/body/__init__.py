"""Locates face and hand anchors.

Inside: detector, faces, flow, follower, hands, live, locator, parts, poses, slots.
"""
