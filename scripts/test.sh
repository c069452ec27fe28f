#!/usr/bin/env bash
# Runs the tests of every module on real NATS and ClickHouse. The first run
# fetches the ClickHouse engine through npm. Flags go to go test.
set -euo pipefail
cd "$(dirname "$0")/.."

race=-race
if [ "$(go env CGO_ENABLED)" != 1 ] && [ "${CI:-}" != true ]; then
	echo "The race detector needs a C compiler; running without it." >&2
	race=-race=false
fi
exec go test "$race" -timeout 14m "$@" work
