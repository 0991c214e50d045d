# Sends every record to the source {type: http}. ODDLINE_TOKEN holds the token.
service:
  scheduler.cap: 30  # By default a retry after an outage may wait for 33 minutes.

pipeline:
  outputs:
    - name: http
      match: "*"
      host: 127.0.0.1
      port: 4318
      uri: /ingest
      format: json
      compress: gzip
      header:
        - Authorization Bearer ${ODDLINE_TOKEN}
      retry_limit: no_limits  # By default a batch is dropped after one retry.
