# For `promtool test rules`. Each case has a `prod` that is in trouble and a `calm` that is not.
rule_files: [alerts.yaml]
tests:
  - name: faults in searches count, and callers' mistakes do not
    interval: 1m
    input_series:
      - series: toolgate_operation_duration_seconds_count{namespace="prod", operation="catalog.tools.search"}
        values: 0+100x20
      - series: toolgate_operation_errors_total{namespace="prod", operation="catalog.tools.search", code="internal"}
        values: 0+5x20
      - series: toolgate_operation_duration_seconds_count{namespace="calm", operation="catalog.tools.search"}
        values: 0+100x20
      - series: toolgate_operation_errors_total{namespace="calm", operation="catalog.tools.search", code="forbidden"}
        values: 0+50x20
    promql_expr_test:
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: '{alertname="ToolgateSearchErrors", namespace="prod"}', value: 1 }]

  - name: slow searches
    interval: 1m
    input_series:
      - series: toolgate_operation_duration_seconds_bucket{namespace="prod", operation="registry.skills.search", le="0.25"}
        values: 0+80x20
      - series: toolgate_operation_duration_seconds_bucket{namespace="prod", operation="registry.skills.search", le="1"}
        values: 0+100x20
      - series: toolgate_operation_duration_seconds_bucket{namespace="prod", operation="registry.skills.search", le="+Inf"}
        values: 0+100x20
      - series: toolgate_operation_duration_seconds_bucket{namespace="calm", operation="catalog.tools.search", le="0.25"}
        values: 0+99x20
      - series: toolgate_operation_duration_seconds_bucket{namespace="calm", operation="catalog.tools.search", le="+Inf"}
        values: 0+100x20
    promql_expr_test:
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: '{alertname="ToolgateSearchSlow", namespace="prod"}', value: 1 }]

  - name: our own failures count, and an upstream's or a tool's do not
    interval: 1m
    input_series:
      - { series: 'toolgate_http_requests_total{namespace="prod", route="/mcp", status="503"}', values: 0+9x20 }
      - { series: 'toolgate_http_requests_total{namespace="calm", route="/mcp", status="502"}', values: 0+9x20 }
      - { series: 'toolgate_tool_calls_total{namespace="prod", server="a", outcome="failed"}', values: 0+9x20 }
      - { series: 'toolgate_tool_calls_total{namespace="calm", server="a", outcome="tool_error"}', values: 0+9x20 }
    promql_expr_test:
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="ToolgateRequestsFailing", namespace="prod"}', value: 1 }
          - { labels: '{alertname="ToolgateCallsFailing", namespace="prod"}', value: 1 }

  - name: a critical server that is down or gone
    interval: 1m
    input_series:
      - { series: 'toolgate_server_critical{namespace="prod", server="down"}', values: 1x20 }
      - { series: 'toolgate_server_critical{namespace="prod", server="gone"}', values: 1x20 }
      - { series: 'toolgate_server_up{namespace="prod", server="down"}', values: 0x20 }
      - { series: 'toolgate_server_critical{namespace="calm", server="down"}', values: 1x20 }
      - { series: 'toolgate_server_up{namespace="calm", server="down"}', values: 1x20 }
      - { series: 'toolgate_server_up{namespace="calm", server="minor"}', values: 0x20 }
    promql_expr_test:
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: '{alertname="ToolgateCriticalServerDown", namespace="prod"}', value: 2 }]

  - name: a model that stays down, and a backlog that does not shrink
    interval: 1m
    input_series:
      - { series: 'toolgate_keyword_fallback{namespace="prod", kind="tools"}', values: 1x30 }
      - { series: 'toolgate_index_waiting{namespace="prod", kind="tools"}', values: 40x30 }
      - { series: 'toolgate_keyword_fallback{namespace="calm", kind="tools"}', values: 0x25 1x5 }
      - { series: 'toolgate_index_waiting{namespace="calm", kind="tools"}', values: 9000-100x30 }
    promql_expr_test:
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="ToolgateKeywordFallback", namespace="prod"}', value: 1 }
          - { labels: '{alertname="ToolgateIndexStalled", namespace="prod"}', value: 1 }
