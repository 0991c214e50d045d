# An exporter to the source {type: http}; add it to a logs pipeline. ODDLINE_TOKEN holds the token.
exporters:
  otlphttp/oddline:
    logs_endpoint: http://127.0.0.1:4318/v1/logs
    headers:
      Authorization: "Bearer ${env:ODDLINE_TOKEN}"
