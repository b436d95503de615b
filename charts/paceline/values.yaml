# Built from the repository's Dockerfile. It runs the operator, and is the default image of workers.
image:
  repository: paceline
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent

# The default image of workers that run JavaScript: the Dockerfile's target `node`, as a whole name with a tag or a
# digest. If empty, it is `image` with `-node` after its tag, and without its digest. `image.pullPolicy` applies.
nodeImage: ""

# For the operator's pod, as [{name: registry}]. Workers name theirs in `pod.imagePullSecrets`.
imagePullSecrets: []

# One operator acts, and the others stand by. With more than one, they prefer different nodes and get a
# PodDisruptionBudget.
replicas: 1

# The namespaces that the operator serves and has rights in. They must exist. All, if empty.
watchNamespaces: []

# The seconds between two listings of all that the operator watches, which find what a watch has missed.
resyncSeconds: 120

workers:
  # The most workers that all runs together may have. A run that would pass it waits. No budget if 0.
  budget: 0
  # Leave the user, the group and `fsGroup` of the pods that the operator makes to the cluster, which must fill them in,
  # as OpenShift does. Otherwise they are 65532. A pod that sets `runAsUser` keeps its ids either way.
  clusterAssignsUser: false
  # The pods of systems and commands ask Istio and Linkerd for a native sidecar, so that their init container can reach
  # the coordinator through the mesh. It has no effect outside a mesh.
  nativeSidecars: true

runs:
  # The most runs whose pods are starting at one time, for each node. The others wait, oldest first. No limit if 0.
  startingPerNode: 3

caches:
  # The most data that all DataCaches of one namespace may keep, such as 500Gi. No cap if empty.
  namespaceCap: ""

blobs:
  # The most that the bundles and artifacts of one namespace may take together. Artifacts get at most half of it. They
  # are in etcd, whose default quota is 2 GiB for the whole cluster. No cap if empty.
  namespaceCap: 128Mi

rbac:
  # Add Paceline's kinds to the cluster's own view, edit and admin roles.
  aggregate: true

networkPolicy:
  # Let only workers reach the coordinator, and only `metricsFrom` the metrics.
  enabled: false
  # NetworkPolicy peers, such as [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}].
  # Anyone, if empty.
  metricsFrom: []

metrics:
  # For the Prometheus Operator.
  serviceMonitor:
    enabled: false
    interval: 15s
    # Those that your Prometheus selects by.
    labels: {}
  # A ConfigMap with a Grafana dashboard.
  dashboard:
    enabled: false
    # Those that Grafana's sidecar selects by.
    labels: {grafana_dashboard: "1"}

# This and the rest are for the operator's pod, in Kubernetes' own words.
resources:
  requests: {cpu: 100m, memory: 192Mi}
  limits: {memory: 1Gi}

# Of each probe, only its timing. The operator has started once it has listed the cluster and read the Lease.
startupProbe: {periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 300}
readinessProbe: {periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 3}
livenessProbe: {periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 4}

# Laid over defaults that pass the restricted level. They name no user, so it is the image's or the cluster's.
podSecurityContext: {}

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
