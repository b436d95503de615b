apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "paceline.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "paceline.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  # The new pod stands by before the old one gives up the Lease.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "paceline.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "paceline.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "paceline.name" . }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- if and (not .Values.affinity) (gt (int .Values.replicas) 1) }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "paceline.selector" . | nindent 20 }}
      {{- end }}
      securityContext: {{ include "paceline.podSecurityContext" . }}
      containers:
        - name: operator
          image: {{ include "paceline.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [python3, -m, paceline.kube]
          env:
            - {name: PACELINE_IMAGE, value: {{ include "paceline.image" . | quote }}}
            - {name: PACELINE_NODE_IMAGE, value: {{ .Values.nodeImage | default "" | quote }}}
            - {name: PACELINE_IMAGE_PULL_POLICY, value: {{ .Values.image.pullPolicy | quote }}}
            - {name: PACELINE_COORDINATOR, value: "http://{{ include "paceline.name" . }}.{{ .Release.Namespace }}.svc:8080"}
            - {name: PACELINE_CACHE_CAP, value: {{ .Values.caches.namespaceCap | quote }}}
            {{- /* An upgrade with --reuse-values from a release without this value still gets a cap. */}}
            - {name: PACELINE_BLOB_CAP, value: {{ dig "blobs" "namespaceCap" "128Mi" .Values.AsMap | quote }}}
            - {name: PACELINE_WORKER_BUDGET, value: "{{ with .Values.workers.budget }}{{ int . }}{{ end }}"}
            - {name: PACELINE_CLUSTER_ASSIGNS_USER, value: "{{ if .Values.workers.clusterAssignsUser }}true{{ end }}"}
            - {name: PACELINE_NATIVE_SIDECARS, value: "{{ ne (toString .Values.workers.nativeSidecars) "false" }}"}
            - {name: PACELINE_STARTING_PER_NODE, value: "{{ int .Values.runs.startingPerNode }}"}
            - {name: PACELINE_WATCH_NAMESPACES, value: {{ join " " .Values.watchNamespaces | quote }}}
            - {name: PACELINE_RESYNC_SECONDS, value: "{{ int .Values.resyncSeconds }}"}
            - {name: PACELINE_LEASE, value: {{ include "paceline.name" . | quote }}}
            - {name: PACELINE_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: PACELINE_POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: coordinator, containerPort: 8080}
            - {name: metrics, containerPort: 8081}
          {{- range $probe, $path := dict "startupProbe" "/readyz" "readinessProbe" "/readyz" "livenessProbe" "/healthz" }}
          {{ $probe }}:
            httpGet: {path: {{ $path }}, port: metrics}
            {{- range $field, $value := get $.Values $probe }}
            {{ $field }}: {{ int $value }}
            {{- end }}
          {{- end }}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
