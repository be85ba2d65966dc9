groups:
  - name: allot
    rules:
      - alert: AllotHasNoLeader
        expr: absent(allot_leader{namespace="NAMESPACE"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of Allot leads, so no pod is scheduled.
      - alert: AllotIsStalled
        expr: allot_loop_busy_seconds{namespace="NAMESPACE"} > 30
        labels: {severity: critical}
        annotations:
          summary: Scheduling has been at one step for {{ $value | humanizeDuration }}.
      - alert: AllotRejectedQueueFile
        expr: allot_config_last_reload_successful{namespace="NAMESPACE"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The queue file is invalid, and the last good one applies. The ConfigMap's events have the cause.
      - alert: AllotBindsFail
        expr: sum by (namespace, cause) (rate(allot_bind_failures_total{namespace="NAMESPACE"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Binds keep failing ({{ $labels.cause }}). The pods' PodScheduled conditions have the error.
      - alert: AllotQueueWaitsLong
        expr: max by (namespace, queue) (allot_queue_oldest_wait_seconds{namespace="NAMESPACE"}) > LONG_WAIT
        labels: {severity: warning}
        annotations:
          summary: A pod in {{ $labels.queue }} has waited {{ $value | humanizeDuration }}. "allot why" says for what.
      - alert: AllotBudgetNearlySpent
        expr: max by (namespace, kind, name, queue, resource) (allot_budget_spent_ratio{namespace="NAMESPACE"}) >= 0.8
        labels: {severity: info}
        annotations:
          summary: The {{ $labels.kind }} {{ $labels.name }} has spent {{ $value | humanizePercentage }} of its {{ $labels.resource }} budget.
