"""The editor's panels, in Dear ImGui.

Inside: dialogs, inspector, outliner, timeline, toolbar, widgets.
"""
