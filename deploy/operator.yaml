# Generated from charts/paceline by hack/manifests.py. Do not edit. The CRDs are in crds/.
---
# Source: paceline/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: paceline
  namespace: paceline-system
  labels:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    app.kubernetes.io/version: "0.2.0"
---
# Source: paceline/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paceline
  labels:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    app.kubernetes.io/version: "0.2.0"
rules:
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotclasses], verbs: [list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  # kopf notices a snapshot API that is installed later only this way.
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
  - {apiGroups: [paceline.dev], resources: [benchmarks, datacaches, benchmarksuites], verbs: [get, list, watch]}
  # A suite makes Benchmarks, as a CronJob makes Jobs.
  - {apiGroups: [paceline.dev], resources: [benchmarks], verbs: [create, patch, delete]}
  - {apiGroups: [paceline.dev], resources: [benchmarks/status, datacaches/status, benchmarksuites/status], verbs: [update]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, delete]}
  # patch lowers a system's deadline, which stops it and keeps its exit code.
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [get]}
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, create]}
  - {apiGroups: [""], resources: [configmaps, persistentvolumeclaims], verbs: [get, list, watch, create, delete]}
  # Some reasons why a pod cannot start show only as Events.
  - {apiGroups: [""], resources: [events], verbs: [list, create]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [get, list, watch, create, delete]}
---
# Source: paceline/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paceline-edit
  labels:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    app.kubernetes.io/version: "0.2.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - {apiGroups: [paceline.dev], resources: [benchmarks, datacaches, benchmarksuites], verbs: [get, list, watch, create, update, patch, delete, deletecollection]}
  # The CLI stores a bundle as ConfigMaps, and replaces one that is damaged.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, create, delete]}
---
# Source: paceline/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paceline-view
  labels:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    app.kubernetes.io/version: "0.2.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [paceline.dev], resources: [benchmarks, datacaches, benchmarksuites], verbs: [get, list, watch]}
---
# Source: paceline/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: paceline
  labels:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: paceline}
subjects:
  - {kind: ServiceAccount, name: paceline, namespace: paceline-system}
---
# Source: paceline/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: paceline-lease
  namespace: "paceline-system"
  labels:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    app.kubernetes.io/version: "0.2.0"
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [paceline], verbs: [get, update]}
  # The holder labels its pod for the coordinator's Service.
  - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
---
# Source: paceline/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: paceline-lease
  namespace: "paceline-system"
  labels:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    app.kubernetes.io/version: "0.2.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: paceline-lease}
subjects:
  - {kind: ServiceAccount, name: paceline, namespace: paceline-system}
---
# Source: paceline/templates/metrics.yaml
apiVersion: v1
kind: Service
metadata:
  name: paceline-metrics
  namespace: paceline-system
  labels:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
  ports:
    - {name: metrics, port: 8081, targetPort: metrics, appProtocol: http}
---
# Source: paceline/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: paceline
  namespace: paceline-system
  labels:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    # The Lease's holder keeps this label on its own pod.
    paceline.dev/holder: "paceline"
  # No other pod could answer in place of a holder that is slow to answer its probe.
  publishNotReadyAddresses: true
  ports:
    - {name: coordinator, port: 8080, targetPort: coordinator, appProtocol: http}
---
# Source: paceline/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: paceline
  namespace: paceline-system
  labels:
    app.kubernetes.io/name: paceline
    app.kubernetes.io/instance: "paceline"
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 1
  # The new pod stands by before the old one gives up the Lease.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: paceline
      app.kubernetes.io/instance: "paceline"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: paceline
        app.kubernetes.io/name: paceline
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: paceline
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      securityContext: {"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}}
      containers:
        - name: operator
          image: "paceline:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [python3, -m, paceline.kube]
          env:
            - {name: PACELINE_IMAGE, value: "paceline:0.2.0"}
            - {name: PACELINE_NODE_IMAGE, value: ""}
            - {name: PACELINE_IMAGE_PULL_POLICY, value: "IfNotPresent"}
            - {name: PACELINE_COORDINATOR, value: "http://paceline.paceline-system.svc:8080"}
            - {name: PACELINE_CACHE_CAP, value: ""}
            - {name: PACELINE_BLOB_CAP, value: "128Mi"}
            - {name: PACELINE_WORKER_BUDGET, value: ""}
            - {name: PACELINE_CLUSTER_ASSIGNS_USER, value: ""}
            - {name: PACELINE_NATIVE_SIDECARS, value: "true"}
            - {name: PACELINE_STARTING_PER_NODE, value: "3"}
            - {name: PACELINE_WATCH_NAMESPACES, value: ""}
            - {name: PACELINE_RESYNC_SECONDS, value: "120"}
            - {name: PACELINE_LEASE, value: "paceline"}
            - {name: PACELINE_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: PACELINE_POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: coordinator, containerPort: 8080}
            - {name: metrics, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            failureThreshold: 4
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            failureThreshold: 3
            periodSeconds: 20
            timeoutSeconds: 10
          startupProbe:
            httpGet: {path: /readyz, port: metrics}
            failureThreshold: 300
            periodSeconds: 1
            timeoutSeconds: 5
          resources: {"limits":{"memory":"1Gi"},"requests":{"cpu":"100m","memory":"192Mi"}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
