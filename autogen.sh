#!/bin/sh
# Generates ./configure in a fresh checkout.
set -eu
cd "$(dirname "$0")"
exec autoreconf --install
