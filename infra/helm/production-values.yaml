# An example: TLS at the ingress, your own NATS and Postgres over TLS, and the model from a volume.
image:
  repository: registry.example.com/toolgate

existingSecret: toolgate-keys
envFrom:
  - secretRef: { name: upstream-tokens }

config:
  mcp_servers:
    tickets:
      url: https://tickets.example.com/mcp
      auth_type: bearer_token
      auth_value: os.environ/TICKETS_TOKEN
  toolgate:
    critical_servers: [tickets]

ingress:
  enabled: true
  host: toolgate.example.com
  className: nginx
  tlsSecret: toolgate-tls
  trustedProxyRanges: [10.244.0.0/16]

networkPolicy:
  gatewayFrom:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: ingress-nginx }
  metricsFrom:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }

model:
  existingClaim: toolgate-model

nats:
  externalSecret: toolgate-nats
  caSecret: private-ca

postgres:
  externalSecret: toolgate-postgres
  caSecret: private-ca
