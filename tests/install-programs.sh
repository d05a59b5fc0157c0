#!/bin/sh
# Installs the programs that the tests drive, where they are missing and that needs no password.
has() { command -v "$1" >/dev/null 2>&1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi; }

with_apt() {
  [ -n "${updated:-}" ] || as_root apt-get update -qq
  updated=yes
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=120 "$1" || return
  # Debian starts a server on installing it, and at every boot. The tests start their own.
  if [ -e "/etc/init.d/$1" ]; then
    as_root invoke-rc.d --quiet "$1" stop
    as_root update-rc.d "$1" disable
  fi
}

missing=""
for program in redis-server chromium prometheus promtool; do
  has "$program" && continue
  if has apt-get; then
    with_apt "$program"
  elif has dnf; then
    as_root dnf install -y "${program%-server}"
  elif has apk; then
    as_root apk add "${program%-server}"
  elif has brew; then
    brew install "${program%-server}"
  fi
  has "$program" || missing="$missing $program"
done
[ -z "$missing" ] && exit 0

echo "Could not install:$missing. Their tests cannot run until they are on the PATH." >&2
echo "On Debian: sudo sh $0" >&2
[ -z "${CI:-}" ]
