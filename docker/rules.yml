# For the servers of one store, scraped as the job `earlyrisk`. See docs/monitoring.md.
# Counters are summed after `increase`, which sees a restart only in a single series.
groups:
  - name: earlyrisk
    rules:
      # A status has no series until it first occurs, and `increase` misses what a series starts
      # with. So one that is new, on a server that was already being scraped, counts in full.
      - record: earlyrisk:requests:increase10m
        expr: |
          sum by (job, instance, route, status) (
            (
              earlyrisk_requests_total{route=~"/v1/.*"}
              unless earlyrisk_requests_total offset 10m
              and on (job, instance) up offset 10m == 1
            )
            or increase(earlyrisk_requests_total{route=~"/v1/.*"}[10m])
          )

      # A limit of 0 is unknown. One below 0 is a disk that is already too full.
      - record: earlyrisk:store_used:ratio
        expr: max by (job) (earlyrisk_store_used_bytes / clamp_min(earlyrisk_store_limit_bytes != 0, 1))

      # These two hold the present time, and exist only just after their event.
      - record: earlyrisk:alert_raised:time
        expr: timestamp(sum by (job) (increase(earlyrisk_alerts_total[10m])) > 0)

      - record: earlyrisk:alerts_seen:time
        expr: |
          timestamp(
            sum by (job) (earlyrisk:requests:increase10m{route="/v1/alerts", status="200"}) > 0
            or sum by (job) (increase(earlyrisk_reviews_total[10m])) > 0
          )

      # The last day's alerts over those due at the week before's rate per post. Adding 10 to each
      # keeps small counts near 1. It needs more posts in that week than in the day.
      - record: earlyrisk:alerts:drift1d
        expr: |
          (10 + sum by (job, detector) (increase(earlyrisk_alerts_total[1d])))
          / (
            10 + sum by (job, detector) (increase(earlyrisk_alerts_total[1w] offset 1d)) * (
              sum by (job, detector) (increase(earlyrisk_score_count[1d]))
              / sum by (job, detector) (increase(earlyrisk_score_count[1w] offset 1d))
              < 1
            )
          )

      - alert: EarlyRiskDown
        expr: up{job="earlyrisk"} == 0 or absent(up{job="earlyrisk"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ or $labels.instance "earlyrisk" }} cannot be scraped.'
          remedy: Read its log and start it again. If it is running, check Prometheus's targets.

      - alert: EarlyRiskStoreDown
        expr: earlyrisk_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its store, and refuses posts."
          remedy: >-
            Check Redis and the network to it, or SQLite's disk. The server carries on by itself;
            then resend the refused posts, with their ids.

      - alert: EarlyRiskStalled
        expr: |
          min_over_time(earlyrisk_queue_posts[10m]) > 0
          unless on (job, instance) increase(earlyrisk_stage_seconds_count[10m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has posts waiting, and is judging none."
          remedy: Check its device and its log, restart it, and resend the posts with their ids.

      # By route, or a feed that is polled every second would hide posts that all fail.
      - alert: EarlyRiskErrors
        expr: |
          (sum without (status) (earlyrisk:requests:increase10m{status=~"5.."}) >= 5)
          / sum without (status) (earlyrisk:requests:increase10m)
          > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} fails {{ $value | humanizePercentage }} of requests to
            {{ $labels.route }}.
          remedy: >-
            A 503 is a store that is down or full. For a 500, the log's error line gives the place.

      # Backfill is meant to be refused often, and advances only while no live work is waiting.
      - alert: EarlyRiskSaturated
        expr: |
          (sum without (status) (earlyrisk:requests:increase10m{status="429"}) >= 20)
          / sum without (status) (earlyrisk:requests:increase10m)
          > 0.05
          unless on (job, instance) increase(earlyrisk_changes_total{kind="backfill"}[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            The queue of {{ $labels.instance }} is full, and refuses
            {{ $value | humanizePercentage }} of requests to {{ $labels.route }}.
          remedy: >-
            Add a server or a GPU, and send history as backfill. A longer queue helps only with bursts.

      - alert: EarlyRiskSlow
        expr: |
          histogram_quantile(0.9, rate(earlyrisk_small_request_seconds_bucket[10m])) > 1
          and increase(earlyrisk_small_request_seconds_count[10m]) >= 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} takes {{ $value | humanizeDuration }} or more over one small
            request in ten.
          remedy: >-
            See which stage has the time. For load and commit, look at the store and its disk; for
            the others, add cores, a server or a GPU.

      - alert: EarlyRiskStoreFilling
        expr: earlyrisk:store_used:ratio > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The store is {{ $value | humanizePercentage }} full. Once full, it refuses posts.
          remedy: >-
            Raise Redis's maxmemory or free SQLite's disk, set --retention-days, or erase old cohorts.

      # Against the same hour last week, or yesterday while there is no last week, so that quiet
      # nights and weekends do not count.
      - alert: EarlyRiskNoIngest
        expr: |
          sum by (job) (increase(earlyrisk_posts_total[1h])) == 0
          and (
            sum by (job) (increase(earlyrisk_posts_total[1h] offset 1w))
            or sum by (job) (increase(earlyrisk_posts_total[1h] offset 1d))
          ) >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No live post has come for an hour, at a time that usually has some.
          remedy: Check the sender and its key, and look in the log for 401, 403 and 422.

      - alert: EarlyRiskAlertsUnread
        expr: |
          max_over_time(earlyrisk:alert_raised:time[1w])
          unless max_over_time(earlyrisk:alerts_seen:time[1w])
            >= max_over_time(earlyrisk:alert_raised:time[1w])
        for: 1d
        labels: {severity: critical}
        annotations:
          summary: An alert has waited a day, in which nobody read the feed or made a review.
          remedy: >-
            Review the open alerts in the console, and check `earlyrisk alerts forward` or whatever
            else polls /v1/alerts.

      - alert: EarlyRiskAlertRateDrift
        expr: earlyrisk:alerts:drift1d > 3 or earlyrisk:alerts:drift1d < 1 / 3
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.detector }} raises about {{ $value | printf "%.2g" }} times its usual alerts
            per post.
          remedy: >-
            Look for a new model or threshold, a replay, or a change in the text that is sent. If
            there is none, read some of the alerts, as the community itself may have changed.
