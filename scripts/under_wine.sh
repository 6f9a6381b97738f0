#!/usr/bin/env bash
# Windows Python with the locked Windows wheels, under Wine on Debian, on a virtual screen.
#
#   scripts/under_wine.sh -m pytest -n 2
#   WINE_DPI=192 WINE_PYTHON=3.14 scripts/under_wine.sh main.py scene.yaml --exit-after 5
#
# It needs micromamba, and the .venv that `bootstrap.py test` makes.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
version=${WINE_PYTHON:-3.12}
dpi=${WINE_DPI:-96}
home=${XDG_CACHE_HOME:-$HOME/.cache}/alphastage-wine
python=$home/python-$version

export WINEPREFIX=$home/windows
export WINEDEBUG=${WINEDEBUG:--all}
# Wine decodes file names by the locale, and takes its code page from it.
export LC_ALL=${LC_ALL:-C.UTF-8}
# What scene/render/host.py sets does not reach Mesa, which is outside the Windows process.
export GALLIVM_PERF=no_aos_sampling
# NumPy needs functions that only Microsoft's C runtime has. The rest would wait for a person, add
# to the desktop's menus or use the real sound card.
export WINEDLLOVERRIDES="ucrtbase=native,builtin;winedbg.exe=;mscoree=;mshtml=;winemenubuilder.exe=;winealsa.drv=;winepulse.drv="

install_python() {
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, which fetches the Windows build of Python." >&2
    exit 1
  fi
  rm -rf "$python"
  micromamba create --yes --quiet --channel conda-forge --platform win-64 --prefix "$python" "python=$version"
  # Wine would take lib/ for Lib/. And platform.py does without _wmi, which aborts in Wine 8.
  rm -rf "${python:?}/lib"
  find "$python/DLLs" -name _wmi.pyd -delete
  # Nor has Wine 8 CopyFile2, which shutil uses only if it is there.
  echo "import _winapi; vars(_winapi).pop('CopyFile2', None)" >"$python/Lib/sitecustomize.py"
  touch "$python/complete"
}

install_windows() {
  wine wineboot --init
  wine winecfg -v win10
  local windows=$WINEPREFIX/drive_c/windows
  # Rust's standard library takes its random numbers from a DLL that Wine 8 does not have.
  if [ ! -f "$windows/system32/bcryptprimitives.dll" ]; then
    echo "EXPORTS ProcessPrng=advapi32.SystemFunction036" >"$home/forward.def"
    ld -mi386pep --dll --entry 0 "$home/forward.def" --output "$windows/system32/bcryptprimitives.dll"
  fi
  # Stands in for Microsoft YaHei.
  cp /usr/share/fonts/truetype/wqy/wqy-microhei.ttc "$windows/Fonts/msyh.ttc"
  touch "$WINEPREFIX/complete"
}

set_up() {
  python3 "$root/scripts/bootstrap.py" packages wine wine64 fonts-wine binutils xvfb
  [ -f "$python/complete" ] || install_python
  "$root/.venv/bin/python" -m uv pip sync --quiet "$root/requirements-dev.txt" --only-binary :all: \
    --python-platform windows --python-version "$version" --target "$python/Lib/site-packages"

  # This Python has no pip to get the models for people with.
  local models=${ALPHASTAGE_MODELS:-${XDG_CACHE_HOME:-$HOME/.cache}/alphastage/models}
  ALPHASTAGE_MODELS=$models "$root/.venv/bin/python" "$root/main.py" models >/dev/null
  export ALPHASTAGE_MODELS=Z:$models

  # The tests need 1400x900 at 96 DPI.
  exec {number}< <(exec Xvfb -displayfd 1 -nolisten tcp -noreset \
    -screen 0 "$((1400 * dpi / 96))x$((900 * dpi / 96))x24" 2>/dev/null {lock}>&-)
  screen=$!
  trap 'wineserver --kill || true; wineserver --wait; kill $screen' EXIT
  read -r -u "$number" DISPLAY
  export DISPLAY=:$DISPLAY

  [ -f "$WINEPREFIX/complete" ] || install_windows
  if [ "$(cat "$WINEPREFIX/dpi" 2>/dev/null)" != "$dpi" ]; then
    wine reg add 'HKCU\Control Panel\Desktop' /f /v LogPixels /t REG_DWORD /d "$dpi" >/dev/null
    wineserver --wait
    echo "$dpi" >"$WINEPREFIX/dpi"
  fi
}

# One run at a time: a Wine prefix has one screen and one DPI.
mkdir -p "$home"
exec {lock}>"$home/lock"
flock "$lock"
set_up >&2 </dev/null

# Python's start fails on a standard stream that is a Linux file, so it gets pipes.
wine "$python/python.exe" "$@" < <(:) 2> >(cat >&2) {lock}>&- | cat
