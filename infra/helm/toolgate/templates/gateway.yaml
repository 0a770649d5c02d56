{{- $component := list . "gateway" }}
apiVersion: v1
kind: Service
metadata: {{- include "toolgate.metadata" $component | nindent 2 }}
spec:
  selector: {{- include "toolgate.selector" $component | nindent 4 }}
  ports:
    - { name: http, port: 4000, targetPort: http }
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "toolgate.metadata" $component | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  tls:
    - hosts: [{{ required "Set ingress.host." .host | quote }}]
      secretName: {{ required "Set ingress.tlsSecret: keys must not travel in the clear." .tlsSecret | quote }}
  rules:
    - host: {{ .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "toolgate.name" $ }}-gateway, port: { name: http } }
{{- end }}
{{- end }}
