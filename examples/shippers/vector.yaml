# Sends a source named "logs" to the source {type: http}. ODDLINE_TOKEN holds the token.
sinks:
  oddline:
    type: http
    inputs: [logs]
    uri: http://127.0.0.1:4318/ingest
    encoding: {codec: json}
    compression: gzip
    auth: {strategy: bearer, token: "${ODDLINE_TOKEN}"}
    acknowledgements: {enabled: true}
