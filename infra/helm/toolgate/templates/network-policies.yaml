{{- define "toolgate.peers" -}}
{{- range last . }}
- podSelector:
    matchLabels: {{- include "toolgate.selector" (list (first $) .) | nindent 6 }}
{{- end }}
{{- end -}}

{{- if .Values.networkPolicy.enabled }}
{{- $peers := .Values.networkPolicy }}
{{- $apps := keys .Values.apps | sortAlpha }}
{{- $rules := dict }}
{{- range $apps }}
{{- $_ := set $rules . ($peers.metricsFrom | empty | ternary list (list (dict "port" 9464 "from" $peers.metricsFrom))) }}
{{- end }}
{{- $_ := set $rules "gateway" (append $rules.gateway (dict "port" 4000 "from" $peers.gatewayFrom)) }}
{{- if not .Values.nats.externalSecret }}
{{- $services := include "toolgate.peers" (list . $apps) | fromYamlArray }}
{{- $_ := set $rules "nats" (list (dict "port" 4222 "from" (concat $services $peers.busFrom))) }}
{{- end }}
{{- if not .Values.postgres.externalSecret }}
{{- $owners := include "toolgate.peers" (list . (list "key-service" "catalog-service" "registry-service" "migrate")) | fromYamlArray }}
{{- $_ := set $rules "postgres" (list (dict "port" 5432 "from" $owners)) }}
{{- end }}
{{- range $component, $allowed := $rules }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "toolgate.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "toolgate.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $allowed }}
    - ports: [{ port: {{ .port }} }]
      from: {{ toJson .from }}
    {{- end }}
{{- end }}
{{- end }}
