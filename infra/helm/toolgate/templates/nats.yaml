{{- define "toolgate.natsConfig" -}}
max_payload: 64MB
max_pending: 256MB
authorization {
  users: [
    {
      user: toolgate
      password: $PASSWORD_0
      permissions: {
        publish: ["toolgate.private.>", "_INBOX.>"]
        subscribe: ["toolgate.>", "_INBOX.toolgate.>"]
      }
    }
    {{- range $index, $team := .Values.nats.teams }}
    {{- if or (eq .name "toolgate") (not (regexMatch "^[A-Za-z0-9-]+$" .name)) }}
    {{- fail "A name in nats.teams is letters, digits and dashes, and not `toolgate`: it names the inbox that the team may read." }}
    {{- end }}
    {
      user: {{ .name | quote }}
      password: $PASSWORD_{{ add1 $index }}
      permissions: { publish: "toolgate.v1.>", subscribe: "_INBOX.{{ .name }}.>" }
    }
    {{- end }}
  ]
}
{{- end -}}

{{- if not .Values.nats.externalSecret }}
{{- $component := list . "nats" }}
{{- $passwords := list (list (include "toolgate.secret" .) "NATS_PASSWORD") }}
{{- range .Values.nats.teams }}
{{- $passwords = append $passwords (list (required "Each of nats.teams needs a secret." .secret) "password") }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "toolgate.metadata" $component | nindent 2 }}
data:
  nats.conf: | {{- include "toolgate.natsConfig" . | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "toolgate.metadata" $component | nindent 2 }}
spec:
  selector: {{- include "toolgate.selector" $component | nindent 4 }}
  ports:
    - { name: nats, port: 4222 }
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "toolgate.metadata" $component | nindent 2 }}
spec:
  replicas: 1
  # Two servers that do not know of each other would split the services between them.
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "toolgate.selector" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "toolgate.selector" $component | nindent 8 }}
      annotations:
        checksum/config: {{ include "toolgate.natsConfig" . | sha256sum | quote }}
    spec:
      {{- include "toolgate.podSecurity" 1000 | nindent 6 }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      containers:
        - name: nats
          image: {{ .Values.nats.image | quote }}
          {{- include "toolgate.containerSecurity" . | nindent 10 }}
          args: [--config, /etc/toolgate/nats.conf, --http_port, '8222']
          env:
            {{- range $index, $source := $passwords }}
            {{- include "toolgate.secretEnv" (prepend $source (printf "SECRET_%d" $index)) | nindent 12 }}
            # NATS reads a variable as config text, so it needs quotes.
            - { name: PASSWORD_{{ $index }}, value: "'$(SECRET_{{ $index }})'" }
            {{- end }}
          ports:
            - { name: nats, containerPort: 4222 }
          readinessProbe:
            httpGet: { path: /healthz, port: 8222 }
            periodSeconds: 1
          livenessProbe:
            httpGet: { path: /healthz, port: 8222 }
          resources: {{ toJson .Values.nats.resources }}
          volumeMounts:
            - { name: config, mountPath: /etc/toolgate, readOnly: true }
      volumes:
        - { name: config, configMap: { name: {{ include "toolgate.name" . }}-nats } }
{{- end }}
