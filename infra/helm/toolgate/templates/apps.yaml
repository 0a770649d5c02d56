{{- range $app, $overrides := .Values.apps }}
{{- $settings := mergeOverwrite (deepCopy $.Values.defaults) $overrides }}
{{- $component := list $ $app }}
{{- $isGateway := eq $app "gateway" }}
{{- $hasModel := and $.Values.model.existingClaim (has $app (list "catalog-service" "registry-service")) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "toolgate.metadata" $component | nindent 2 }}
spec:
  {{- if not $settings.autoscaling.enabled }}
  replicas: {{ $settings.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "toolgate.selector" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "toolgate.selector" $component | nindent 8 }}
      annotations: {{- merge (deepCopy $settings.podAnnotations) (dict "prometheus.io/scrape" "true" "prometheus.io/port" "9464") | toYaml | nindent 8 }}
    spec:
      {{- include "toolgate.podSecurity" 1000 | nindent 6 }}
      # A service has 60 s to drain, after the gateway's preStop delay.
      terminationGracePeriodSeconds: 75
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $settings.nodeSelector }}
      tolerations: {{ toJson $settings.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "toolgate.selector" $component | nindent 14 }}
      containers:
        - name: {{ $app }}
          {{- include "toolgate.image" (list $ $settings.image) | nindent 10 }}
          {{- include "toolgate.containerSecurity" . | nindent 10 }}
          args: [{{ if not $settings.image.repository }}serve, --only, {{ $app }}, {{ end }}{{ $isGateway | ternary "--metrics-port" "--port" }}, '9464']
          ports:
            - { name: metrics, containerPort: 9464 }
            {{- if $isGateway }}
            - { name: http, containerPort: 4000 }
          lifecycle:
            preStop:
              exec: { command: [sleep, '10'] }
            {{- end }}
          envFrom: {{ toJson $.Values.envFrom }}
          env:
            - { name: TOOLGATE_CONFIG, value: /etc/toolgate/config/config.yaml }
            {{- range list "LITELLM_MASTER_KEY" "TOOLGATE_SECRET" }}
            {{- include "toolgate.secretEnv" (list . (include "toolgate.secret" $) .) | nindent 12 }}
            {{- end }}
            {{- include "toolgate.busEnv" $ | nindent 12 }}
            {{- if not (has $app (list "gateway" "executor-service")) }}
            {{- include "toolgate.databaseEnv" $ | nindent 12 }}
            {{- end }}
            {{- with $.Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          # These probes check only this pod, so that a gateway keeps serving and can report which other service is down.
          startupProbe:
            httpGet: { path: /health/liveliness, port: metrics }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /health/liveliness, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /health/readiness, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson $settings.resources }}
          volumeMounts:
            - { name: config, mountPath: /etc/toolgate/config, readOnly: true }
            - { name: home, mountPath: /home/node }
            - { name: tmp, mountPath: /tmp }
            {{- if $hasModel }}
            - { name: model, mountPath: /model, subPath: {{ $.Values.model.subPath | quote }}, readOnly: true }
            {{- end }}
            {{- include "toolgate.caMounts" $.Values | indent 12 }}
      volumes:
        - { name: config, configMap: { name: {{ include "toolgate.name" $ }}-config } }
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        {{- if $hasModel }}
        - name: model
          persistentVolumeClaim: { claimName: {{ $.Values.model.existingClaim | quote }}, readOnly: true }
        {{- end }}
        {{- include "toolgate.caVolumes" $.Values | indent 8 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "toolgate.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: {{ $settings.maxUnavailable }}
  selector:
    matchLabels: {{- include "toolgate.selector" $component | nindent 6 }}
{{- with $settings.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "toolgate.metadata" $component | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "toolgate.name" $ }}-{{ $app }} }
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ .cpuPercent }} }
{{- end }}
{{- end }}
{{- end }}
