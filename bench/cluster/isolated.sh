#!/usr/bin/env bash
# Runs a command with no network but loopback: Hadoop's shuffle server listens on every interface, with no password.
set -euo pipefail
# shellcheck disable=SC2016 # The inner shell expands it.
exec unshare --map-root-user --net --uts sh -c 'ip link set lo up && hostname localhost && exec "$@"' sh "$@"
