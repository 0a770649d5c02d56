{{- $derived := dict "toolgate" dict "general_settings" dict }}
{{- with .Values.ingress }}
{{- if .enabled }}
{{- if not .trustedProxyRanges }}
{{- fail "Set ingress.trustedProxyRanges to the addresses of the ingress controller's pods, or every client will seem to be the controller." }}
{{- end }}
{{- $_ := set $derived.general_settings "mcp_trusted_proxy_ranges" .trustedProxyRanges }}
{{- $_ := set $derived.toolgate "public_url" (printf "https://%s" .host) }}
{{- end }}
{{- end }}
{{- with .Values.publicUrl }}
{{- $_ := set $derived.toolgate "public_url" . }}
{{- end }}
{{- if .Values.model.existingClaim }}
{{- $_ := set $derived.toolgate "embeddings" (dict "model" "/model") }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "toolgate.metadata" (list . "config") | nindent 2 }}
data:
  config.yaml: | {{- mergeOverwrite $derived (deepCopy .Values.config) | toYaml | nindent 4 }}
