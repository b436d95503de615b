# Generated from operator/paceline/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: datacaches.paceline.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: paceline.dev
  scope: Namespaced
  names:
    kind: DataCache
    plural: datacaches
    singular: datacache
    shortNames:
    - dcache
    categories:
    - paceline
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Entries
      type: integer
      jsonPath: .status.ready
    - name: Bytes
      type: integer
      jsonPath: .status.bytes
    - name: Hits
      type: integer
      jsonPath: .status.hits
    - name: Misses
      type: integer
      jsonPath: .status.misses
    - name: Progress
      type: string
      jsonPath: .status.progress.summary
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        description: A recipe for data that is made once for its identifying parameters, and cloned for each run.
        required:
        - spec
        properties:
          spec:
            description: What is wanted.
            type: object
            properties:
              parameters:
                description: The parameters' default values. Each parameter is part of the cache key, unless nonIdentifying
                  lists it.
                maxProperties: 64
                type: object
                x-kubernetes-preserve-unknown-fields: true
              nonIdentifying:
                description: The parameters that do not change the data, such as a batch size. They are left out
                  of the cache key.
                maxItems: 64
                type: array
                items:
                  maxLength: 253
                  type: string
              generator:
                description: The code that generates the data. Required in Keyed mode.
                type: object
                x-kubernetes-validations:
                - message: set module or command
                  rule: has(self.module) != has(self.command)
                properties:
                  module:
                    description: The generator's class, as package.module:Class. The module alone is enough if it
                      has only one Generator.
                    maxLength: 253
                    type: string
                  command:
                    description: A program and its arguments, to run instead of a module. It is not run through
                      a shell.
                    maxItems: 1000
                    minItems: 1
                    type: array
                    items:
                      maxLength: 100000
                      type: string
                  image:
                    description: The generator's container image. Paceline's own by default. It may hold $(parameters.NAME).
                    maxLength: 512
                    type: string
                  requirements:
                    description: Python packages to install for the module, as pip requirements.
                    maxItems: 100
                    type: array
                    items:
                      maxLength: 512
                      type: string
                  files:
                    description: Small source files, as a mapping from relative path to content. Their content is
                      part of the cache key.
                    maxProperties: 200
                    type: object
                    additionalProperties:
                      type: string
                  filesFrom:
                    description: The name of a ConfigMap with more files. If a name is in both, the one in files
                      is used.
                    maxLength: 253
                    type: string
                  include:
                    description: Files, folders and globs beside the manifest to send to the generator. The CLI
                      packs them, and replaces this field with bundle.
                    maxItems: 200
                    type: array
                    items:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    x-kubernetes-validations:
                    - message: 'include names files on your machine, which kubectl does not send: use `paceline
                        run --cluster`, or `paceline render FILE | kubectl apply --server-side -f -`'
                      rule: 'false'
                  bundle:
                    description: The packed files of include. The CLI writes this field. Their content is part of
                      the cache key.
                    required:
                    - sha256
                    - size
                    - contentSha256
                    type: object
                    properties:
                      sha256:
                        description: The SHA-256 of the archive, by which it is stored and fetched.
                        maxLength: 64
                        pattern: ^[0-9a-f]{64}$
                        type: string
                      size:
                        description: The size of the archive in bytes.
                        minimum: 1
                        maximum: 8388608
                        type: integer
                      contentSha256:
                        description: A hash of the files' names, executable bits and contents, whatever their compression.
                        maxLength: 64
                        pattern: ^[0-9a-f]{64}$
                        type: string
                  workers:
                    description: How many copies of the generator load the system in parallel. 1 by default, and
                      more need a system.
                    minimum: 1
                    maximum: 5000
                    type: integer
                  timeout:
                    description: How long generating may take. 24h by default.
                    x-kubernetes-preserve-unknown-fields: true
                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                  pod:
                    description: Settings for the generator's pods.
                    type: object
                    properties:
                      resources:
                        description: The container's resource requests and limits, as in Kubernetes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: Environment variables. Pass secrets here, with valueFrom. A local run applies
                          this field and ignores the others.
                        type: array
                        items:
                          description: An environment variable, as in a Kubernetes container.
                          required:
                          - name
                          type: object
                          properties:
                            name:
                              description: The variable's name.
                              maxLength: 253
                              pattern: ^[ -<>-~]+$
                              type: string
                            value:
                              description: The variable's value. It may hold references.
                              maxLength: 100000
                              type: string
                            valueFrom:
                              description: Where the value comes from, as in a Kubernetes container. A local run
                                takes the variable of the same name from its own environment.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                      envFrom:
                        description: ConfigMaps and Secrets to take environment variables from, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      volumes:
                        description: Extra volumes for the pod, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      volumeMounts:
                        description: Where the container mounts those volumes, as in Kubernetes. The path /paceline
                          is reserved.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      imagePullPolicy:
                        description: When to pull the image, as in Kubernetes.
                        enum:
                        - Always
                        - IfNotPresent
                        - Never
                        type: string
                      imagePullSecrets:
                        description: The Secrets with which to pull the image, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        description: The labels that the pod's node must have, as in Kubernetes.
                        type: object
                        additionalProperties:
                          type: string
                      affinity:
                        description: The pod's affinity and anti-affinity rules, as in Kubernetes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      tolerations:
                        description: The taints that the pod tolerates, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      topologySpreadConstraints:
                        description: How the pods are spread over nodes or zones, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      priorityClassName:
                        description: The pod's PriorityClass, as in Kubernetes.
                        maxLength: 253
                        type: string
                      serviceAccountName:
                        description: The pod's ServiceAccount. Its API token is not mounted.
                        maxLength: 253
                        type: string
                      securityContext:
                        description: The pod's security context. It is applied on top of defaults that meet the
                          restricted Pod Security Standard.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      containerSecurityContext:
                        description: The containers' security context. It is applied on top of defaults that meet
                          the restricted Pod Security Standard.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      labels:
                        description: Labels for the pods.
                        type: object
                        additionalProperties:
                          type: string
                      annotations:
                        description: Annotations for the pods.
                        type: object
                        additionalProperties:
                          type: string
              system:
                description: A system, such as a database, that keeps its data on the volume. The generator loads
                  it over the network, and each run gets it started on a clone.
                required:
                - port
                type: object
                properties:
                  image:
                    description: The system's container image. Paceline's own by default. A local run ignores it.
                    maxLength: 512
                    type: string
                  command:
                    description: The command to run instead of the image's entrypoint.
                    maxItems: 1000
                    minItems: 1
                    type: array
                    items:
                      maxLength: 100000
                      type: string
                  args:
                    description: The arguments to the command or the entrypoint.
                    maxItems: 1000
                    minItems: 1
                    type: array
                    items:
                      maxLength: 100000
                      type: string
                  replicas:
                    description: How many members the system has. They start together, each with its own address
                      and data. 1 by default.
                    minimum: 1
                    maximum: 16
                    type: integer
                  port:
                    description: The port that the system listens on. In a local run, $(system.port) is a free port
                      instead.
                    minimum: 1
                    maximum: 65535
                    type: integer
                  ports:
                    description: Further ports that the system listens on, by name.
                    maxProperties: 16
                    type: object
                    additionalProperties:
                      minimum: 1
                      maximum: 65535
                      type: integer
                  readiness:
                    description: How to tell that the system is ready. By default it is ready once its port accepts
                      a TCP connection.
                    type: object
                    properties:
                      http:
                        description: An HTTP path that answers with a status from 200 to 399 once the system is
                          ready.
                        maxLength: 2048
                        pattern: ^/[!-~]*$
                        type: string
                      command:
                        description: A command that exits with 0 once the system is ready. It runs beside the system.
                        maxItems: 1000
                        minItems: 1
                        type: array
                        items:
                          maxLength: 100000
                          type: string
                  stopTimeout:
                    description: How long the system may take to shut down before it is killed. 30s by default.
                    x-kubernetes-preserve-unknown-fields: true
                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                  pod:
                    description: Settings for the system's pod.
                    type: object
                    properties:
                      resources:
                        description: The container's resource requests and limits, as in Kubernetes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: Environment variables. Pass secrets here, with valueFrom. A local run applies
                          this field and ignores the others.
                        type: array
                        items:
                          description: An environment variable, as in a Kubernetes container.
                          required:
                          - name
                          type: object
                          properties:
                            name:
                              description: The variable's name.
                              maxLength: 253
                              pattern: ^[ -<>-~]+$
                              type: string
                            value:
                              description: The variable's value. It may hold references.
                              maxLength: 100000
                              type: string
                            valueFrom:
                              description: Where the value comes from, as in a Kubernetes container. A local run
                                takes the variable of the same name from its own environment.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                      envFrom:
                        description: ConfigMaps and Secrets to take environment variables from, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      volumes:
                        description: Extra volumes for the pod, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      volumeMounts:
                        description: Where the container mounts those volumes, as in Kubernetes. The path /paceline
                          is reserved.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      imagePullPolicy:
                        description: When to pull the image, as in Kubernetes.
                        enum:
                        - Always
                        - IfNotPresent
                        - Never
                        type: string
                      imagePullSecrets:
                        description: The Secrets with which to pull the image, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        description: The labels that the pod's node must have, as in Kubernetes.
                        type: object
                        additionalProperties:
                          type: string
                      affinity:
                        description: The pod's affinity and anti-affinity rules, as in Kubernetes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      tolerations:
                        description: The taints that the pod tolerates, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      topologySpreadConstraints:
                        description: How the pods are spread over nodes or zones, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      priorityClassName:
                        description: The pod's PriorityClass, as in Kubernetes.
                        maxLength: 253
                        type: string
                      serviceAccountName:
                        description: The pod's ServiceAccount. Its API token is not mounted.
                        maxLength: 253
                        type: string
                      securityContext:
                        description: The pod's security context. It is applied on top of defaults that meet the
                          restricted Pod Security Standard.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      containerSecurityContext:
                        description: The containers' security context. It is applied on top of defaults that meet
                          the restricted Pod Security Standard.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      labels:
                        description: Labels for the pods.
                        type: object
                        additionalProperties:
                          type: string
                      annotations:
                        description: Annotations for the pods.
                        type: object
                        additionalProperties:
                          type: string
                  local:
                    description: How to start the system in a local run, which cannot use an image.
                    type: object
                    properties:
                      command:
                        description: The command that a local run starts. By default the system's own command and
                          args.
                        maxItems: 1000
                        minItems: 1
                        type: array
                        items:
                          maxLength: 100000
                          type: string
                      initCommand:
                        description: A command that runs first if the system's data directory is empty. It does
                          the setup that an image's entrypoint would do.
                        maxItems: 1000
                        minItems: 1
                        type: array
                        items:
                          maxLength: 100000
                          type: string
                      user:
                        description: The user that the system runs as when the CLI runs as root.
                        maxLength: 64
                        minLength: 1
                        type: string
                  mountPath:
                    description: The path at which the image expects its data directory. The same directory is also
                      at $(cache.path).
                    maxLength: 1024
                    pattern: ^/.+
                    type: string
              inputs:
                description: Other caches that the generator reads. They are mounted read-only.
                maxItems: 16
                type: array
                items:
                  description: Another cache, from which this one's data is generated.
                  required:
                  - name
                  type: object
                  properties:
                    name:
                      description: The input's name, by which the generator and references find it.
                      maxLength: 63
                      type: string
                    dataCache:
                      description: The DataCache that provides the input. The same as name by default.
                      maxLength: 253
                      type: string
                    parameters:
                      description: Values that override that DataCache's default parameters. They may hold $(parameters.NAME).
                      maxProperties: 64
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
              storage:
                description: The volumes that hold the data, and how they are cloned.
                type: object
                properties:
                  size:
                    description: The size of each volume and clone. 1Gi by default. A local run does not enforce
                      it.
                    x-kubernetes-int-or-string: true
                    pattern: ^(?:[\p{N}.]+(k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                  storageClassName:
                    description: The StorageClass of the volumes. The cluster's default class by default.
                    maxLength: 253
                    type: string
                  volumeSnapshotClassName:
                    description: The VolumeSnapshotClass of the snapshots. By default, one with the same driver
                      as the StorageClass.
                    maxLength: 253
                    type: string
                  cloneStrategy:
                    description: How clones are made. Auto, the default, uses the first of Snapshot, Clone and Copy
                      that works.
                    enum:
                    - Auto
                    - Snapshot
                    - Clone
                    - Copy
                    type: string
                  readOnlyMany:
                    description: Set this if the StorageClass supports ReadOnlyMany, so that pods on several nodes
                      can read one volume.
                    type: boolean
                  readWriteMany:
                    description: Set this if the StorageClass is a file store that supports ReadWriteMany, so that
                      pods on several nodes can mount an entry.
                    type: boolean
              retention:
                description: When entries are evicted. The least recently used goes first, and one that is in use
                  is never evicted.
                type: object
                properties:
                  maxEntries:
                    description: The most entries to keep. 5 by default.
                    minimum: 0
                    maximum: 50
                    type: integer
                  maxSize:
                    description: The largest total size of all entries' data.
                    x-kubernetes-int-or-string: true
                    pattern: ^(?:[\p{N}.]+(k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                  maxIdle:
                    description: Evict an entry that has not been used for this long.
                    x-kubernetes-preserve-unknown-fields: true
                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                  maxAge:
                    description: Evict an entry that was generated longer ago than this.
                    x-kubernetes-preserve-unknown-fields: true
                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
              remote:
                description: An object store that keeps entries for other namespaces, clusters and machines. It
                  is not part of the cache key.
                required:
                - url
                type: object
                properties:
                  url:
                    description: 'Where the entries are: s3://BUCKET/PATH, gs://BUCKET/PATH, az://CONTAINER/PATH
                      or file:///FOLDER.'
                    maxLength: 512
                    type: string
                  push:
                    description: Whether to write each entry that is generated here to the store. Without it the
                      store is only read.
                    type: boolean
                  scope:
                    description: Any text. Entries are shared only among DataCaches with the same scope. It is required
                      if the recipe uses a Secret, a ConfigMap or a volume, since the cache key has only their names.
                    maxLength: 253
                    minLength: 1
                    type: string
                  pod:
                    description: Settings for the pods that pull and push, such as the store's credentials in envFrom.
                      They are applied on top of the user, the resources and the scheduling of the system's pod
                      or, without one, the generator's.
                    type: object
                    properties:
                      resources:
                        description: The container's resource requests and limits, as in Kubernetes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: Environment variables. Pass secrets here, with valueFrom. A local run applies
                          this field and ignores the others.
                        type: array
                        items:
                          description: An environment variable, as in a Kubernetes container.
                          required:
                          - name
                          type: object
                          properties:
                            name:
                              description: The variable's name.
                              maxLength: 253
                              pattern: ^[ -<>-~]+$
                              type: string
                            value:
                              description: The variable's value. It may hold references.
                              maxLength: 100000
                              type: string
                            valueFrom:
                              description: Where the value comes from, as in a Kubernetes container. A local run
                                takes the variable of the same name from its own environment.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                      envFrom:
                        description: ConfigMaps and Secrets to take environment variables from, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      volumes:
                        description: Extra volumes for the pod, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      volumeMounts:
                        description: Where the container mounts those volumes, as in Kubernetes. The path /paceline
                          is reserved.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      imagePullPolicy:
                        description: When to pull the image, as in Kubernetes.
                        enum:
                        - Always
                        - IfNotPresent
                        - Never
                        type: string
                      imagePullSecrets:
                        description: The Secrets with which to pull the image, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      nodeSelector:
                        description: The labels that the pod's node must have, as in Kubernetes.
                        type: object
                        additionalProperties:
                          type: string
                      affinity:
                        description: The pod's affinity and anti-affinity rules, as in Kubernetes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      tolerations:
                        description: The taints that the pod tolerates, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      topologySpreadConstraints:
                        description: How the pods are spread over nodes or zones, as in Kubernetes.
                        type: array
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      priorityClassName:
                        description: The pod's PriorityClass, as in Kubernetes.
                        maxLength: 253
                        type: string
                      serviceAccountName:
                        description: The pod's ServiceAccount. Its API token is not mounted.
                        maxLength: 253
                        type: string
                      securityContext:
                        description: The pod's security context. It is applied on top of defaults that meet the
                          restricted Pod Security Standard.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      containerSecurityContext:
                        description: The containers' security context. It is applied on top of defaults that meet
                          the restricted Pod Security Standard.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      labels:
                        description: Labels for the pods.
                        type: object
                        additionalProperties:
                          type: string
                      annotations:
                        description: Annotations for the pods.
                        type: object
                        additionalProperties:
                          type: string
              fill:
                description: With OnDemand, the default, an entry is generated when a run first needs it. With Eager,
                  the entry for the default parameters is generated at once, and kept.
                enum:
                - OnDemand
                - Eager
                type: string
              mode:
                description: With Keyed, the default, each set of parameters has an entry that runs clone. With
                  Shared, there is one writable volume that keeps its changes, and one run uses it at a time.
                enum:
                - Keyed
                - Shared
                type: string
              version:
                description: Any text. It is part of the cache key, so changing it makes runs generate their data
                  again.
                maxLength: 253
                type: string
              startTimeout:
                description: The time limit for each step of a fill to start, and for a snapshot to get ready. 10m
                  by default.
                x-kubernetes-preserve-unknown-fields: true
                pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
          status:
            description: Written by the operator.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this status describes.
                type: integer
              conditions:
                description: Ready, Reconciling and Stalled; for a Benchmark or a suite also Finished.
                type: array
                items:
                  description: A standard Kubernetes condition.
                  required:
                  - type
                  - status
                  - reason
                  - observedGeneration
                  - lastTransitionTime
                  type: object
                  properties:
                    type:
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                    lastTransitionTime:
                      format: date-time
                      type: string
              demands:
                description: The cache entries that this resource needs now.
                type: array
                items:
                  description: A request for a cache entry, which the DataCache answers in its own status.
                  required:
                  - id
                  - dataCache
                  - key
                  - record
                  - parameters
                  - since
                  type: object
                  properties:
                    id:
                      description: The UID of the resource that asks, a slash, and a suffix that is unique among
                        its demands.
                      type: string
                    dataCache:
                      type: string
                    key:
                      type: string
                    record:
                      description: The record that holds the frozen recipes.
                      type: string
                    parameters:
                      description: The request's parameters, as JSON text, which keeps large integers exact.
                      type: string
                    nonIdentifying:
                      type: array
                      items:
                        type: string
                    since:
                      format: date-time
                      type: string
                    agent:
                      description: Locally, the process that fills for this demand.
                      type: string
                    missingSince:
                      description: When its DataCache was found deleted.
                      format: date-time
                      type: string
              updatedAt:
                description: When the status last changed.
                format: date-time
                type: string
              entries:
                description: The cached data sets, one for each distinct set of identifying inputs.
                type: array
                items:
                  description: One data set of a DataCache, generated for one set of identifying inputs.
                  required:
                  - key
                  - attempt
                  - createdAt
                  type: object
                  properties:
                    key:
                      description: The hash of everything that identifies the data.
                      type: string
                    phase:
                      enum:
                      - Filling
                      - Ready
                      - Failed
                      type: string
                    step:
                      description: The step that the fill has reached.
                      enum:
                      - recipe
                      - pull
                      - inputs
                      - generate
                      - stop
                      - seal
                      - push
                      - snapshot
                      - verify
                      type: string
                    attempt:
                      type: integer
                    parameters:
                      description: The parameters that made the data.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    identity:
                      description: The inputs that the key was computed from. Long values are shown by their hash.
                      type: object
                      additionalProperties:
                        type: string
                    reason:
                      type: string
                    message:
                      description: Why the fill failed, or what it waits for.
                      type: string
                    miss:
                      description: How the request that created this entry differed from the most similar existing
                        entry.
                      type: string
                    progress:
                      description: What is going on now. It is only for display.
                      required:
                      - summary
                      type: object
                      properties:
                        succeeded:
                          type: integer
                        failed:
                          type: integer
                        rate:
                          description: The recent rate of successful operations, per second.
                          type: number
                        p50:
                          description: The recent median latency, in seconds.
                          type: number
                        p99:
                          type: number
                        atLeast:
                          description: Which of p50 and p99 fall among operations that timed out, and so are lower
                            bounds.
                          type: array
                          items:
                            type: string
                        users:
                          description: How many virtual users have started, and have operations left to make.
                          type: integer
                        summary:
                          description: One line for people.
                          type: string
                        activity:
                          description: 'What done and total count: a generator''s own units, workers that are ready,
                            or the round''s length.'
                          enum:
                          - Filling
                          - Starting
                          - Measuring
                          type: string
                        round:
                          description: The label of the round that is starting or being measured.
                          type: string
                        done:
                          type: number
                        total:
                          type: number
                        secondsLeft:
                          type: number
                        scenarios:
                          type: array
                          items:
                            description: How one scenario of the running round is doing.
                            required:
                            - name
                            - state
                            type: object
                            properties:
                              succeeded:
                                type: integer
                              failed:
                                type: integer
                              rate:
                                description: The recent rate of successful operations, per second.
                                type: number
                              p50:
                                description: The recent median latency, in seconds.
                                type: number
                              p99:
                                type: number
                              atLeast:
                                description: Which of p50 and p99 fall among operations that timed out, and so are
                                  lower bounds.
                                type: array
                                items:
                                  type: string
                              users:
                                description: How many virtual users have started, and have operations left to make.
                                type: integer
                              name:
                                type: string
                              state:
                                enum:
                                - Waiting
                                - Running
                                - Ended
                                type: string
                        ownMetrics:
                          description: The workload's own metrics so far, without the warm-up.
                          type: array
                          items:
                            description: One of a workload's own metrics, over all workers and without the warm-up.
                            required:
                            - name
                            - kind
                            type: object
                            properties:
                              name:
                                type: string
                              kind:
                                enum:
                                - counter
                                - gauge
                                - distribution
                                type: string
                              unit:
                                type: string
                              better:
                                enum:
                                - higher
                                - lower
                                type: string
                              figures:
                                description: A counter's total and rate, a gauge's min, mean, max and last, or a
                                  distribution's count, min, mean, max, p50, p90 and p99. Empty if nothing was recorded.
                                type: object
                                additionalProperties:
                                  type: number
                              problem:
                                description: Why the figures leave samples out. If there is a problem, no threshold
                                  on the metric passes.
                                type: string
                    source:
                      description: The volume and snapshot that hold the data, and how they are cloned.
                      required:
                      - strategy
                      - volume
                      - size
                      type: object
                      properties:
                        strategy:
                          enum:
                          - Snapshot
                          - Clone
                          - Copy
                          type: string
                        volume:
                          type: string
                        snapshot:
                          type: string
                        size:
                          type: integer
                        storageClass:
                          type: string
                        readOnlyMany:
                          description: Whether the volume is ReadOnlyMany as well as ReadWriteOnce. Release 0.1.0
                            made some such volumes.
                          type: boolean
                        readWriteMany:
                          description: Whether the volume is ReadWriteMany.
                          type: boolean
                        replicas:
                          description: For a system with several members, how many. The volume and the snapshot
                            are the first one's, and the names of the others' follow from theirs.
                          type: integer
                    manifestRecord:
                      description: The ConfigMap that holds the entry's exact manifest.
                      type: string
                    rejected:
                      description: For each clone strategy that would be better than the one in use, why it was
                        rejected.
                      type: object
                      additionalProperties:
                        type: string
                    rejectedAt:
                      description: When a strategy was last rejected.
                      format: date-time
                      type: string
                    retries:
                      description: How often the rejected strategies have been tried again.
                      type: integer
                    candidate:
                      description: The strategy that is being tried again. It replaces source if a test clone passes
                        verification.
                      required:
                      - strategy
                      - volume
                      - size
                      type: object
                      properties:
                        strategy:
                          enum:
                          - Snapshot
                          - Clone
                          - Copy
                          type: string
                        volume:
                          type: string
                        snapshot:
                          type: string
                        size:
                          type: integer
                        storageClass:
                          type: string
                        readOnlyMany:
                          description: Whether the volume is ReadOnlyMany as well as ReadWriteOnce. Release 0.1.0
                            made some such volumes.
                          type: boolean
                        readWriteMany:
                          description: Whether the volume is ReadWriteMany.
                          type: boolean
                        replicas:
                          description: For a system with several members, how many. The volume and the snapshot
                            are the first one's, and the names of the others' follow from theirs.
                          type: integer
                    failingSince:
                      description: Since when the snapshot that is being taken has been reporting errors.
                      format: date-time
                      type: string
                    copiedInputs:
                      description: The inputs that the fill copies, because the storage refused to clone them.
                      type: array
                      items:
                        type: string
                    images:
                      description: The digests of the images that generated the data.
                      type: object
                      additionalProperties:
                        type: string
                    remote:
                      description: What the fill has done with the DataCache's remote cache.
                      type: object
                      properties:
                        pull:
                          description: How the pull ended.
                          enum:
                          - Pulled
                          - Absent
                          - Failed
                          type: string
                        push:
                          description: How the push ended. Present means that another push came first.
                          enum:
                          - Pushed
                          - Present
                          - Failed
                          type: string
                        image:
                          description: The digest of the system's image, which a remote entry must have been loaded
                            by.
                          type: string
                        replace:
                          description: The damaged or expired upload that a push replaces.
                          type: string
                        generatedAt:
                          description: When the data that was pulled had been generated.
                          format: date-time
                          type: string
                        warnings:
                          type: array
                          items:
                            description: Why an entry was not pulled from its remote cache, or not pushed to it.
                            required:
                            - reason
                            - message
                            type: object
                            properties:
                              reason:
                                description: RemotePullFailed or RemotePushFailed.
                                type: string
                              message:
                                type: string
                    bytes:
                      description: The size of the data, in bytes.
                      type: integer
                    createdAt:
                      format: date-time
                      type: string
                    fillSeconds:
                      type: number
                    lastUsedAt:
                      format: date-time
                      type: string
                    hits:
                      type: integer
                    users:
                      description: The runs and fills that may clone the entry now. An entry with users is never
                        evicted.
                      type: array
                      items:
                        description: Permission for one run or fill to use an entry.
                        required:
                        - demand
                        - holder
                        - hit
                        type: object
                        properties:
                          demand:
                            type: string
                          holder:
                            description: The kind and name of the resource that uses the entry.
                            type: string
                          hit:
                            type: boolean
                          dirty:
                            type: boolean
                    waiters:
                      description: The demands that are waiting for the fill.
                      type: array
                      items:
                        type: string
                    assignedUser:
                      description: Whether the entry was filled with the chart's workers.clusterAssignsUser turned
                        on.
                      type: boolean
                    shared:
                      type: boolean
                    dirty:
                      description: In Shared mode, whether the last run that used the volume did not end cleanly.
                      type: boolean
                    snapshots:
                      description: How many snapshots have been taken of the volume.
                      type: integer
                    stepSince:
                      format: date-time
                      type: string
                    unwantedSince:
                      format: date-time
                      type: string
                    suspectedAt:
                      description: When a clone of the entry was found to be damaged. The entry is checked before
                        it is granted again.
                      format: date-time
                      type: string
                    needs:
                      description: The demands that the fill makes on the caches that are its inputs.
                      type: array
                      items:
                        description: A request for a cache entry, which the DataCache answers in its own status.
                        required:
                        - id
                        - dataCache
                        - key
                        - record
                        - parameters
                        - since
                        type: object
                        properties:
                          id:
                            description: The UID of the resource that asks, a slash, and a suffix that is unique
                              among its demands.
                            type: string
                          dataCache:
                            type: string
                          key:
                            type: string
                          record:
                            description: The record that holds the frozen recipes.
                            type: string
                          parameters:
                            description: The request's parameters, as JSON text, which keeps large integers exact.
                            type: string
                          nonIdentifying:
                            type: array
                            items:
                              type: string
                          since:
                            format: date-time
                            type: string
                          agent:
                            description: Locally, the process that fills for this demand.
                            type: string
                          missingSince:
                            description: When its DataCache was found deleted.
                            format: date-time
                            type: string
                    agent:
                      description: In a local run, the CLI process that fills the entry.
                      type: string
                    tasks:
                      type: array
                      items:
                        description: What the operator remembers about a task, which on a cluster is a Job.
                        required:
                        - name
                        - since
                        type: object
                        properties:
                          name:
                            type: string
                          uid:
                            description: Once this is set the task may work, and it is never created again.
                            type: string
                          since:
                            description: When the task was first asked for. Its startTimeout counts from then.
                            format: date-time
                            type: string
                          program:
                            description: It runs a command or a system, not the SDK.
                            type: boolean
                          workers:
                            type: integer
                          workersPerPod:
                            description: This and `workers` are set only if each pod has several workers.
                            type: integer
                          startedAt:
                            description: The instant of a round's barrier, or when a system became ready.
                            format: date-time
                            type: string
                          endedAt:
                            description: When its commands were seen to have ended, if their helpers still had to
                              report.
                            format: date-time
                            type: string
                          stoppedAt:
                            description: When its workers were told to stop, or were seen to have finished.
                            format: date-time
                            type: string
                          releasedAt:
                            description: When it was no longer needed. Its logs are then stored, and it is deleted.
                            format: date-time
                            type: string
                          refusedSince:
                            description: When the storage first refused a volume that it could do without.
                            format: date-time
                            type: string
                          heard:
                            description: Up to 8 workers that had reported before its release, failed ones first.
                              Their logs are kept.
                            type: array
                            items:
                              type: integer
                          refit:
                            description: A built-in task that was created again with other resources, since the
                              namespace refused its own.
                            required:
                            - task
                            - attempt
                            - resources
                            type: object
                            properties:
                              task:
                                description: The name that the task had at first.
                                type: string
                              attempt:
                                type: integer
                              resources:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
              ready:
                description: How many entries are ready to be cloned.
                type: integer
              bytes:
                description: The total size of the ready entries' data, in bytes.
                type: integer
              hits:
                description: How many requests found their entry ready.
                type: integer
              misses:
                description: How many requests had to wait for a fill.
                type: integer
              attempts:
                description: How many fills were started.
                type: integer
              evictions:
                description: How many entries were evicted.
                type: integer
              message:
                description: What is wrong with the cache, or which of its limits is exceeded.
                type: string
              progress:
                description: What the cache is doing now.
                required:
                - summary
                type: object
                properties:
                  succeeded:
                    type: integer
                  failed:
                    type: integer
                  rate:
                    description: The recent rate of successful operations, per second.
                    type: number
                  p50:
                    description: The recent median latency, in seconds.
                    type: number
                  p99:
                    type: number
                  atLeast:
                    description: Which of p50 and p99 fall among operations that timed out, and so are lower bounds.
                    type: array
                    items:
                      type: string
                  users:
                    description: How many virtual users have started, and have operations left to make.
                    type: integer
                  summary:
                    description: One line for people.
                    type: string
                  activity:
                    description: 'What done and total count: a generator''s own units, workers that are ready, or
                      the round''s length.'
                    enum:
                    - Filling
                    - Starting
                    - Measuring
                    type: string
                  round:
                    description: The label of the round that is starting or being measured.
                    type: string
                  done:
                    type: number
                  total:
                    type: number
                  secondsLeft:
                    type: number
                  scenarios:
                    type: array
                    items:
                      description: How one scenario of the running round is doing.
                      required:
                      - name
                      - state
                      type: object
                      properties:
                        succeeded:
                          type: integer
                        failed:
                          type: integer
                        rate:
                          description: The recent rate of successful operations, per second.
                          type: number
                        p50:
                          description: The recent median latency, in seconds.
                          type: number
                        p99:
                          type: number
                        atLeast:
                          description: Which of p50 and p99 fall among operations that timed out, and so are lower
                            bounds.
                          type: array
                          items:
                            type: string
                        users:
                          description: How many virtual users have started, and have operations left to make.
                          type: integer
                        name:
                          type: string
                        state:
                          enum:
                          - Waiting
                          - Running
                          - Ended
                          type: string
                  ownMetrics:
                    description: The workload's own metrics so far, without the warm-up.
                    type: array
                    items:
                      description: One of a workload's own metrics, over all workers and without the warm-up.
                      required:
                      - name
                      - kind
                      type: object
                      properties:
                        name:
                          type: string
                        kind:
                          enum:
                          - counter
                          - gauge
                          - distribution
                          type: string
                        unit:
                          type: string
                        better:
                          enum:
                          - higher
                          - lower
                          type: string
                        figures:
                          description: A counter's total and rate, a gauge's min, mean, max and last, or a distribution's
                            count, min, mean, max, p50, p90 and p99. Empty if nothing was recorded.
                          type: object
                          additionalProperties:
                            type: number
                        problem:
                          description: Why the figures leave samples out. If there is a problem, no threshold on
                            the metric passes.
                          type: string
            default:
              observedGeneration: -1
