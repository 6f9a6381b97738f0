"""Simulates a handheld camera that films a scene's anchors, with no printer, webcam or footage.

Inside: film, framing, materials, paper, paths, places, plan, warping.
"""
