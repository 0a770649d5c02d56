{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "toolgate.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "toolgate.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    # The database outlives the release, and is of no use without these.
    helm.sh/resource-policy: keep
data:
  {{- range $name, $prefix := dict "LITELLM_MASTER_KEY" "sk-" "TOOLGATE_SECRET" "" "NATS_PASSWORD" "" "POSTGRES_PASSWORD" "" }}
  {{ $name }}: {{ get $kept $name | default (print $prefix (randAlphaNum 43) | b64enc) | quote }}
  {{- end }}
{{- end }}
