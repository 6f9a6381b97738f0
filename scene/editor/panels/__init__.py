"""The editor's panels, in Dear ImGui.

Inside: attachment, behaviour, counters, dialogs, fields, inspector, outliner, settings, start,
system_dialogs, text_fields, timeline, toolbar, widgets.
"""
