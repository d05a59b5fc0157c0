#!/bin/sh
# Installs redis-server for the tests, where it is missing and that needs no password.
has() { command -v "$1" >/dev/null 2>&1; }
has redis-server && exit 0

as_root=""
[ "$(id -u)" = 0 ] || as_root="sudo -n"
if has apt-get; then
  $as_root apt-get update -qq &&
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq redis-server
elif has dnf; then
  $as_root dnf install -y redis
elif has apk; then
  $as_root apk add redis
elif has brew; then
  brew install redis
fi
has redis-server && exit 0

echo "redis-server 7 or later is missing, so the Redis tests cannot run. Install it with" >&2
echo "'sudo apt-get install redis-server', 'sudo dnf install redis' or 'brew install redis'." >&2
[ -z "${CI:-}" ]
