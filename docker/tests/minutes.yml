# The rules that act within minutes. `a` and `b` are two servers; `_` is a missing sample.
# Each check lists all that is firing, so it also shows that every other rule is quiet.
rule_files: [../rules.yml]
evaluation_interval: 1m
tests:
  - name: an idle server
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_store_up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_queue_posts{job="earlyrisk", instance="a"}
        values: 0x40
      - series: earlyrisk_posts_total{job="earlyrisk", instance="a"}
        values: 0x40
      - series: earlyrisk_alerts_total{job="earlyrisk", instance="a", detector="d"}
        values: 0x40
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="a", le="1.0"}
        values: 0x40
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="a", le="5.0"}
        values: 0x40
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="a", le="+Inf"}
        values: 0x40
      - series: earlyrisk_small_request_seconds_count{job="earlyrisk", instance="a"}
        values: 0x40
      - series: earlyrisk_store_used_bytes{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_store_limit_bytes{job="earlyrisk", instance="a"}
        values: 100x40
    promql_expr_test:
      - expr: &firing 'count by (alertname, instance, detector) (ALERTS{alertstate="firing"})'
        eval_time: 40m
        exp_samples: []

  - name: one server stays down, and the other only restarts
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1 0x20
      - series: up{job="earlyrisk", instance="b"}
        values: 1 0 0 0 1x20
    promql_expr_test:
      - {expr: *firing, eval_time: 3m, exp_samples: []}
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="EarlyRiskDown", instance="a"}', value: 1}

  - name: there is no target at all
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="EarlyRiskDown"}', value: 1}

  - name: one server loses the store, and the other for a moment
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_store_up{job="earlyrisk", instance="a"}
        values: 1 0x10
      - series: earlyrisk_store_up{job="earlyrisk", instance="b"}
        values: 1 0 1x10
    promql_expr_test:
      - {expr: *firing, eval_time: 2m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="EarlyRiskStoreDown", instance="a"}', value: 1}

  - name: a queue is stalled only if no stage ends
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_queue_posts{job="earlyrisk", instance="a"}
        values: 9x20
      - series: earlyrisk_stage_seconds_count{job="earlyrisk", instance="a", stage="embed"}
        values: 7x20
      - series: earlyrisk_queue_posts{job="earlyrisk", instance="b"}
        values: 9x20
      - series: earlyrisk_stage_seconds_count{job="earlyrisk", instance="b", stage="embed"}
        values: 0+1x20
      - series: earlyrisk_queue_posts{job="earlyrisk", instance="c"}
        values: 9x20
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="EarlyRiskStalled", instance="a"}', value: 1}
          - {labels: '{alertname="EarlyRiskStalled", instance="c"}', value: 1}

  - name: a healthy server and a polled feed do not hide failing posts
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: up{job="earlyrisk", instance="b"}
        values: 1x40
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/posts", status="503"}
        values: 0+1x20
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/alerts", status="200"}
        values: 0+600x20
      - series: earlyrisk_requests_total{job="earlyrisk", instance="b", route="/v1/posts", status="200"}
        values: 0+600x20
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="EarlyRiskErrors", instance="a"}', value: 1}

  - name: failures count though their series starts with them
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/posts", status="200"}
        values: 0+5x40
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/posts", status="500"}
        values: _x15 30x25
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - expr: *firing
        eval_time: 22m
        exp_samples:
          - {labels: '{alertname="EarlyRiskErrors", instance="a"}', value: 1}
      - {expr: *firing, eval_time: 30m, exp_samples: []}

  - name: old failures do not count when scraping starts
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/posts", status="500"}
        values: 30x40
    promql_expr_test:
      - {expr: *firing, eval_time: 7m, exp_samples: []}

  - name: nor when it resumes
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 0x14 1x25
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/posts", status="500"}
        values: _x15 30x25
    promql_expr_test:
      - {expr: *firing, eval_time: 22m, exp_samples: []}

  - name: few failures, a small share, probes and a restart are not errors
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/posts", status="500"}
        values: 0x10 2x10
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/readyz", status="503"}
        values: 0+4x20
      - series: up{job="earlyrisk", instance="b"}
        values: 1x40
      - series: earlyrisk_requests_total{job="earlyrisk", instance="b", route="/v1/posts", status="200"}
        values: 9000+100x12 0+100x7
      - series: earlyrisk_requests_total{job="earlyrisk", instance="b", route="/v1/posts", status="500"}
        values: 900+1x12 0+1x7
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}

  - name: refusals are saturation unless backfill advances
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/posts", status="429"}
        values: 0+30x30
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/posts", status="200"}
        values: 0+30x30
      - series: earlyrisk_changes_total{job="earlyrisk", instance="a", kind="backfill"}
        values: 0x30
      - series: earlyrisk_requests_total{job="earlyrisk", instance="b", route="/v1/posts", status="429"}
        values: 0+30x30
      - series: earlyrisk_changes_total{job="earlyrisk", instance="b", kind="backfill"}
        values: 0+1000x30
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="EarlyRiskSaturated", instance="a"}', value: 1}

  - name: a burst of refusals is not saturation
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_requests_total{job="earlyrisk", instance="a", route="/v1/posts", status="429"}
        values: _x12 500x28
    promql_expr_test:
      - {expr: *firing, eval_time: 21m, exp_samples: []}
      - {expr: *firing, eval_time: 30m, exp_samples: []}

  - name: one server is slow, and another has too few requests to tell
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="a", le="1.0"}
        values: 0+8x30
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="a", le="5.0"}
        values: 0+10x30
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="a", le="+Inf"}
        values: 0+10x30
      - series: earlyrisk_small_request_seconds_count{job="earlyrisk", instance="a"}
        values: 0+10x30
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="b", le="1.0"}
        values: 0x30
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="b", le="5.0"}
        values: 0+1x30
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="b", le="+Inf"}
        values: 0+1x30
      - series: earlyrisk_small_request_seconds_count{job="earlyrisk", instance="b"}
        values: 0+1x30
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="EarlyRiskSlow", instance="a"}', value: 1}

  - name: slow rounds, a few slow posts and a restart are not slowness
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="a", le="1.0"}
        values: 0+95x15 0+95x14
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="a", le="5.0"}
        values: 0+100x15 0+100x14
      - series: earlyrisk_small_request_seconds_bucket{job="earlyrisk", instance="a", le="+Inf"}
        values: 0+100x15 0+100x14
      - series: earlyrisk_small_request_seconds_count{job="earlyrisk", instance="a"}
        values: 0+100x15 0+100x14
      - series: earlyrisk_request_seconds_bucket{job="earlyrisk", instance="a", route="/v1/posts", le="1.0"}
        values: 0x30
      - series: earlyrisk_request_seconds_bucket{job="earlyrisk", instance="a", route="/v1/posts", le="+Inf"}
        values: 0+10x30
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: []}

  - name: a shared store that fills is reported once
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_store_used_bytes{job="earlyrisk", instance="a"}
        values: 70x15 90x15
      - series: earlyrisk_store_limit_bytes{job="earlyrisk", instance="a"}
        values: 100x31
      - series: earlyrisk_store_used_bytes{job="earlyrisk", instance="b"}
        values: 70x15 90x15
      - series: earlyrisk_store_limit_bytes{job="earlyrisk", instance="b"}
        values: 100x31
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="EarlyRiskStoreFilling"}', value: 1}

  - name: an unknown limit is not full, and a negative one is
    interval: 1m
    input_series:
      - series: up{job="earlyrisk", instance="a"}
        values: 1x40
      - series: earlyrisk_store_used_bytes{job="earlyrisk", instance="a"}
        values: 90x31
      - series: earlyrisk_store_limit_bytes{job="earlyrisk", instance="a"}
        values: 0x15 -5x15
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: []}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="EarlyRiskStoreFilling"}', value: 1}
