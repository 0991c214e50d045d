# A tour of oddline's settings. Only `sources` is needed; copy what you want.
# Relative paths start at this file's folder.

state_dir: /var/lib/oddline
log_level: info                 # debug, info, warning or error
workers: 0                      # threads that score streams; 0 chooses from the number of cores

http:                           # the page, the API, /metrics, /healthz and /readyz
  listen: 127.0.0.1:9514
  external_url: https://oddline.example.org   # where links in alerts point
  # tls: {certificate: tls/cert.pem, key: tls/key.pem}
  # token_file: token           # by default a token is made in state_dir

limits:
  max_memory: 512MiB            # for the whole process
  incident_retention: 90d
  max_incidents: 100000
  max_outbox: 10000             # undelivered alerts per destination

sources:                        # sources.md has every key
  - type: journal               # one stream per unit, such as journal/ssh.service
  - type: file
    paths: [/var/log/shop/*.log]
    stream: shop
  - type: tcp                   # plain lines
    listen: 127.0.0.1:5140
    stream: shop
  - type: syslog
    listen: 127.0.0.1:5514
    stream: network
  - type: http                  # Fluent Bit, Vector and OTLP
    listen: 127.0.0.1:4318
    token: {credential: ingest-token}
    stream: cluster
  - type: kafka                 # instances in one group share the partitions; see scaling.md
    brokers: [kafka1.example.org:9092]
    topic: logs
    changelog: logs-oddline     # compacted, with as many partitions as the topic
    stream: fleet

streams:                        # a stream that is not named here has the defaults
  shop:
    sensitivity: normal         # low, normal or high
    ignore: ['GET /healthz']    # RE2 patterns that never alert
    always: ['payment .* declined by fraud check']
    quiet_period: 10m           # an incident resolves after this long without a record
    # model: shop.model         # made by `oddline train`
  network:
    key: host                   # one model per host, program, unit or container
    max_streams: 500
    max_terms: 200000
    max_patterns: 30000

sinks:
  - type: stdout

  - type: file
    path: /var/log/oddline/alerts.jsonl

  - type: alertmanager
    urls: [http://alertmanager-1.example.org:9093, http://alertmanager-2.example.org:9093]
    labels: {team: shop}
    hold: 6m                    # keep it above Alertmanager's group_wait and group_interval
    resend: 30s

  - type: webhook
    name: tickets
    url: https://tickets.example.org/hooks/oddline
    bearer_token: {file: secrets/tickets}     # a secret is a text, {file: PATH} or {credential: NAME}
    headers: {X-Queue: operations}
    timeout: 10s

  - type: slack
    url: {credential: slack-url}
    match: {streams: [shop, journal/nginx*]}
    budget: {alerts: 20, per: 10m}            # more than this is condensed into digests

  - type: mail
    url: smtp://mail.example.org:587          # with STARTTLS; or smtps://
    from: oddline@example.org
    to: [oncall@example.org]
    user: oddline
    password: {credential: mail-password}
    digest: 1h                                # how often to tell of new lines that are only `info`; or none

  - type: pagerduty
    routing_key: {credential: pagerduty-key}
    match: {kinds: [unusual, silence]}        # it hears only `critical`, unless `severities` says otherwise

  - type: syslog
    transport: tcp              # unix (the default, /dev/log), udp or tcp
    address: siem.example.org:514
    facility: local3

  - type: kafka
    brokers: [kafka1.example.org:9093, kafka2.example.org:9093]
    topic: oddline-alerts
    properties: {security.protocol: ssl}   # librdkafka's own
