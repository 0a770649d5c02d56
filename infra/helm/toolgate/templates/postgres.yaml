{{- if not .Values.postgres.externalSecret }}
{{- $component := list . "postgres" }}
apiVersion: v1
kind: Service
metadata: {{- include "toolgate.metadata" $component | nindent 2 }}
spec:
  selector: {{- include "toolgate.selector" $component | nindent 4 }}
  ports:
    - { name: postgres, port: 5432 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "toolgate.metadata" $component | nindent 2 }}
spec:
  serviceName: {{ include "toolgate.name" . }}-postgres
  replicas: 1
  selector:
    matchLabels: {{- include "toolgate.selector" $component | nindent 6 }}
  template:
    metadata:
      labels: {{- include "toolgate.selector" $component | nindent 8 }}
    spec:
      {{- include "toolgate.podSecurity" 999 | nindent 6 }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      containers:
        - name: postgres
          image: {{ .Values.postgres.image | quote }}
          {{- include "toolgate.containerSecurity" . | nindent 10 }}
          env:
            - { name: POSTGRES_USER, value: toolgate }
            - { name: PGDATA, value: /var/lib/postgresql/pgdata }
            {{- include "toolgate.secretEnv" (list "POSTGRES_PASSWORD" (include "toolgate.secret" .) "POSTGRES_PASSWORD") | nindent 12 }}
          ports:
            - { name: postgres, containerPort: 5432 }
          readinessProbe:
            exec: { command: [pg_isready, -h, 127.0.0.1, -U, toolgate] }
            periodSeconds: 3
          resources: {{ toJson .Values.postgres.resources }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql }
            - { name: run, mountPath: /var/run/postgresql }
            - { name: tmp, mountPath: /tmp }
            - { name: shm, mountPath: /dev/shm }
      volumes:
        - { name: run, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - { name: shm, emptyDir: { medium: Memory, sizeLimit: 256Mi } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.postgres.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.postgres.storage }} }
{{- end }}
