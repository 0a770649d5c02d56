{{/* Short enough for the longest suffix to fit a 63-character name. */}}
{{- define "toolgate.name" -}}
{{- contains "toolgate" .Release.Name | ternary .Release.Name (printf "%s-toolgate" .Release.Name) | trunc 43 | trimSuffix "-" -}}
{{- end -}}

{{- define "toolgate.secret" -}}
{{- .Values.existingSecret | default (include "toolgate.name" .) -}}
{{- end -}}

{{/* The helpers below take (list $ component). */}}

{{- define "toolgate.selector" -}}
app.kubernetes.io/name: toolgate
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "toolgate.metadata" -}}
name: {{ include "toolgate.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "toolgate.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end -}}

{{/* Takes the user id. The result meets the `restricted` Pod Security Standard. */}}
{{- define "toolgate.podSecurity" -}}
automountServiceAccountToken: false
# Otherwise a Service named toolgate would set TOOLGATE_PORT.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ . }}
  runAsGroup: {{ . }}
  fsGroup: {{ . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end -}}

{{- define "toolgate.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end -}}

{{/* Takes (list $ overrides), where overrides may set repository and tag. */}}
{{- define "toolgate.image" -}}
{{- $image := (first .).Values.image -}}
{{- $repository := (last .).repository | default $image.repository | required "Set image.repository to where you pushed the Toolgate image." -}}
image: {{ printf "%s:%s" $repository ((last .).tag | default $image.tag | default (first .).Chart.AppVersion | toString) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end -}}

{{/* Takes (list variable secret key). */}}
{{- define "toolgate.secretEnv" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: { name: {{ index . 1 | quote }}, key: {{ index . 2 }} }
{{- end -}}

{{- define "toolgate.busEnv" -}}
{{- if .Values.nats.externalSecret -}}
{{ include "toolgate.secretEnv" (list "NATS_URL" .Values.nats.externalSecret "url") }}
{{- else -}}
{{ include "toolgate.secretEnv" (list "NATS_PASSWORD" (include "toolgate.secret" .) "NATS_PASSWORD") }}
- name: NATS_URL
  value: nats://toolgate:$(NATS_PASSWORD)@{{ include "toolgate.name" . }}-nats:4222
{{- end }}
{{- if .Values.nats.caSecret }}
- name: TOOLGATE_NATS_CA_FILE
  value: /etc/toolgate/nats-ca/ca.crt
{{- end }}
{{- end -}}

{{- define "toolgate.databaseEnv" -}}
{{- if .Values.postgres.externalSecret -}}
{{ include "toolgate.secretEnv" (list "DATABASE_URL" .Values.postgres.externalSecret "url") }}
{{- else -}}
{{ include "toolgate.secretEnv" (list "POSTGRES_PASSWORD" (include "toolgate.secret" .) "POSTGRES_PASSWORD") }}
- name: DATABASE_URL
  value: postgresql://toolgate:$(POSTGRES_PASSWORD)@{{ include "toolgate.name" . }}-postgres:5432/toolgate
{{- end }}
{{- end -}}

{{/* Takes the values. Lists the certificate authorities as volumes; `toolgate.caMounts` mounts them. */}}
{{- define "toolgate.caVolumes" -}}
{{- range $server, $secret := dict "nats" .nats.caSecret "postgres" .postgres.caSecret }}
{{- if $secret }}
- name: {{ $server }}-ca
  secret: { secretName: {{ $secret | quote }}, items: [{ key: ca.crt, path: ca.crt }] }
{{- end }}
{{- end }}
{{- end -}}

{{- define "toolgate.caMounts" -}}
{{- range include "toolgate.caVolumes" . | fromYamlArray }}
- { name: {{ .name }}, mountPath: /etc/toolgate/{{ .name }}, readOnly: true }
{{- end }}
{{- end -}}
