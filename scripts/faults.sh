#!/usr/bin/env bash
# Runs Interlock as a cluster of real processes on loopback, breaks it under load,
# and checks that nothing was lost or done twice. See docs/operations.md.
#
#   scripts/faults.sh                                  each kind of fault once
#   scripts/faults.sh -faults 200 -events 1000000      the long run
#   scripts/faults.sh -soak 20m                        memory and goroutines over time
set -euo pipefail
cd "$(dirname "$0")/.."

bin=$(mktemp -d)
trap 'rm -rf "$bin"' EXIT
CGO_ENABLED=0 go build -o "$bin/" ./cmd/interlock ./scripts/faults
"$bin/faults" -interlock "$bin/interlock" "$@"
