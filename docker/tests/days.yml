# The rules that look back over days. A sample is 5 minutes: 12 an hour, 288 a day.
# Each check lists all that is firing, so it also shows that every other rule is quiet.
rule_files: [../rules.yml]
evaluation_interval: 10m
tests:
  - name: posts stop on both servers, at an hour that was busy yesterday
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x576
      - series: earlyrisk_posts_total{job="earlyrisk", instance="a"}
        values: 0+5x300 1500x100
      - series: earlyrisk_posts_total{job="earlyrisk", instance="b"}
        values: 0+5x330 1650x70
    promql_expr_test:
      - expr: &firing 'count by (alertname, instance, detector) (ALERTS{alertstate="firing"})'
        eval_time: 27h
        exp_samples: []
      - expr: *firing
        eval_time: 30h
        exp_samples:
          - {labels: '{alertname="EarlyRiskNoIngest"}', value: 1}

  - name: a restart does not stop posts
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x576
      - series: earlyrisk_posts_total{job="earlyrisk", instance="a"}
        values: 0+5x300 0+1x100
    promql_expr_test:
      - {expr: *firing, eval_time: 25h30m, exp_samples: []}
      - {expr: *firing, eval_time: 27h, exp_samples: []}

  - name: a small server may be silent
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x576
      - series: earlyrisk_posts_total{job="earlyrisk", instance="a"}
        values: 0+1x300 300x100
    promql_expr_test:
      - {expr: *firing, eval_time: 30h, exp_samples: []}

  - name: last week outranks yesterday, and was silent for its first day
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x2592
      - series: earlyrisk_posts_total{job="earlyrisk", instance="a"}
        values: 0x287 0+5x1727 8635x400
    promql_expr_test:
      - {expr: *firing, eval_time: 7d12h, exp_samples: []}
      - expr: *firing
        eval_time: 8d6h
        exp_samples:
          - {labels: '{alertname="EarlyRiskNoIngest"}', value: 1}

  - name: an alert waits a day, with no series for the feed, until it is read
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x576
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="d"}
        values: 0x11 1x564
      - series: earlyrisk_requests_total{job="earlyrisk", instance="b", route="/v1/alerts", status="200"}
        values: _x360 1+1x5 6x200
    promql_expr_test:
      - {expr: *firing, eval_time: 24h, exp_samples: []}
      - expr: *firing
        eval_time: 26h
        exp_samples:
          - {labels: '{alertname="EarlyRiskAlertsUnread"}', value: 1}
      - {expr: *firing, eval_time: 31h, exp_samples: []}

  - name: a reading before the alert, or one that fails, does not count
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x576
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="d"}
        values: 0x23 1x552
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/alerts", status="200"}
        values: 0x11 1x564
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/alerts", status="422"}
        values: 0+1x576
    promql_expr_test:
      - expr: *firing
        eval_time: 28h
        exp_samples:
          - {labels: '{alertname="EarlyRiskAlertsUnread"}', value: 1}

  - name: one reading of the feed, on another server, is enough for good
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x864
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="d"}
        values: 0x11 1x852
      - series: up{job="earlyrisk", instance="b"}
        values: 1x864
      - series: earlyrisk_requests_total{job="earlyrisk", instance="b", route="/v1/alerts", status="200"}
        values: _x24 1x840
    promql_expr_test:
      - {expr: *firing, eval_time: 26h, exp_samples: []}
      - {expr: *firing, eval_time: 3d, exp_samples: []}

  - name: so is a review, and a restart is not an alert
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x864
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="d"}
        values: 0x11 1x87 0x764
      - series: earlyrisk_reviews_total{job="earlyrisk", instance="b", detector="d", outcome="dismissed"}
        values: 0x23 1x840
    promql_expr_test:
      - {expr: *firing, eval_time: 26h, exp_samples: []}
      - {expr: *firing, eval_time: 3d, exp_samples: []}

  - name: the rate rises, falls, or holds through a restart and a new server
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x864
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/alerts", status="200"}
        values: 0+1x864
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="up"}
        values: 0+1x576 576+5x287
      - series: earlyrisk_score_count{job="earlyrisk", instance="a", detector="up"}
        values: 0+100x864
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="down"}
        values: 0+1x576 576x287
      - series: earlyrisk_score_count{job="earlyrisk", instance="a", detector="down"}
        values: 0+100x864
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="d"}
        values: 0+1x576 0+1x287
      - series: earlyrisk_score_count{job="earlyrisk", instance="a", detector="d"}
        values: 0+100x576 0+100x287
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="b", detector="d"}
        values: _x576 0+1x288
      - series: earlyrisk_score_count{job="earlyrisk", instance="b", detector="d"}
        values: _x576 0+50x288
    promql_expr_test:
      - {expr: *firing, eval_time: 2d, exp_samples: []}
      - expr: *firing
        eval_time: 3d
        exp_samples:
          - {labels: '{alertname="EarlyRiskAlertRateDrift", detector="up"}', value: 1}
          - {labels: '{alertname="EarlyRiskAlertRateDrift", detector="down"}', value: 1}

  - name: four times the alerts from four times the posts is no drift
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x2016
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/alerts", status="200"}
        values: 0+1x1728
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="d"}
        values: 0+1x1440 1440+4x287
      - series: earlyrisk_score_count{job="earlyrisk", instance="a", detector="d"}
        values: 0+100x1440 144000+400x287
    promql_expr_test:
      - {expr: *firing, eval_time: 6d, exp_samples: []}

  - name: a handful of alerts, or a short history, is no drift
    interval: 5m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x864
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/alerts", status="200"}
        values: 0+1x864
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="few"}
        values: 0x699 9x164
      - series: earlyrisk_score_count{job="earlyrisk", instance="a", detector="few"}
        values: 0+1x864
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="new"}
        values: _x560 0x15 0+5x288
      - series: earlyrisk_score_count{job="earlyrisk", instance="a", detector="new"}
        values: _x560 0+100x304
    promql_expr_test:
      - {expr: *firing, eval_time: 3d, exp_samples: []}
