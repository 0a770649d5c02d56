# Each alert has an entry in the runbook, in docs/operations/observability.md.
groups:
  - name: toolgate
    rules:
      - alert: ToolgateSearchErrors
        expr: |
          sum by (namespace) (rate(toolgate_operation_errors_total{operation=~".*[.]search|catalog[.]search[.]find", code=~"internal|unavailable|timeout"}[5m]))
            / sum by (namespace) (rate(toolgate_operation_duration_seconds_count{operation=~".*[.]search|catalog[.]search[.]find"}[5m]))
            > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value | humanizePercentage }} of searches fail'
          runbook: docs/operations/observability.md#toolgatesearcherrors

      - alert: ToolgateSearchSlow
        expr: |
          histogram_quantile(0.95,
            sum by (namespace, le) (rate(toolgate_operation_duration_seconds_bucket{operation=~".*[.]search|catalog[.]search[.]find"}[5m]))
          ) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One search in twenty takes more than 250 ms
          runbook: docs/operations/observability.md#toolgatesearchslow

      - alert: ToolgateRequestsFailing
        expr: |
          sum by (namespace) (rate(toolgate_http_requests_total{status=~"500|503", route!~"/health/.*"}[5m]))
            / sum by (namespace) (rate(toolgate_http_requests_total{route!~"/health/.*"}[5m]))
            > 0.01
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value | humanizePercentage }} of HTTP requests end in 500 or 503'
          runbook: docs/operations/observability.md#toolgaterequestsfailing

      - alert: ToolgateCriticalServerDown
        # It also fires for a server that is gone, or when no catalog reports.
        expr: |
          max by (namespace, server) (toolgate_server_critical)
            unless max by (namespace, server) (toolgate_server_up) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The server {{ $labels.server }} is down
          runbook: docs/operations/observability.md#toolgatecriticalserverdown

      - alert: ToolgateCallsFailing
        expr: |
          sum by (namespace, server) (rate(toolgate_tool_calls_total{outcome="failed"}[5m]))
            / sum by (namespace, server) (rate(toolgate_tool_calls_total[5m]))
            > 0.2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of calls to {{ $labels.server }} fail'
          runbook: docs/operations/observability.md#toolgatecallsfailing

      - alert: ToolgateKeywordFallback
        expr: max by (namespace, kind) (toolgate_keyword_fallback) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Keywords alone rank {{ $labels.kind }}, since the embedding model is not working
          runbook: docs/operations/observability.md#toolgatekeywordfallback

      - alert: ToolgateIndexStalled
        expr: |
          min by (namespace, kind) (toolgate_index_waiting) > 0
            and min by (namespace, kind) (toolgate_index_waiting) >= min by (namespace, kind) (toolgate_index_waiting offset 10m)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} {{ $labels.kind }} wait for a vector, and the number is not falling'
          runbook: docs/operations/observability.md#toolgateindexstalled
