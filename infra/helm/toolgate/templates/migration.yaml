apiVersion: batch/v1
kind: Job
metadata:
  {{- include "toolgate.metadata" (list . "migrate") | nindent 2 }}
  annotations:
    # A migration that fails stops an upgrade before any pod is replaced. On a first install the database comes first.
    helm.sh/hook: post-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {{- include "toolgate.selector" (list . "migrate") | nindent 8 }}
    spec:
      {{- include "toolgate.podSecurity" 1000 | nindent 6 }}
      restartPolicy: Never
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.defaults.nodeSelector }}
      tolerations: {{ toJson .Values.defaults.tolerations }}
      containers:
        - name: migrate
          {{- include "toolgate.image" (list . dict) | nindent 10 }}
          {{- include "toolgate.containerSecurity" . | nindent 10 }}
          args: [migrate]
          env: {{- include "toolgate.databaseEnv" . | nindent 12 }}
          resources: {{ toJson .Values.defaults.resources }}
          volumeMounts: {{- include "toolgate.caMounts" .Values | indent 12 }}
      volumes: {{- include "toolgate.caVolumes" .Values | indent 8 }}
