# See docs/reference/deployment.md.

image: ""  # built from deploy/Dockerfile, in your own registry
imagePullSecrets: []

# Any of docs/reference/settings.md, without the prefix LIKEWISE_. Passwords belong in `secrets`.
settings:
  KAFKA_BOOTSTRAP: ""
  REDIS_URL: ""  # unless it has a password, and so is in a Secret
  PARTITIONS: 4
  THREADS: 1

# The names of Secrets that you have made. Each is optional.
secrets:
  variables: ""  # for every service, with keys such as LIKEWISE_KAFKA_PASSWORD and LIKEWISE_REDIS_URL
  gateway: ""  # LIKEWISE_GATEWAY_TOKEN and LIKEWISE_TEACHING_TOKEN. Without it, the gateway makes its own
  files: ""  # certificates and keys, which appear in /run/secrets/likewise

store:
  claim: ""  # a PersistentVolumeClaim that every pod can mount, so ReadWriteMany on more than one node

trail:
  size: 20Gi  # erasing a person needs three times the trail's size
  storageClass: ""

# Scale the stages on their consumer lag, up to one pod for each partition. It needs KEDA in the cluster.
keda:
  enabled: false
  lag: 500  # records for each pod
  authentication: ""  # the name of a TriggerAuthentication, with all that Kafka needs for TLS or SASL

# The requests cover the peaks in docs/reference/performance.md. A model with more landmarks needs more.
services:
  parser:
    replicas: 1
    resources: {requests: {cpu: 500m, memory: 350Mi}, limits: {memory: 700Mi}}
  kernel:
    replicas: 2
    resources: {requests: {cpu: 1, memory: 550Mi}, limits: {memory: 1100Mi}}
  inference:
    replicas: 1
    resources: {requests: {cpu: 100m, memory: 250Mi}, limits: {memory: 500Mi}}
  explainer:
    replicas: 1
    resources: {requests: {cpu: 250m, memory: 400Mi}, limits: {memory: 800Mi}}
  # These three have one pod each. The console's Discover loads the encoder, and the last two load all the parts of a model.
  gateway:
    resources: {requests: {cpu: 250m, memory: 200Mi}, limits: {memory: 2Gi}}
  teacher:
    resources: {requests: {cpu: 50m, memory: 200Mi}, limits: {memory: 2Gi}}
  shadow:
    resources: {requests: {cpu: 50m, memory: 200Mi}, limits: {memory: 2Gi}}

podAnnotations: {}
nodeSelector: {}
tolerations: []
