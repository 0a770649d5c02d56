image:
  # Required: where you pushed the Dockerfile's default, all-in-one image. The migration job always uses it.
  repository: ''
  # The chart's appVersion when empty.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# The content of config.yaml. Running pods reload it. Keep secrets out of it: write os.environ/NAME, and see envFrom.
config: {}

# The address at which clients reach the gateway. With an ingress, https://<host> when empty.
publicUrl: ''

# A Secret with LITELLM_MASTER_KEY and TOOLGATE_SECRET, and NATS_PASSWORD and POSTGRES_PASSWORD for the bundled servers.
# When empty they are generated once. Set it if your tool renders the chart without reading the cluster, as Argo CD does.
existingSecret: ''

# Added to every service, such as OTEL_EXPORTER_OTLP_ENDPOINT, or a secretRef with your upstreams' tokens.
env: []
envFrom: []

# The settings of each of the five services, unless `apps` overrides them.
defaults:
  # Under `apps.APP`, set repository to run APP from the image that `docker build --target APP` builds.
  # An empty tag means image.tag.
  image: { repository: '', tag: '' }
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }
  autoscaling: { enabled: false, minReplicas: 2, maxReplicas: 8, cpuPercent: 70 }
  maxUnavailable: 1
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

apps:
  gateway:
    autoscaling: { enabled: true }
  key-service: {}
  catalog-service:
    resources:
      requests: { memory: 512Mi }
      limits: { memory: 2Gi }
  registry-service:
    resources:
      requests: { memory: 512Mi }
  # Its stdio servers count towards its memory. Scaling it moves upstream sessions, which loses their state.
  executor-service:
    resources:
      requests: { memory: 512Mi }
      limits: { memory: 4Gi }

ingress:
  enabled: false
  host: ''
  className: ''
  # A kubernetes.io/tls Secret for the host.
  tlsSecret: ''
  # The addresses of the ingress controller's pods. Only their X-Forwarded-For is trusted.
  trustedProxyRanges: []
  # For ingress-nginx. Any controller must pass streams unbuffered, wait out a long call, and take a 16 MiB request.
  annotations:
    nginx.ingress.kubernetes.io/proxy-buffering: 'off'
    nginx.ingress.kubernetes.io/proxy-read-timeout: '3600'
    nginx.ingress.kubernetes.io/proxy-send-timeout: '3600'
    nginx.ingress.kubernetes.io/proxy-body-size: 17m

networkPolicy:
  enabled: true
  # Each is a list of NetworkPolicy peers.
  # Who may reach the gateway; anyone when empty. With an ingress, name its controller here.
  gatewayFrom: []
  # Who may read the metrics, which need no key; nobody when empty.
  metricsFrom: []
  # Who besides the services may reach the bundled NATS.
  busFrom: []

# For a closed network: a claim that holds the embedding model's directory, so that nothing is downloaded.
model:
  existingClaim: ''
  subPath: ''

nats:
  # A Secret whose `url` is that of your own NATS, such as tls://toolgate:password@nats:4222. It replaces the bundled one.
  externalSecret: ''
  # A Secret whose `ca.crt` signed that server's certificate.
  caSecret: ''
  image: nats:2.11-alpine
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 2Gi }
  # Bus users on the bundled server, such as `{ name: billing, secret: billing-bus }`. The Secret holds `password`.
  teams: []

postgres:
  # A Secret whose `url` is that of your own Postgres with pgvector. It replaces the bundled one.
  externalSecret: ''
  # A Secret whose `ca.crt` signed that server's certificate. End the URL with
  # ?sslmode=verify-full&sslrootcert=/etc/toolgate/postgres-ca/ca.crt
  caSecret: ''
  image: pgvector/pgvector:0.8.1-pg18
  storage: 10Gi
  storageClass: ''
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }
