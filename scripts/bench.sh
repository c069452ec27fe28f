#!/usr/bin/env bash
# Times the pipeline beside its baseline and OPA. Run it on a quiet machine.
# Flags go to scripts/bench/pipeline: -parts, -duration.
set -euo pipefail
cd "$(dirname "$0")/.."

bin="${XDG_CACHE_HOME:-$HOME/.cache}/interlock/bench"
export CGO_ENABLED=0
GOWORK=off go build -o "$bin/interlock" ./cmd/interlock
go build -o "$bin/pipeline" ./scripts/bench/pipeline
[ -x "$bin/opa" ] || GOWORK=off GOBIN="$bin" go install github.com/open-policy-agent/opa@v1.22.4

exec "$bin/pipeline" -interlock "$bin/interlock" -opa "$bin/opa" "$@"
