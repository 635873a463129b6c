#!/usr/bin/env bash
# Install Stillweb for another system on Debian for x86-64, and write FOLDER/python, which starts that Python.
#
#   scripts/emulated_python.sh windows FOLDER [WHEEL]    CPython for Windows, run by Wine
#   scripts/emulated_python.sh arm FOLDER [WHEEL]        CPython for Linux on 64-bit Arm, run by QEMU
#
# It needs micromamba, and root if a Debian package is missing. Without WHEEL it installs this checkout.
# A second call keeps what is there, and installs Stillweb again.
set -euo pipefail

# Wine 8 lacks functions that later releases of CPython call.
PYTHON_VERSION=3.11
EXTRAS='int8,test'

if [[ $# -lt 2 || $# -gt 3 || ! $1 =~ ^(windows|arm)$ ]]; then
  echo "Usage: $0 windows|arm FOLDER [WHEEL]" >&2
  exit 2
fi
folder=$(realpath --canonicalize-missing "$2")
stillweb=$(realpath "${3:-$(dirname "$0")/..}")

apt_install() {
  if [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
  fi
}

conda_install() {
  local prefix=$1
  shift
  if [[ ! -e $prefix/.complete ]]; then
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null
    touch "$prefix/.complete"
  fi
}

# pip would choose the dependencies for this system. uv can choose them for another.
pip_install() {
  local platform=$1 site_packages=$2
  local uv=$folder/installer/bin/uv wheel=$stillweb
  conda_install "$folder/installer" uv
  if [[ -d $stillweb ]]; then
    "$uv" build --quiet --clear --out-dir "$folder/dist" "$stillweb"
    wheel=$(echo "$folder"/dist/*.whl)
  fi
  "$uv" pip install --quiet --target "$site_packages" --only-binary :all: \
    --python-platform "$platform" --python-version "$PYTHON_VERSION" \
    --reinstall-package stillweb "${wheel}[$EXTRAS]"
}

set_up_windows() {
  apt_install wine wine64 binutils
  conda_install "$folder/cpython" --platform win-64 "python=$PYTHON_VERSION"
  pip_install x86_64-pc-windows-msvc "$folder/cpython/Lib/site-packages"

  # Wine 8 refuses these options, which Anthropic's client sets wherever Python names them.
  echo 'import socket; del socket.TCP_KEEPCNT, socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL' \
    >"$folder/cpython/Lib/site-packages/wine.pth"

  export WINEPREFIX=$folder/wine WINEDEBUG=-all
  local random_library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
  if [[ ! -e $random_library ]]; then
    WINEDLLOVERRIDES='mscoree,mshtml=' wine winecfg -v win10 &>"$folder/wine.log"
    wineserver --wait
    # Rust's standard library asks for random bytes by a name that Wine 8 does not know yet.
    printf 'LIBRARY bcryptprimitives\nEXPORTS ProcessPrng = advapi32.SystemFunction036\n' >"$folder/random.def"
    ld -m i386pep --shared --entry 0 "$folder/random.def" -o "$random_library"
  fi

  cat >"$folder/python" <<'END'
#!/usr/bin/env bash
folder=$(dirname "$(realpath "$0")")
# Wine's own C runtime lacks functions that NumPy calls. A crash must end the process, not open a debugger.
export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=native,builtin;winedbg.exe='
export WINEPATH=Z:$folder/cpython/Lib/site-packages/bin
# Models come from this machine's cache. Wine 8 reports success for a symbolic link that it did not make.
export HF_HOME=${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface} HF_HUB_DISABLE_SYMLINKS=1
# Windows counts a socket's timeout in 32 bits of milliseconds, and refuses a longer one.
if ((${HF_HUB_ETAG_TIMEOUT:-0} > 2000000)); then
  export HF_HUB_ETAG_TIMEOUT=2000000
fi
# Compiled files name their sources, so this Python must not share them with the machine's own.
export PYTHONPYCACHEPREFIX=$folder/compiled NUMBA_CACHE_DIR=$folder/compiled/numba
unset PYTHONDONTWRITEBYTECODE
# Wine shows this machine's files as drive Z.
for name in STILLWEB_CACHE STILLWEB_TEST_DATA HF_HOME PYTHONPATH PYTHONPYCACHEPREFIX NUMBA_CACHE_DIR; do
  if [[ ${!name} == /* ]]; then
    export "$name=Z:${!name//:\//;Z:/}"
  fi
done
# Python does not start unless its three standard streams are pipes.
set -o pipefail
{ true | wine "$folder/cpython/python.exe" "$@" 2>&1 >&3 | cat >&2; } 3>&1 | cat
END
}

set_up_arm() {
  apt_install qemu-user-static libc6-arm64-cross libstdc++6-arm64-cross
  conda_install "$folder/cpython" --platform linux-aarch64 "python=$PYTHON_VERSION"
  pip_install aarch64-manylinux_2_36 "$folder/cpython/lib/python$PYTHON_VERSION/site-packages"

  # Python takes this script for `sys.executable`, so the processes that it starts go through QEMU too.
  cat >"$folder/cpython/bin/python-in-qemu" <<END
#!/usr/bin/env bash
script=\$(realpath "\$0")
# QEMU's default CPU has features that are slow to emulate.
export QEMU_CPU=\${QEMU_CPU:-cortex-a72}
# Compiling a module is slow here, so it is done only once.
unset PYTHONDONTWRITEBYTECODE
exec qemu-aarch64-static -L /usr/aarch64-linux-gnu -0 "\$script" "\${script%/*}/python$PYTHON_VERSION" "\$@"
END
  ln --symbolic --force cpython/bin/python-in-qemu "$folder/python"
}

mkdir -p "$folder"
"set_up_$1"
chmod +x "$folder/python"
"$folder/python" -c 'import platform as p; print("Python", p.python_version(), "for", p.system(), "on", p.machine())'
