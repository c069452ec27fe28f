#!/usr/bin/env bash
# Runs the tests of every module, with the race detector, on real NATS and
# ClickHouse. The first run fetches the ClickHouse engine through npm.
# Flags go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."

exec go test -race -timeout 14m "$@" work
