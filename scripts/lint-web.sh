#!/usr/bin/env bash
# Checks the types and the style of the console's scripts and stylesheets, and
# that the vendored chart library is the published one. Flags go to Biome: --write.
set -euo pipefail
cd "$(dirname "$0")/web"

npm install --silent --no-audit --no-fund --no-package-lock --ignore-scripts
static=../../services/console/static
npx --no-install tsc --checkJs --strict
npx --no-install biome check --error-on-warnings --config-path=. "$@" "$static"/*.js "$static"/*.css
for file in uPlot.iife.min.js uPlot.min.css; do
	cmp "node_modules/uplot/dist/$file" "$static/vendor/$file"
done
