# oddline's configuration. As shipped it watches this machine's journal, one stream per unit, and writes
# alerts to a file. Every setting is shown in /usr/share/doc/oddline/example.yaml.
#
#   sudo oddline check-config        finds mistakes
#   sudo oddline test-alert          proves the sinks
#   sudo systemctl reload oddline    applies changes

state_dir: /var/lib/oddline

http:
  listen: 127.0.0.1:9514

sources:
  - type: journal

sinks:
  - type: file
    path: /var/log/oddline/alerts.jsonl
  # - type: alertmanager
  #   urls: [http://127.0.0.1:9093]
