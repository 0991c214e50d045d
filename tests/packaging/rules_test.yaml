rule_files: [../../packaging/monitoring/prometheus-rules.yaml]
tests:
  - name: a healthy daemon raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="oddline"}', values: 1x30}
      - {series: oddline_ready, values: 1x30}
      - {series: 'oddline_sink_healthy{sink="slack"}', values: 1 0 0 1x27}
      - {series: 'oddline_sink_backlog{sink="slack"}', values: 0 4 4 0x27}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 2m, exp_samples: []}
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: every fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="oddline"}', values: 0x30}
      - {series: 'process_start_time_seconds{job="oddline"}', values: 0+60x30}
      - {series: oddline_ready, values: 0x30}
      - {series: oddline_config_last_reload_successful, values: 0x30}
      - {series: 'oddline_source_healthy{source="journal"}', values: 0x30}
      - {series: 'oddline_stream_healthy{stream="app"}', values: 0x30}
      - {series: 'oddline_sink_healthy{sink="slack"}', values: 0x30}
      - {series: 'oddline_sink_backlog{sink="slack"}', values: 3x30}
      - {series: 'oddline_sink_dropped_total{sink="slack"}', values: 0x30}
      - {series: 'oddline_sink_rejected_total{sink="slack"}', values: 0x5 1x24}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="OddlineDown"}', value: 1}
          - {labels: '{alertname="OddlineNotReady"}', value: 1}
          - {labels: '{alertname="OddlineRestarting"}', value: 1}
          - {labels: '{alertname="OddlineReloadRefused"}', value: 1}
          - {labels: '{alertname="OddlineSourceUnhealthy"}', value: 1}
          - {labels: '{alertname="OddlineModelUnusable"}', value: 1}
          - {labels: '{alertname="OddlineSinkFailing"}', value: 1}
          - {labels: '{alertname="OddlineAlertsLost"}', value: 1}
