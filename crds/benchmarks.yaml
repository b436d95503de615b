# Generated from operator/paceline/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: benchmarks.paceline.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: paceline.dev
  scope: Namespaced
  names:
    kind: Benchmark
    plural: benchmarks
    singular: benchmark
    shortNames:
    - bench
    categories:
    - paceline
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Run
      type: integer
      jsonPath: .status.run
    - name: Progress
      type: string
      jsonPath: .status.progress.summary
    - name: Reason
      type: string
      jsonPath: .status.reason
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
        description: Rounds of load, each with the workers that it needs. Applying or changing it starts a run.
        required:
        - spec
        properties:
          spec:
            description: What is wanted.
            required:
            - rounds
            type: object
            x-kubernetes-validations:
            - message: two rounds have the same label
              rule: self.rounds.all(a, self.rounds.exists_one(b, a.label == b.label))
            properties:
              description:
                description: A description of the benchmark, which the report shows.
                maxLength: 10000
                type: string
              tags:
                description: Texts that say what a run measures, such as its commit. A change starts a new run.
                maxProperties: 20
                type: object
                additionalProperties:
                  maxLength: 256
                  minLength: 1
                  type: string
              workers:
                description: Defaults for the workers of every round.
                type: object
                properties:
                  number:
                    description: How many workers run a round that sets no requiredWorkers. 1 by default.
                    minimum: 1
                    maximum: 10000
                    type: integer
                  workersPerPod:
                    description: How many workers share a pod and its resources. Each is still a process with its
                      own index and clones. 1 by default, and always 1 for a command.
                    minimum: 1
                    maximum: 128
                    type: integer
                  type:
                    description: This has no effect. It is accepted so that Caliper's configurations stay valid.
                    type: string
                    enum:
                    - local
                  image:
                    description: The workers' container image. Any image works that has Python 3.11 or later as
                      python3. Paceline's own by default.
                    maxLength: 512
                    type: string
                  requirements:
                    description: Python packages to install in each worker before its round starts, as pip requirements.
                    maxItems: 100
                    type: array
                    items:
                      maxLength: 512
                      type: string
                  pod:
                    description: Settings for the workers' pods.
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
              files:
                description: Small source files, as a mapping from relative path to content. They are put in each
                  worker's working directory, and can be imported.
                maxProperties: 200
                type: object
                additionalProperties:
                  type: string
              filesFrom:
                description: The name of a ConfigMap with more files. If a name is in both, the one in files is
                  used.
                maxLength: 253
                type: string
              include:
                description: Files, folders and globs beside the manifest to send to the workers. The CLI packs
                  them, and replaces this field with bundle.
                maxItems: 200
                type: array
                items:
                  maxLength: 1024
                  minLength: 1
                  type: string
                x-kubernetes-validations:
                - message: 'include names files on your machine, which kubectl does not send: use `paceline run
                    --cluster`, or `paceline render FILE | kubectl apply --server-side -f -`'
                  rule: 'false'
              bundle:
                description: The packed files of include. The CLI writes this field.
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
              caliper:
                description: Lets rounds run Hyperledger Caliper's JavaScript modules, through one of its connectors.
                required:
                - networkConfig
                type: object
                properties:
                  networkConfig:
                    description: The path of Caliper's network file. Its texts may hold $(systems.…) and $(env.NAME).
                    maxLength: 1024
                    minLength: 1
                    type: string
                  workspace:
                    description: The folder at which the paths of modules and in the network file start. The manifest's
                      folder by default. On a cluster, an absolute path is a folder in the image.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  packages:
                    description: npm packages to install in each worker, unless the workspace or the image has them
                      all. For a cluster the CLI fills this in from the workspace's node_modules.
                    maxItems: 100
                    type: array
                    items:
                      maxLength: 512
                      type: string
                  settings:
                    description: Caliper's runtime settings for the connector, named like their flags without --caliper-.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  skip:
                    description: 'The steps to leave out: the network file''s start and end commands, or the connector''s
                      init and install.'
                    maxItems: 4
                    type: array
                    items:
                      enum:
                      - start
                      - init
                      - install
                      - end
                      type: string
                  secret:
                    description: Where a cluster finds the private keys that the CLI left out when it packed the
                      files. By default the Secret is named like the Benchmark, with -keys.
                    required:
                    - name
                    type: object
                    properties:
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        type: string
                      files:
                        description: For each key of the Secret, the path below /paceline/secret at which workers
                          find it. The CLI writes this field.
                        maxProperties: 1000
                        type: object
                        additionalProperties:
                          type: string
              workerParameters:
                description: The initial parameters that all workers share. Workloads can add to them in prepare_worker_parameters.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              parametersFrom:
                description: The name of an earlier run's parameters record. This run copies its worker parameters
                  and its seed instead of preparing new ones.
                maxLength: 253
                type: string
              caches:
                description: The cached data sets that this run uses. Each is generated once by a DataCache, and
                  cloned for the run.
                maxItems: 16
                type: array
                items:
                  description: A run's request for the data of one DataCache.
                  required:
                  - name
                  type: object
                  properties:
                    name:
                      description: The cache's name in this benchmark, by which workloads and references find it.
                      maxLength: 63
                      type: string
                    dataCache:
                      description: The DataCache that provides the data. The same as name by default.
                      maxLength: 253
                      type: string
                    parameters:
                      description: Values that override the DataCache's default parameters. They may hold $(workerParameters.KEY).
                      maxProperties: 64
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    nonIdentifying:
                      description: The parameters that do not change the data. This replaces the DataCache's own
                        nonIdentifying list.
                      maxItems: 64
                      type: array
                      items:
                        maxLength: 253
                        type: string
                    sharing:
                      description: With PerWorker, the default, each worker gets a private clone for each round.
                        With PerRun, all share one read-only clone.
                      enum:
                      - PerWorker
                      - PerRun
                      type: string
                    preload:
                      description: Read all of each clone's data before measuring. Use this on storage that loads
                        blocks on first access.
                      type: boolean
              systems:
                description: Systems under test that the run starts and stops.
                maxItems: 16
                type: array
                items:
                  description: A system under test in a Benchmark's list of systems.
                  required:
                  - port
                  - name
                  type: object
                  properties:
                    image:
                      description: The system's container image. Paceline's own by default. A local run ignores
                        it.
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
                      description: The port that the system listens on. In a local run, $(system.port) is a free
                        port instead.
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
                          description: A command that exits with 0 once the system is ready. It runs beside the
                            system.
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
                          description: The command that a local run starts. By default the system's own command
                            and args.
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
                    name:
                      description: The system's name, by which workloads and references find it.
                      maxLength: 63
                      type: string
                    storage:
                      description: The claim that holds $(system.path) on a cluster. A system gets one only if it
                        has this field, or if a round restarts it.
                      type: object
                      properties:
                        size:
                          description: Its size, for each member. 1Gi by default. A local run does not enforce it.
                          x-kubernetes-int-or-string: true
                          pattern: ^(?:[\p{N}.]+(k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                        storageClassName:
                          description: Its StorageClass. The cluster's default class by default.
                          maxLength: 253
                          type: string
              monitors:
                description: PromQL queries that are evaluated over each round, for the report and for thresholds.
                required:
                - url
                - queries
                type: object
                properties:
                  url:
                    description: The address of Prometheus, without /api/v1. It may hold references, such as $(systems.NAME.host).
                    maxLength: 2000
                    type: string
                  queries:
                    description: The queries to evaluate over each round.
                    maxItems: 20
                    minItems: 1
                    type: array
                    items:
                      description: One PromQL query, which gives each round a figure.
                      required:
                      - name
                      - query
                      type: object
                      properties:
                        name:
                          description: The monitor's name in thresholds and results.
                          maxLength: 63
                          pattern: ^[A-Za-z][A-Za-z0-9_]*$
                          type: string
                        query:
                          description: The PromQL expression. It may hold references, such as $(round.duration).
                          maxLength: 4000
                          minLength: 1
                          type: string
                        unit:
                          description: The unit that is shown beside the figure. With ns, us, ms or s, a threshold's
                            value may be a time. With % or ratio, it may be a percentage.
                          maxLength: 20
                          type: string
                        better:
                          description: Whether a higher or a lower value is better. Comparisons and rankings use
                            this.
                          enum:
                          - higher
                          - lower
                          type: string
                  scrapeInterval:
                    description: How often Prometheus scrapes its targets. Paceline waits this long after a round
                      before it queries. 15s by default.
                    x-kubernetes-preserve-unknown-fields: true
                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                  step:
                    description: The time between two evaluations of a query. scrapeInterval by default.
                    x-kubernetes-preserve-unknown-fields: true
                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                  timeout:
                    description: How long one query may take. 30s by default.
                    x-kubernetes-preserve-unknown-fields: true
                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                  auth:
                    description: Where to find the credentials for Prometheus.
                    type: object
                    properties:
                      tokenEnv:
                        description: The environment variable that holds a bearer token.
                        maxLength: 253
                        pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                        type: string
                      tokenFile:
                        description: The file that holds a bearer token.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      username:
                        description: The user name for basic authentication. It needs passwordEnv.
                        maxLength: 253
                        pattern: ^[^:]+$
                        type: string
                      passwordEnv:
                        description: The environment variable that holds the password.
                        maxLength: 253
                        pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                        type: string
                  headers:
                    description: Extra request headers, such as X-Scope-OrgID. They are stored with the run, so
                      put secrets in auth.
                    maxProperties: 20
                    type: object
                    additionalProperties:
                      maxLength: 1000
                      type: string
                  ca:
                    description: The CA certificates to trust instead of the operating system's, as PEM text.
                    maxLength: 65536
                    type: string
                  pod:
                    description: Settings for the pod that sends the queries. It is scheduled like the other workers,
                      but gets only the environment variables and volumes that are set here.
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
              rounds:
                description: The rounds, which run one after another.
                maxItems: 200
                minItems: 1
                type: array
                items:
                  description: One measured phase of a Benchmark. It runs a workload, several scenarios or a command.
                  required:
                  - label
                  type: object
                  x-kubernetes-validations:
                  - message: set workload or command or scenarios, but only one of them
                    rule: '[has(self.workload), has(self.command), has(self.scenarios)].exists_one(a, a)'
                  - message: txNumber and rateControl apply to a workload, not to a command
                    rule: '!has(self.command) || !(has(self.txNumber) || has(self.rateControl))'
                  - message: set either txNumber or txDuration
                    rule: '!has(self.workload) || has(self.txNumber) != (''txDuration'' in dyn(self))'
                  - message: 'these apply to a workload, not to a command: txDuration, trim, operationTimeout, maxInFlight,
                      requirements'
                    rule: '!has(self.command) || !(''txDuration'' in dyn(self) || ''trim'' in dyn(self) || ''operationTimeout''
                      in dyn(self) || ''maxInFlight'' in dyn(self) || ''requirements'' in dyn(self))'
                  - message: metrics applies to a command, not to a workload
                    rule: '!has(self.workload) || !has(self.metrics) || size(self.metrics) == 0'
                  - message: latencies applies to a command, not to a workload
                    rule: '!has(self.latencies) || has(self.command)'
                  - message: two scenarios have the same name
                    rule: '!has(self.scenarios) || self.scenarios.all(a, self.scenarios.exists_one(b, a.name ==
                      b.name))'
                  - message: users excludes rateControl and maxInFlight
                    rule: '!has(self.users) || !(has(self.rateControl) || has(self.maxInFlight))'
                  - message: rampUp and thinkTime need users
                    rule: has(self.users) || !('rampUp' in dyn(self) || 'thinkTime' in dyn(self))
                  properties:
                    label:
                      description: The round's name, unique in the benchmark.
                      maxLength: 128
                      minLength: 1
                      type: string
                    description:
                      description: A description of the round, which the report shows.
                      maxLength: 2000
                      type: string
                    requiredWorkers:
                      description: How many workers run this round. By default workers.number, or 1 for a command.
                        With scenarios it is the sum of theirs.
                      minimum: 1
                      maximum: 10000
                      type: integer
                    workersPerPod:
                      description: How many of this round's workers share a pod, instead of workers.workersPerPod.
                        Not for a command.
                      minimum: 1
                      maximum: 128
                      type: integer
                    workload:
                      description: The Python class or the Caliper module that makes the operations.
                      required:
                      - module
                      type: object
                      properties:
                        module:
                          description: The workload's class, as package.module:Class. The module alone is enough
                            if it has only one Workload. With spec.caliper, it may be the path of a JavaScript module.
                          maxLength: 253
                          type: string
                        arguments:
                          description: Arguments that the workload reads as self.arguments. Values may hold references,
                            such as $(env.NAME) for an environment variable of the worker.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                    scenarios:
                      description: Workloads that run at the same time, each with its own workers, pacing, figures
                        and thresholds.
                      maxItems: 16
                      minItems: 1
                      type: array
                      items:
                        description: A load that runs beside the round's other scenarios, on workers of its own.
                        required:
                        - name
                        - workload
                        type: object
                        properties:
                          name:
                            description: The scenario's name, unique in the round. Its figures are named NAME/p99,
                              NAME/errorRate and so on.
                            maxLength: 40
                            type: string
                          workload:
                            description: The Python class that makes the operations.
                            required:
                            - module
                            type: object
                            properties:
                              module:
                                description: The workload's class, as package.module:Class. The module alone is
                                  enough if it has only one Workload. With spec.caliper, it may be the path of a
                                  JavaScript module.
                                maxLength: 253
                                type: string
                              arguments:
                                description: Arguments that the workload reads as self.arguments. Values may hold
                                  references, such as $(env.NAME) for an environment variable of the worker.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                          requiredWorkers:
                            description: How many workers run this scenario. 1 by default.
                            minimum: 1
                            maximum: 10000
                            type: integer
                          startAfter:
                            description: How long after the round's start this scenario starts.
                            x-kubernetes-preserve-unknown-fields: true
                            pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                          txNumber:
                            description: How many operations the scenario makes. It still ends by the round's txDuration.
                            minimum: 1
                            maximum: 9007199254740992
                            type: integer
                          txDuration:
                            description: For how long the scenario starts new operations. By default, and at most,
                              until the round's txDuration is over.
                            x-kubernetes-preserve-unknown-fields: true
                            pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                          rateControl:
                            description: When operations start, such as at a fixed rate. Without it or users, each
                              worker makes one operation after another.
                            required:
                            - type
                            type: object
                            properties:
                              type:
                                description: fixed-rate, fixed-load, fixed-feedback-rate, linear-rate, poisson-rate,
                                  maximum-rate, composite-rate, zero-rate, record-rate, replay-rate, or package.module:Class
                                  for a controller of your own. With spec.caliper, it may be the path of a JavaScript
                                  controller.
                                maxLength: 253
                                type: string
                                pattern: ^(?:fixed-rate|fixed-load|fixed-feedback-rate|linear-rate|poisson-rate|maximum-rate|composite-rate|zero-rate|record-rate|replay-rate|[^:]+:[^:]+|.*/.*|.*[.][cm]?js)$
                              opts:
                                description: The controller's options, such as `tps` or `transactionLoad`. They
                                  are totals for the round.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                          users:
                            description: How many virtual users each make one operation after another. It excludes
                              rateControl.
                            minimum: 1
                            maximum: 1000000
                            type: integer
                          rampUp:
                            description: The time over which the users start, evenly.
                            x-kubernetes-preserve-unknown-fields: true
                            pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                          thinkTime:
                            description: 'A user''s pause between two operations: a duration, or min and max.'
                            x-kubernetes-preserve-unknown-fields: true
                          trim:
                            description: 'The warm-up, from the scenario''s own start: a number of operations with
                              txNumber, and otherwise a time. By default the round''s, which is a time.'
                            x-kubernetes-preserve-unknown-fields: true
                            pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                          operationTimeout:
                            description: How long an operation may take before it counts as failed. By default the
                              round's.
                            x-kubernetes-preserve-unknown-fields: true
                            pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                          maxInFlight:
                            description: The most operations that may be in progress at once, over the scenario's
                              workers.
                            minimum: 1
                            maximum: 1000000
                            type: integer
                          thresholds:
                            description: Conditions on this scenario's own figures, which must hold for the run
                              to pass.
                            maxItems: 20
                            type: array
                            items:
                              maxLength: 200
                              type: string
                              pattern: ^(?:[^<>=]+([<>]=?|[!=]=)[\p{Z}\p{C}]*[-\p{N}.][-+\p{N}.eE %nuµsmhd]*[\p{Z}\p{C}]*)$
                        x-kubernetes-validations:
                        - message: users excludes rateControl and maxInFlight
                          rule: '!has(self.users) || !(has(self.rateControl) || has(self.maxInFlight))'
                        - message: rampUp and thinkTime need users
                          rule: has(self.users) || !('rampUp' in dyn(self) || 'thinkTime' in dyn(self))
                    txNumber:
                      description: How many operations the round makes, over all its workers. A workload needs this
                        or txDuration.
                      minimum: 1
                      maximum: 9007199254740992
                      type: integer
                    txDuration:
                      description: For how long the round starts new operations. A workload needs this or txNumber.
                        Scenarios end by then.
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                    rateControl:
                      description: When operations start, such as at a fixed rate. Without it or users, each worker
                        makes one operation after another.
                      required:
                      - type
                      type: object
                      properties:
                        type:
                          description: fixed-rate, fixed-load, fixed-feedback-rate, linear-rate, poisson-rate, maximum-rate,
                            composite-rate, zero-rate, record-rate, replay-rate, or package.module:Class for a controller
                            of your own. With spec.caliper, it may be the path of a JavaScript controller.
                          maxLength: 253
                          type: string
                          x-kubernetes-validations:
                          - rule: self.matches(r'^(?:fixed-rate|fixed-load|fixed-feedback-rate|linear-rate|poisson-rate|maximum-rate|composite-rate|zero-rate|record-rate|replay-rate|[^:]+:[^:]+|.*/.*|.*[.][cm]?js)$')
                            message: use one of fixed-rate, fixed-load, fixed-feedback-rate, linear-rate, poisson-rate,
                              maximum-rate, composite-rate, zero-rate, record-rate, replay-rate, or package.module:Class
                        opts:
                          description: The controller's options, such as `tps` or `transactionLoad`. They are totals
                            for the round.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                    users:
                      description: How many virtual users each make one operation after another. They are split
                        among the workers. It excludes rateControl.
                      minimum: 1
                      maximum: 1000000
                      type: integer
                    rampUp:
                      description: The time over which the users start, evenly.
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                    thinkTime:
                      description: 'A user''s pause between two operations: a duration, or min and max. It is in
                        no latency.'
                      x-kubernetes-preserve-unknown-fields: true
                    trim:
                      description: The warm-up, which is left out of the figures. It is a number of operations with
                        txNumber, and a time with txDuration.
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                    operationTimeout:
                      description: How long an operation may take before it counts as failed.
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                    maxInFlight:
                      description: The most operations that may be in progress at once, over all workers.
                      minimum: 1
                      maximum: 1000000
                      type: integer
                    command:
                      description: A program and its arguments, to run instead of a workload. It is not run through
                        a shell.
                      maxItems: 1000
                      minItems: 1
                      type: array
                      items:
                        maxLength: 100000
                        type: string
                    metrics:
                      description: Figures to read from the command's output.
                      maxItems: 20
                      type: array
                      items:
                        description: A number to read from a command's output.
                        required:
                        - name
                        - regex
                        type: object
                        properties:
                          name:
                            description: The metric's name in thresholds and results.
                            maxLength: 63
                            pattern: ^[A-Za-z][A-Za-z0-9_]*$
                            type: string
                          regex:
                            description: An RE2 expression with one group around the number. If it matches several
                              times, the last match is used.
                            maxLength: 1000
                            type: string
                          unit:
                            description: The unit that is shown beside the figure. With ns, us, ms or s, a threshold's
                              value may be in any unit of time.
                            maxLength: 20
                            type: string
                          merge:
                            description: How the workers' values are combined into one. Required if the round has
                              more than one worker.
                            enum:
                            - sum
                            - min
                            - max
                            - mean
                            type: string
                          better:
                            description: Whether a higher or a lower value is better. Comparisons and rankings use
                              this.
                            enum:
                            - higher
                            - lower
                            type: string
                    latencies:
                      description: The logs in which the command records its operations, to merge into the round's
                        built-in metrics.
                      required:
                      - files
                      type: object
                      properties:
                        files:
                          description: A pattern for the logs' paths below the command's artifacts folder, such
                            as *.log. A file whose name ends in .gz is decompressed.
                          maxLength: 200
                          minLength: 1
                          type: string
                        format:
                          description: By default text, with one sample a line. With k6, the files are k6's CSV
                            output. With hdr, they are HdrHistogram interval logs, whose tags are the operations'
                            names.
                          enum:
                          - text
                          - hdr
                          - k6
                          type: string
                        regex:
                          description: An RE2 expression that matches a sample's line. Its group value is the latency.
                            The optional groups are name for the operation's name, failed for text that only a failure
                            has, and time for when it ended.
                          maxLength: 1000
                          type: string
                        unit:
                          description: The unit of the latencies. Required for a text log, ns by default for hdr,
                            and always ms for k6.
                          enum:
                          - ns
                          - us
                          - ms
                          - s
                          type: string
                        keep:
                          description: Whether the logs are kept as artifacts after they have been read. By default
                            they are not.
                          type: boolean
                      x-kubernetes-validations:
                      - message: 'set either regex, or format: k6 or hdr'
                        rule: (!has(self.format) || self.format == 'text') == has(self.regex)
                      - message: 'set unit: ns, us, ms or s'
                        rule: '!has(self.regex) || has(self.unit)'
                    thresholds:
                      description: Conditions that must hold for the run to pass, such as 'p99 < 20ms', 'login.p95
                        < 1s' for an operation or a step, 'orders/p99 < 20ms' for a scenario, or 'cpu.max < 0.8'
                        for a monitor.
                      maxItems: 20
                      type: array
                      items:
                        maxLength: 200
                        type: string
                        x-kubernetes-validations:
                        - rule: self.matches(r'^(?:[^<>=]+([<>]=?|[!=]=)[\p{Z}\p{C}]*[-\p{N}.][-+\p{N}.eE %nuµsmhd]*[\p{Z}\p{C}]*)$')
                          message: write a metric, one of < <= > >= == != and a value, as in p99 < 20ms, read.errorRate
                            < 0.1% or throughput >= 500
                    abortOn:
                      description: Conditions on the figures so far, written like thresholds, such as 'errorRate
                        > 20%'. When one is true, the load stops and the run fails.
                      maxItems: 10
                      type: array
                      items:
                        maxLength: 200
                        type: string
                        pattern: ^(?:[^<>=]+([<>]=?|[!=]=)[\p{Z}\p{C}]*[-\p{N}.][-+\p{N}.eE %nuµsmhd]*[\p{Z}\p{C}]*)$
                    abortAfter:
                      description: For how long a figure must have been measured before abortOn judges it. 5s by
                        default.
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                    timeout:
                      description: How long the round may take once all its workers have started. By default txDuration
                        plus 10m, or 24h without txDuration.
                      x-kubernetes-preserve-unknown-fields: true
                      pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                    caches:
                      description: The names of the caches that this round mounts. All of them by default.
                      maxItems: 16
                      type: array
                      items:
                        maxLength: 63
                        type: string
                    reset:
                      description: Before this round, restart the systems that come from caches on fresh clones
                        of their data, and give PerRun caches fresh clones too.
                      type: boolean
                    restart:
                      description: Systems to stop cleanly before this round, and to start again on the same data.
                      maxItems: 16
                      type: array
                      items:
                        description: A system to stop cleanly before a round, and to start again on the same data.
                        required:
                        - system
                        type: object
                        properties:
                          system:
                            description: One in systems, or a cache that has one. All its members restart.
                            maxLength: 63
                            type: string
                          parameters:
                            description: For a cached system, new values for non-identifying parameters. They hold
                              for later rounds too.
                            maxProperties: 64
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    events:
                      description: Faults and commands at set times of this round.
                      maxItems: 16
                      type: array
                      items:
                        description: 'Something that happens at a set time of a round: a fault in a system''s member,
                          or a command.'
                        required:
                        - at
                        type: object
                        properties:
                          at:
                            description: When it happens, counted from the round's start.
                            x-kubernetes-preserve-unknown-fields: true
                            pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                          action:
                            description: kill sends SIGKILL to all of the member's processes, stop shuts it down
                              gracefully, and pause sends SIGSTOP. An event has this or command.
                            enum:
                            - kill
                            - stop
                            - pause
                            type: string
                          system:
                            description: 'The system that the action is for: one in systems, or a cache that has
                              one.'
                            maxLength: 63
                            type: string
                          member:
                            description: 'The member''s index, or {command: [...]} for a command that prints one.
                              0 by default.'
                            x-kubernetes-preserve-unknown-fields: true
                          duration:
                            description: After this long the member goes on, or starts again on the same data and
                              address. Without it, the member stays down.
                            x-kubernetes-preserve-unknown-fields: true
                            pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
                          signal:
                            description: The signal with which stop begins. SIGTERM by default.
                            enum:
                            - SIGTERM
                            - SIGINT
                            - SIGQUIT
                            type: string
                          command:
                            description: A program and its arguments, to run instead of an action. It is not run
                              through a shell.
                            maxItems: 1000
                            minItems: 1
                            type: array
                            items:
                              maxLength: 100000
                              type: string
                          image:
                            description: The image for the event's command. By default the round's, or the system's
                              for a member's command.
                            maxLength: 512
                            type: string
                          pod:
                            description: Settings for the pod of the event's command.
                            type: object
                            properties:
                              resources:
                                description: The container's resource requests and limits, as in Kubernetes.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              env:
                                description: Environment variables. Pass secrets here, with valueFrom. A local run
                                  applies this field and ignores the others.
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
                                      description: Where the value comes from, as in a Kubernetes container. A local
                                        run takes the variable of the same name from its own environment.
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
                                description: Where the container mounts those volumes, as in Kubernetes. The path
                                  /paceline is reserved.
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
                                description: The pod's security context. It is applied on top of defaults that meet
                                  the restricted Pod Security Standard.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              containerSecurityContext:
                                description: The containers' security context. It is applied on top of defaults
                                  that meet the restricted Pod Security Standard.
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
                    image:
                      description: The workers' image for this round, instead of workers.image.
                      maxLength: 512
                      type: string
                    requirements:
                      description: The Python packages to install for this round, instead of workers.requirements.
                      maxItems: 100
                      type: array
                      items:
                        maxLength: 512
                        type: string
                    pod:
                      description: Pod settings for this round's workers, applied on top of workers.pod.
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
              startTimeout:
                description: The time limit for preparing the parameters, and for each system and each round's workers
                  to get ready. 10m by default.
                x-kubernetes-preserve-unknown-fields: true
                pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$
              runId:
                description: Any text. Change it to run the benchmark again.
                maxLength: 253
                type: string
              suspend:
                description: If true, no new run starts. A run in progress continues.
                type: boolean
              cancel:
                description: Set this to a run's number to cancel that run.
                minimum: 1
                type: integer
              historyLimit:
                description: How many runs keep their stored results, including the latest. 10 by default.
                minimum: 1
                maximum: 50
                type: integer
              exclusiveGroup:
                description: Runs in one namespace that name the same group run one at a time, the oldest first.
                maxLength: 63
                type: string
              archive:
                description: An object store to which each run is written whole when it has ended. A change starts
                  no new run.
                required:
                - url
                type: object
                properties:
                  url:
                    description: 'The archive: s3://BUCKET/PATH, gs://BUCKET/PATH, az://CONTAINER/PATH or file:///FOLDER.'
                    maxLength: 512
                    type: string
                  pod:
                    description: The pod that writes to the store. Give it the credentials, with envFrom or serviceAccountName.
                      A local run takes them from its own environment.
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
              phase:
                description: Where the latest run is.
                enum:
                - Queued
                - Preparing
                - Provisioning
                - Running
                - Succeeded
                - Failed
                - Cancelled
                type: string
              run:
                description: The latest run's number.
                type: integer
              tags:
                description: The tags that the latest run started with.
                type: object
                additionalProperties:
                  type: string
              reason:
                description: Why the run ended, or what it waits for, as one word.
                type: string
              message:
                description: The reason, as a sentence.
                type: string
              progress:
                description: What is going on now.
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
              startedAt:
                description: When the run started.
                format: date-time
                type: string
              finishedAt:
                description: When the run ended.
                format: date-time
                type: string
              caches:
                description: Each cache's key, and whether it was a hit.
                type: array
                items:
                  description: The cache entry that a run uses for one of its caches.
                  required:
                  - name
                  - dataCache
                  - key
                  type: object
                  properties:
                    name:
                      type: string
                    dataCache:
                      type: string
                    key:
                      description: The hash of what identifies the data.
                      type: string
                    hit:
                      description: Whether the data was there already. Absent until that is known.
                      type: boolean
                    dirty:
                      description: 'In Shared mode: the run before this one did not end cleanly.'
                      type: boolean
                    parameters:
                      description: The parameters that made the data.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    message:
                      description: On a miss, what differs from the nearest entry.
                      type: string
                    oneNode:
                      description: Its workers mount one volume, which keeps each round on one node.
                      type: boolean
                    warning:
                      description: Set if the system's image is not the one that filled the entry, or the entry
                        lacks some of the fill.
                      type: string
                    pulled:
                      description: True if the run waited for the entry, and that came from the remote cache.
                      type: boolean
                    remoteWarnings:
                      description: What went wrong with the remote cache during the fill that the run waited for.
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
                    source:
                      description: What clones are made from.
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
                    fallbacks:
                      description: The clone strategies and access modes that the storage refused, and that the
                        run does without.
                      type: array
                      items:
                        description: A way of cloning that the storage refused, so that the run had to use another.
                        required:
                        - without
                        - reason
                        - message
                        type: object
                        properties:
                          without:
                            description: The clone strategy or the access mode that the storage refused.
                            type: string
                          reason:
                            type: string
                          message:
                            type: string
              rounds:
                description: Figures and verdicts of the rounds that have ended. Times are seconds.
                type: array
                items:
                  description: A round's main figures. They leave out the warm-up.
                  required:
                  - label
                  - workers
                  type: object
                  properties:
                    label:
                      description: The round's label.
                      type: string
                    workers:
                      description: How many workers the round had.
                      type: integer
                    workersPerPod:
                      description: How many of them shared a pod, if more than one did.
                      type: integer
                    command:
                      description: Whether the round ran a command. It then has `metrics`, and has operations only
                        with `logs`.
                      type: boolean
                    logs:
                      description: For a command with `latencies`, what its workers read.
                      type: object
                      properties:
                        files:
                          description: How many files were read.
                          minimum: 0
                          type: integer
                        skippedLines:
                          description: How many of their lines the regex did not match. Empty lines are not counted.
                          minimum: 0
                          type: integer
                    succeeded:
                      description: How many operations succeeded.
                      type: integer
                    failed:
                      description: How many operations failed, including those that timed out.
                      type: integer
                    timedOut:
                      description: How many of the failed operations timed out.
                      type: integer
                    sendRate:
                      description: Operations started per second.
                      type: number
                    throughput:
                      description: Successful operations per second.
                      type: number
                    latency:
                      description: The latency of the successful operations. In a paced round it counts from when
                        each was due. Absent if none succeeded.
                      required:
                      - min
                      - mean
                      - p50
                      - p90
                      - p99
                      - max
                      type: object
                      properties:
                        min:
                          type: number
                        mean:
                          type: number
                        p50:
                          type: number
                        p90:
                          type: number
                        p99:
                          type: number
                        max:
                          type: number
                    judgedLatency:
                      description: The latency that thresholds use. Present only if failed or unsent operations
                        make it differ from `latency`.
                      required:
                      - min
                      - mean
                      - p50
                      - p90
                      - p99
                      - max
                      type: object
                      properties:
                        min:
                          type: number
                        mean:
                          type: number
                        p50:
                          type: number
                        p90:
                          type: number
                        p99:
                          type: number
                        max:
                          type: number
                        atLeast:
                          description: The statistics that fall among operations that timed out. Their values are
                            only lower bounds.
                          type: array
                          items:
                            type: string
                    duration:
                      description: The length of the measured part of the round, in seconds.
                      type: number
                    longestOutage:
                      description: The longest time in which operations were due or in flight, and no worker had
                        a success.
                      type: number
                    partial:
                      description: Whether the round was cut short, or a worker's measurement is missing.
                      type: boolean
                    warnings:
                      description: Reasons why these figures may be misleading.
                      type: array
                      items:
                        description: A reason why a round's figures may be misleading.
                        required:
                        - reason
                        - message
                        type: object
                        properties:
                          reason:
                            description: The kind of warning, such as `RateNotReached` or `GeneratorSaturated`.
                            type: string
                          message:
                            description: What happened, and what to change.
                            type: string
                    thresholds:
                      description: A verdict for each of the round's thresholds.
                      type: array
                      items:
                        description: How a round did against one threshold.
                        required:
                        - threshold
                        - passed
                        type: object
                        properties:
                          threshold:
                            description: The threshold, as it was written.
                            type: string
                          passed:
                            description: Whether the round met the threshold.
                            type: boolean
                          actual:
                            description: The figure's value. Absent if it had no samples, in which case the threshold
                              is missed.
                            type: number
                          atLeast:
                            description: True if the value falls among operations that timed out, and so is only
                              a lower bound.
                            type: boolean
                          message:
                            description: The figure's value, or why it has none, as text for people.
                            type: string
                    metrics:
                      description: The figures read from a command's output.
                      type: object
                      additionalProperties:
                        type: number
                    ownMetrics:
                      description: The workload's own counters, gauges and distributions.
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
                            description: Why the figures leave samples out. If there is a problem, no threshold
                              on the metric passes.
                            type: string
                    scenarios:
                      description: Each scenario's main figures. The round's other figures are those of all scenarios
                        together.
                      type: array
                      items:
                        description: A scenario's main figures. Its verdicts and warnings are among the round's.
                        required:
                        - label
                        - workers
                        - name
                        type: object
                        properties:
                          label:
                            description: The round's label.
                            type: string
                          workers:
                            description: How many workers the round had.
                            type: integer
                          workersPerPod:
                            description: How many of them shared a pod, if more than one did.
                            type: integer
                          command:
                            description: Whether the round ran a command. It then has `metrics`, and has operations
                              only with `logs`.
                            type: boolean
                          logs:
                            description: For a command with `latencies`, what its workers read.
                            type: object
                            properties:
                              files:
                                description: How many files were read.
                                minimum: 0
                                type: integer
                              skippedLines:
                                description: How many of their lines the regex did not match. Empty lines are not
                                  counted.
                                minimum: 0
                                type: integer
                          succeeded:
                            description: How many operations succeeded.
                            type: integer
                          failed:
                            description: How many operations failed, including those that timed out.
                            type: integer
                          timedOut:
                            description: How many of the failed operations timed out.
                            type: integer
                          sendRate:
                            description: Operations started per second.
                            type: number
                          throughput:
                            description: Successful operations per second.
                            type: number
                          latency:
                            description: The latency of the successful operations. In a paced round it counts from
                              when each was due. Absent if none succeeded.
                            required:
                            - min
                            - mean
                            - p50
                            - p90
                            - p99
                            - max
                            type: object
                            properties:
                              min:
                                type: number
                              mean:
                                type: number
                              p50:
                                type: number
                              p90:
                                type: number
                              p99:
                                type: number
                              max:
                                type: number
                          judgedLatency:
                            description: The latency that thresholds use. Present only if failed or unsent operations
                              make it differ from `latency`.
                            required:
                            - min
                            - mean
                            - p50
                            - p90
                            - p99
                            - max
                            type: object
                            properties:
                              min:
                                type: number
                              mean:
                                type: number
                              p50:
                                type: number
                              p90:
                                type: number
                              p99:
                                type: number
                              max:
                                type: number
                              atLeast:
                                description: The statistics that fall among operations that timed out. Their values
                                  are only lower bounds.
                                type: array
                                items:
                                  type: string
                          duration:
                            description: The length of the measured part of the round, in seconds.
                            type: number
                          longestOutage:
                            description: The longest time in which operations were due or in flight, and no worker
                              had a success.
                            type: number
                          partial:
                            description: Whether the round was cut short, or a worker's measurement is missing.
                            type: boolean
                          warnings:
                            description: Reasons why these figures may be misleading.
                            type: array
                            items:
                              description: A reason why a round's figures may be misleading.
                              required:
                              - reason
                              - message
                              type: object
                              properties:
                                reason:
                                  description: The kind of warning, such as `RateNotReached` or `GeneratorSaturated`.
                                  type: string
                                message:
                                  description: What happened, and what to change.
                                  type: string
                          thresholds:
                            description: A verdict for each of the round's thresholds.
                            type: array
                            items:
                              description: How a round did against one threshold.
                              required:
                              - threshold
                              - passed
                              type: object
                              properties:
                                threshold:
                                  description: The threshold, as it was written.
                                  type: string
                                passed:
                                  description: Whether the round met the threshold.
                                  type: boolean
                                actual:
                                  description: The figure's value. Absent if it had no samples, in which case the
                                    threshold is missed.
                                  type: number
                                atLeast:
                                  description: True if the value falls among operations that timed out, and so is
                                    only a lower bound.
                                  type: boolean
                                message:
                                  description: The figure's value, or why it has none, as text for people.
                                  type: string
                          metrics:
                            description: The figures read from a command's output.
                            type: object
                            additionalProperties:
                              type: number
                          ownMetrics:
                            description: The workload's own counters, gauges and distributions.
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
                                  description: A counter's total and rate, a gauge's min, mean, max and last, or
                                    a distribution's count, min, mean, max, p50, p90 and p99. Empty if nothing was
                                    recorded.
                                  type: object
                                  additionalProperties:
                                    type: number
                                problem:
                                  description: Why the figures leave samples out. If there is a problem, no threshold
                                    on the metric passes.
                                  type: string
                          abridged:
                            description: True in a status if messages, verdicts or metrics were left out to save
                              space. The result has them all.
                            type: boolean
                          name:
                            description: The scenario's name, which `label` repeats.
                            type: string
                    abridged:
                      description: True in a status if messages, verdicts or metrics were left out to save space.
                        The result has them all.
                      type: boolean
              parametersRecord:
                description: The ConfigMap with the shared parameters and the seed.
                type: string
              resultRecord:
                description: The ConfigMap with the whole result.
                type: string
              history:
                description: Earlier runs, the latest first.
                type: array
                items:
                  description: An earlier run, and the names of its records.
                  required:
                  - run
                  - phase
                  type: object
                  properties:
                    run:
                      type: integer
                    phase:
                      enum:
                      - Queued
                      - Preparing
                      - Provisioning
                      - Running
                      - Succeeded
                      - Failed
                      - Cancelled
                      type: string
                    reason:
                      type: string
                    startedAt:
                      format: date-time
                      type: string
                    finishedAt:
                      format: date-time
                      type: string
                    tags:
                      type: object
                      additionalProperties:
                        type: string
                    parametersRecord:
                      type: string
                    resultRecord:
                      type: string
              archive:
                description: With spec.archive, the runs that wait for the store, and why.
                type: object
                properties:
                  waiting:
                    description: The numbers of the ended runs that are not in the archive yet, the oldest first.
                    type: array
                    items:
                      type: integer
                  through:
                    description: The number of the latest run that has been put in `waiting`.
                    type: integer
                  adopted:
                    description: Locally, the earlier runs that were still waiting when this one started.
                    type: array
                    items:
                      type: integer
                  settingsHash:
                    description: Identifies the spec.archive that was last tried.
                    type: string
                  attempts:
                    description: How many uploads have been started.
                    type: integer
                  upload:
                    description: The upload that is going on.
                    required:
                    - task
                    - runs
                    type: object
                    properties:
                      task:
                        description: The name of its Job.
                        type: string
                      runs:
                        type: array
                        items:
                          type: integer
                  tasks:
                    description: The uploads' Jobs that still exist.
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
                          description: A built-in task that was created again with other resources, since the namespace
                            refused its own.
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
                  failures:
                    description: How many uploads in a row have failed.
                    type: integer
                  retryAt:
                    description: When the next upload is due.
                    format: date-time
                    type: string
                  reason:
                    description: Why the last upload failed, or why this one cannot start, as one word.
                    type: string
                  message:
                    description: The reason, as a sentence.
                    type: string
                  lost:
                    description: The runs that will never be in the archive.
                    required:
                    - count
                    - run
                    - message
                    type: object
                    properties:
                      count:
                        type: integer
                      run:
                        description: The number of the one that was lost last.
                        type: integer
                      message:
                        description: Why that one was lost.
                        type: string
              specHash:
                description: Identifies the spec that the run started from.
                type: string
              filesHash:
                description: Identifies the content of filesFrom that the run started from.
                type: string
              cursor:
                description: The item of the run's plan that is being worked on, and its state. Absent while the
                  run is queued.
                required:
                - item
                - state
                type: object
                properties:
                  item:
                    description: The item's name, such as parameters, caches, systems-1, round-3 or result.
                    type: string
                  state:
                    description: How far the item has come.
                    enum:
                    - Waiting
                    - Starting
                    - Running
                    - Closing
                    - Done
                    type: string
              events:
                description: The events of the round that is running.
                type: array
                items:
                  description: What has become of one event of the round that is running.
                  type: object
                  properties:
                    member:
                      description: The member that it is for, once that is known.
                      type: integer
                    at:
                      description: When it began.
                      format: date-time
                      type: string
                    until:
                      description: When the member was continued or started again, or the command ended.
                      format: date-time
                      type: string
                    problem:
                      type: string
                    settled:
                      description: Nothing more will come of it.
                      type: boolean
                    awaitedSince:
                      description: Since when the round, which has ended, waits for the member to be ready again.
                      format: date-time
                      type: string
              tasks:
                description: The run's Jobs that still exist.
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
                      description: When its commands were seen to have ended, if their helpers still had to report.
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
                      description: Up to 8 workers that had reported before its release, failed ones first. Their
                        logs are kept.
                      type: array
                      items:
                        type: integer
                    refit:
                      description: A built-in task that was created again with other resources, since the namespace
                        refused its own.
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
              replaced:
                description: The Jobs that were created again under other names, since the storage refused a volume.
                type: array
                items:
                  type: string
              clean:
                description: The demands of the last run that completed its rounds. Shared caches read it.
                type: array
                items:
                  type: string
              admission:
                description: The run's place in the queue for its group and its workers. It stays until its pods
                  have ended.
                required:
                - state
                - workers
                type: object
                properties:
                  state:
                    description: Claiming means that it is next, unless another run has reached that state at the
                      same moment.
                    enum:
                    - Waiting
                    - Claiming
                    - Admitted
                    type: string
                  group:
                    description: The exclusive group that the run waits for or holds.
                    type: string
                  workers:
                    description: 'Its part of the worker budget: the size of its largest round.'
                    type: integer
                  behind:
                    description: The UID of the Benchmark that is directly ahead of it.
                    type: string
              ending:
                description: How the run will end, once its workers have stopped and its result is stored.
                required:
                - phase
                - reason
                - message
                type: object
                properties:
                  phase:
                    enum:
                    - Succeeded
                    - Failed
                    - Cancelled
                    type: string
                  reason:
                    type: string
                  message:
                    type: string
            default:
              observedGeneration: -1
