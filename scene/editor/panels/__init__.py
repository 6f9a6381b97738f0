"""The editor's panels, in Dear ImGui.

Inside: dialogs, fields, inspector, outliner, timeline, toolbar, widgets.
"""
