"""The playhead, its buttons and the selection's keyframes."""

import math

from imgui_bundle import ImVec2, imgui

from scene.editor.context import Context

from . import widgets

_TRACK, _TICK, _KEY, _HEAD = 0xFF302A28, 0xFF787070, 0xFF40C0FF, 0xFFFFB060  # ABGR


def _clock_note(context: Context) -> str | None:
    if not context.item or not context.item.spec.keyframes:
        return None
    if context.is_held:
        return (
            "Its clock is held at 0 s until a trigger. The outline and edits follow the playhead."
        )
    if abs(context.elapsed - context.view.time) > 1e-3:
        return f"Its own clock reads {context.elapsed:.2f} s, and its keyframes are set on that."
    return None


def draw(context: Context) -> None:
    transport, view = context.transport, context.view
    fps, duration = view.project.fps, view.project.duration
    widgets.menu(view.menu("transport"))
    imgui.same_line(170)
    imgui.text_unformatted(f"{view.time:.2f} s, frame {int(view.time * fps + 1e-6)}")
    imgui.same_line(330)
    if note := _clock_note(context):
        imgui.text_colored(imgui.color_convert_u32_to_float4(_KEY), note)
    else:
        imgui.text_disabled(view.readout)

    corner, width, height = (
        imgui.get_cursor_screen_pos(),
        max(imgui.get_content_region_avail().x, 1),
        24,
    )
    imgui.invisible_button("scrub", (width, height))
    if imgui.is_item_active():
        last = max(math.ceil(duration * fps - 1e-3) - 1, 0)
        frame = min(
            max(int((imgui.get_io().mouse_pos.x - corner.x) / width * duration * fps), 0), last
        )
        transport.pause()
        if abs(frame / fps - view.time) > 1e-9:
            transport.seek(frame / fps)

    def at(time: float, share: float) -> ImVec2:
        return ImVec2(corner.x + min(max(time / duration, 0), 1) * width, corner.y + share * height)

    canvas = imgui.get_window_draw_list()
    canvas.add_rect_filled(at(0, 0), at(duration, 1), _TRACK, 3)
    step = next(
        (each for each in (0.1, 0.5, 1, 5, 10, 60, 600) if each / duration * width > 55), 7200
    )
    for number in range(math.ceil(duration / step)):
        canvas.add_line(at(number * step, 0), at(number * step, 1), _TICK)
        canvas.add_text(at(number * step + 3 / width * duration, 0), _TICK, f"{number * step:g}")
    keys = context.item.spec.keyframes if context.item else view.project.scene.camera.keyframes
    for key in keys:
        canvas.add_ngon_filled(at(key.time + view.time - context.elapsed, 0.6), 6, _KEY, 4)
    canvas.add_line(at(view.time, 0), at(view.time, 1), _HEAD, 2)
