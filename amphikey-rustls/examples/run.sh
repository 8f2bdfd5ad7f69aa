#!/usr/bin/env bash
# Runs every example on loopback, and checks what it prints.
# An argument is the absolute path of a folder where they are already built.
set -euo pipefail
cd "$(dirname "$0")"

if (($# == 0)); then
    cargo build --quiet --package amphikey-rustls --examples
    target=$(cargo metadata --format-version 1 --no-deps | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')
fi
PATH=${1:-$target/debug/examples}:$PATH

folder=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -r "$folder"' EXIT
cd "$folder"

tokio_rustls_pair | grep -x '4217 Wh from [0-9a-f]\{64\} (deniable)'

diff <(mixed_port) - <<'END'
anyone /health: 200 OK
anyone /readings: 404 Not Found
peer /readings: 200 OK
revoked peer /readings: no connection
END

keygen server >/dev/null
client=$(keygen client)
stranger=$(keygen stranger)

mkfifo ready
axum_server server.key client.pub 127.0.0.1:0 >ready 2>log &
server=$!
read -r -t 30 url <ready

reqwest_client client.key server.pub "$url" | grep -x "hello, $client (authenticated)"

if reqwest_client stranger.key server.pub "$url" 2>/dev/null; then
    echo "the server answered a stranger" >&2
    exit 1
fi
# The server has one thread, so by its next answer it has logged the refusal.
reqwest_client client.key server.pub "$url" >/dev/null
grep -o "key $stranger is not trusted" log
