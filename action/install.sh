#!/usr/bin/env bash
# Installs this checkout once in a job. Prints the folder, or else prints why not and fails.
set -euo pipefail

fail() {
  echo "$1"
  exit 1
}

# The job's own Python may be older than the system's, or than one that the runner keeps.
find_python() {
  local python
  while read -r python; do
    if "$python" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done < <(type -aP python3 || true; printf '%s\n' "${RUNNER_TOOL_CACHE-}"/Python/*/*/bin/python3)
  return 1
}

pip_install() {
  "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check --require-hashes "$@" >&2 ||
    fail "pip could not install what it needs; see the lines above"
}

# A job may use two versions of the action.
folder=$RUNNER_TEMP/xenia-monitor-$(cksum <<<"$GITHUB_ACTION_PATH" | cut -d ' ' -f 1)
venv=$folder/venv

if [[ ! -e $folder/installed ]]; then
  python=$(find_python) || fail "it needs Python 3.11 or newer, with venv; run actions/setup-python first"
  "$python" -I -m venv "$venv" >&2 || fail "Python could not make a venv; see the lines above"
  pip_install --no-compile --requirement "$GITHUB_ACTION_PATH/requirements.txt"
  # To build a wheel would fetch a build backend that no hash pins.
  packages=$("$venv/bin/python" -I -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  echo "$GITHUB_ACTION_PATH" >"$packages/xenia-monitor.pth"
  touch "$folder/installed"
fi
# Apart from the venv, so that a server which starts with `python` gets the job's.
if [[ $INPUT_COMMAND == verify && ! -e $folder/uv/bin/uvx ]] && ! command -v uvx >/dev/null; then
  pip_install --target "$folder/uv" --requirement "$GITHUB_ACTION_PATH/requirements-uv.txt"
fi
echo "$folder"
