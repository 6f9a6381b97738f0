"""What to tell the user to do, where that depends on their system."""

import sys

_ADVICE = {
    "opengl": {
        "win32": "install the graphics driver from Intel, AMD or NVIDIA. "
        "Remote Desktop and virtual machines often have no OpenGL, so try at the PC itself",
        "darwin": "run it in the Mac's own desktop session, not over ssh, "
        "and in a virtual machine turn on graphics acceleration",
        "linux": "install Mesa (on Debian or Ubuntu: "
        "sudo apt-get install libegl1 libgl1 libgl1-mesa-dri)",
    },
    "font": {
        "win32": "add Chinese (Simplified) Supplemental Fonts in Settings > System > Optional features",
        "darwin": "download or turn on PingFang or Hiragino Sans GB in Font Book",
        "linux": "on Debian or Ubuntu, sudo apt-get install fonts-wqy-microhei",
    },
    "camera": {
        "win32": "in Settings > Privacy & security > Camera, "
        "turn on Camera access and Let desktop apps access your camera",
        "darwin": "in System Settings > Privacy & Security > Camera, "
        "turn on your terminal, and then start the terminal again",
        "linux": "join the video group with `sudo usermod -aG video $USER`, and log in again",
    },
    "sound": {
        "win32": "choose an output in Settings > System > Sound",
        "darwin": "choose an output in System Settings > Sound",
        "linux": "start PipeWire or PulseAudio, or join the audio group",
    },
    "npm": {
        "win32": "install Node.js from nodejs.org, or with `winget install OpenJS.NodeJS.LTS`",
        "darwin": "install Node.js from nodejs.org, or with `brew install node`",
        "linux": "install Node.js (on Debian or Ubuntu: sudo apt-get install npm)",
    },
    "browser": {
        "win32": "install Edge or Chrome",
        "darwin": "put Chrome or Edge in /Applications",
        "linux": "install Chrome or Chromium (on Debian: sudo apt-get install chromium)",
    },
}


def advice(topic: str, platform: str = sys.platform) -> str:
    """Returns the remedy for a missing facility, such as "opengl", on this system."""
    return _ADVICE[topic].get(platform, _ADVICE[topic]["linux"])
