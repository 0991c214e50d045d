#!/bin/sh
# Usage: curl.sh FILE [URL]
# Sends a file of text or JSON lines to the source {type: http}. It succeeds once they are stored,
# and its retries count once.
# ODDLINE_TOKEN holds the token, which goes through a pipe so that `ps` does not show it.
printf 'Authorization: Bearer %s\n' "${ODDLINE_TOKEN:?}" |
  curl --fail-with-body --silent --show-error --retry 10 --retry-connrefused \
    --header "Idempotency-Key: $(od -An -N16 -tx8 /dev/urandom | tr -d ' ')" \
    --header @- --data-binary "@$1" "${2:-http://127.0.0.1:4318/ingest}"
