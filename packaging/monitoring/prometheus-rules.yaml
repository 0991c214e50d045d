# Alerts on oddline's own health. They expect the scrape job to be named "oddline".
groups:
  - name: oddline
    rules:
      - alert: OddlineDown
        expr: up{job="oddline"} == 0 or absent(up{job="oddline"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: oddline is not answering, so logs may be unwatched
          description: See `systemctl status oddline` on {{ $labels.instance }}.

      - alert: OddlineNotReady
        expr: oddline_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: oddline is not taking in logs
          description: "`oddline status` says why. The usual cause is a full disk."

      - alert: OddlineRestarting
        expr: changes(process_start_time_seconds{job="oddline"}[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: oddline keeps restarting
          description: See `journalctl -u oddline`.

      - alert: OddlineReloadRefused
        expr: oddline_config_last_reload_successful == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: oddline is running an old configuration
          description: The file on disk was refused, so a restart would fail. Run `oddline check-config`.

      - alert: OddlineSourceUnhealthy
        expr: oddline_source_healthy == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: oddline cannot read source {{ $labels.source }}
          description: "`oddline status` says why."

      - alert: OddlineModelUnusable
        expr: oddline_stream_healthy == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: oddline cannot load the model of stream {{ $labels.stream }}
          description: "`oddline status` says why."

      - alert: OddlineSinkFailing
        expr: oddline_sink_healthy == 0 and oddline_sink_backlog > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: oddline cannot deliver alerts to {{ $labels.sink }}
          description: They stay queued. `oddline status` says why.

      - alert: OddlineAlertsLost
        expr: increase(oddline_sink_dropped_total[1h]) + increase(oddline_sink_rejected_total[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: Alerts for {{ $labels.sink }} were rejected or pushed out of a full queue
          description: The incidents are still stored; see `oddline incidents`.
