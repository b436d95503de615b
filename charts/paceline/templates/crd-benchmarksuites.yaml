# Generated from operator/paceline/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: benchmarksuites.paceline.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: paceline.dev
  scope: Namespaced
  names:
    kind: BenchmarkSuite
    plural: benchmarksuites
    singular: benchmarksuite
    shortNames:
    - suite
    - suites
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
    - name: Leader
      type: string
      jsonPath: .status.leader
    - name: Clear
      type: boolean
      jsonPath: .status.clearLead
    - name: Progress
      type: string
      jsonPath: .status.progress.summary
    - name: Reason
      type: string
      jsonPath: .status.reason
    - name: Next
      type: string
      jsonPath: .status.nextRunAt
      priority: 1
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
        description: 'A challenge, a sweep or a nightly run: Benchmarks made from one template, and their leaderboard.'
        required:
        - spec
        properties:
          spec:
            description: What is wanted.
            required:
            - template
            type: object
            properties:
              description:
                description: A description of the suite, which the report shows.
                maxLength: 10000
                type: string
              tags:
                description: Texts that say what a run measures, such as its commit. Its Benchmarks get them too.
                  A change starts a new run, unless the suite has a schedule.
                maxProperties: 20
                type: object
                additionalProperties:
                  maxLength: 256
                  minLength: 1
                  type: string
              matrix:
                description: The values to try, by axis. A value is a scalar, or a mapping with a name. Each combination
                  of values is one variant.
                maxProperties: 8
                type: object
                additionalProperties:
                  maxItems: 256
                  type: array
                  items:
                    x-kubernetes-preserve-unknown-fields: true
              template:
                description: The Benchmark that each variant runs.
                required:
                - spec
                type: object
                properties:
                  spec:
                    description: A Benchmark's spec. Any part of it may be $(matrix.AXIS) or $(matrix.AXIS.FIELD),
                      or hold one.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      systems:
                        description: Systems under test that the run starts and stops.
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        items:
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          properties:
                            stopTimeout:
                              description: How long the system may take to shut down before it is killed. 30s by
                                default.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                            storage:
                              description: The claim that holds $(system.path) on a cluster. A system gets one only
                                if it has this field, or if a round restarts it.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              properties:
                                size:
                                  description: Its size, for each member. 1Gi by default. A local run does not enforce
                                    it.
                                  x-kubernetes-preserve-unknown-fields: true
                                  nullable: true
                                  pattern: ^(?:[\p{N}.]+(k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                      monitors:
                        description: PromQL queries that are evaluated over each round, for the report and for thresholds.
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        properties:
                          scrapeInterval:
                            description: How often Prometheus scrapes its targets. Paceline waits this long after
                              a round before it queries. 15s by default.
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                          step:
                            description: The time between two evaluations of a query. scrapeInterval by default.
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                          timeout:
                            description: How long one query may take. 30s by default.
                            x-kubernetes-preserve-unknown-fields: true
                            nullable: true
                            pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                      rounds:
                        description: The rounds, which run one after another.
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        items:
                          x-kubernetes-preserve-unknown-fields: true
                          nullable: true
                          properties:
                            scenarios:
                              description: Workloads that run at the same time, each with its own workers, pacing,
                                figures and thresholds.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                properties:
                                  startAfter:
                                    description: How long after the round's start this scenario starts.
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                                  txDuration:
                                    description: For how long the scenario starts new operations. By default, and
                                      at most, until the round's txDuration is over.
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                                  rateControl:
                                    description: When operations start, such as at a fixed rate. Without it or users,
                                      each worker makes one operation after another.
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                    properties:
                                      type:
                                        description: fixed-rate, fixed-load, fixed-feedback-rate, linear-rate, poisson-rate,
                                          maximum-rate, composite-rate, zero-rate, record-rate, replay-rate, or
                                          package.module:Class for a controller of your own. With spec.caliper,
                                          it may be the path of a JavaScript controller.
                                        x-kubernetes-preserve-unknown-fields: true
                                        nullable: true
                                        pattern: ^(?:fixed-rate|fixed-load|fixed-feedback-rate|linear-rate|poisson-rate|maximum-rate|composite-rate|zero-rate|record-rate|replay-rate|[^:]+:[^:]+|.*/.*|.*[.][cm]?js)$|\$\(matrix\.
                                  rampUp:
                                    description: The time over which the users start, evenly.
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                                  trim:
                                    description: 'The warm-up, from the scenario''s own start: a number of operations
                                      with txNumber, and otherwise a time. By default the round''s, which is a time.'
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                                  operationTimeout:
                                    description: How long an operation may take before it counts as failed. By default
                                      the round's.
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                                  thresholds:
                                    description: Conditions on this scenario's own figures, which must hold for
                                      the run to pass.
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                    items:
                                      x-kubernetes-preserve-unknown-fields: true
                                      nullable: true
                                      pattern: ^(?:[^<>=]+([<>]=?|[!=]=)[\p{Z}\p{C}]*[-\p{N}.][-+\p{N}.eE %nuµsmhd]*[\p{Z}\p{C}]*)$|\$\(matrix\.
                            txDuration:
                              description: For how long the round starts new operations. A workload needs this or
                                txNumber. Scenarios end by then.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                            rateControl:
                              description: When operations start, such as at a fixed rate. Without it or users,
                                each worker makes one operation after another.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              properties:
                                type:
                                  description: fixed-rate, fixed-load, fixed-feedback-rate, linear-rate, poisson-rate,
                                    maximum-rate, composite-rate, zero-rate, record-rate, replay-rate, or package.module:Class
                                    for a controller of your own. With spec.caliper, it may be the path of a JavaScript
                                    controller.
                                  x-kubernetes-preserve-unknown-fields: true
                                  nullable: true
                                  pattern: ^(?:fixed-rate|fixed-load|fixed-feedback-rate|linear-rate|poisson-rate|maximum-rate|composite-rate|zero-rate|record-rate|replay-rate|[^:]+:[^:]+|.*/.*|.*[.][cm]?js)$|\$\(matrix\.
                            rampUp:
                              description: The time over which the users start, evenly.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                            trim:
                              description: The warm-up, which is left out of the figures. It is a number of operations
                                with txNumber, and a time with txDuration.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                            operationTimeout:
                              description: How long an operation may take before it counts as failed.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                            thresholds:
                              description: Conditions that must hold for the run to pass, such as 'p99 < 20ms',
                                'login.p95 < 1s' for an operation or a step, 'orders/p99 < 20ms' for a scenario,
                                or 'cpu.max < 0.8' for a monitor.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                pattern: ^(?:[^<>=]+([<>]=?|[!=]=)[\p{Z}\p{C}]*[-\p{N}.][-+\p{N}.eE %nuµsmhd]*[\p{Z}\p{C}]*)$|\$\(matrix\.
                            abortOn:
                              description: Conditions on the figures so far, written like thresholds, such as 'errorRate
                                > 20%'. When one is true, the load stops and the run fails.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                pattern: ^(?:[^<>=]+([<>]=?|[!=]=)[\p{Z}\p{C}]*[-\p{N}.][-+\p{N}.eE %nuµsmhd]*[\p{Z}\p{C}]*)$|\$\(matrix\.
                            abortAfter:
                              description: For how long a figure must have been measured before abortOn judges it.
                                5s by default.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                            timeout:
                              description: How long the round may take once all its workers have started. By default
                                txDuration plus 10m, or 24h without txDuration.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                            events:
                              description: Faults and commands at set times of this round.
                              x-kubernetes-preserve-unknown-fields: true
                              nullable: true
                              items:
                                x-kubernetes-preserve-unknown-fields: true
                                nullable: true
                                properties:
                                  at:
                                    description: When it happens, counted from the round's start.
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                                  duration:
                                    description: After this long the member goes on, or starts again on the same
                                      data and address. Without it, the member stays down.
                                    x-kubernetes-preserve-unknown-fields: true
                                    nullable: true
                                    pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                      startTimeout:
                        description: The time limit for preparing the parameters, and for each system and each round's
                          workers to get ready. 10m by default.
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        pattern: ^(?:([\p{N}.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+|-?[0-9.]+([eE][-+]?[0-9]+)?)$|\$\(matrix\.
                      include:
                        description: Files, folders and globs beside the manifest to send to the workers. The CLI
                          packs them, and replaces this field with bundle.
                        maxItems: 200
                        type: array
                        items:
                          maxLength: 1024
                          minLength: 1
                          type: string
                        nullable: true
                        x-kubernetes-validations:
                        - message: 'include names files on your machine, which kubectl does not send: use `paceline
                            run --cluster`, or `paceline render FILE | kubectl apply --server-side -f -`'
                          rule: 'false'
              repetitions:
                description: How often each variant runs. 1 by default. It takes at least 3 to tell a real difference
                  from chance.
                minimum: 1
                maximum: 100
                type: integer
              parallelism:
                description: How many Benchmarks run at once. 1 by default, so that they do not disturb each other.
                minimum: 1
                maximum: 256
                type: integer
              rankBy:
                description: The figure that ranks the variants. The last round's throughput by default.
                type: object
                properties:
                  round:
                    description: The label of the round to take the figure from. The last round by default.
                    maxLength: 128
                    type: string
                  metric:
                    description: The figure's name, as in a threshold, such as p99 or login.p95. By default throughput
                      or, for a command, its first metric that has `better`.
                    maxLength: 150
                    type: string
                  better:
                    description: Whether a higher or a lower value is better. Needed only for a monitor, a command's
                      metric or a workload's own metric that does not set `better` itself.
                    enum:
                    - higher
                    - lower
                    type: string
              groupBy:
                description: Axes of the matrix. Only variants with the same values on these axes are ranked against
                  each other, so each value has its own leaderboard.
                maxItems: 8
                type: array
                items:
                  maxLength: 63
                  type: string
              search:
                description: Find, for each variant, the highest value of one setting at which the thresholds hold.
                required:
                - axis
                - min
                - max
                type: object
                properties:
                  axis:
                    description: The setting's name. The template uses it as $(matrix.AXIS), but it must not be
                      in the matrix.
                    maxLength: 63
                    type: string
                  min:
                    description: The lowest setting to try.
                    maximum: 1000000000000000.0
                    minimum: -1000000000000000.0
                    type: number
                  max:
                    description: The highest setting to try.
                    maximum: 1000000000000000.0
                    minimum: -1000000000000000.0
                    type: number
                  tolerance:
                    description: The search ends once the highest passing setting is known to within this much.
                      A fiftieth of the range by default.
                    type: number
              maxRegression:
                description: Fail the run if a variant's figure is worse than in earlier runs by more than this
                  percentage, such as 5%.
                maxLength: 16
                type: string
                x-kubernetes-validations:
                - rule: self.matches(r'^(?:[0-9.]+ ?%)$')
                  message: write a percentage such as 5%
              baselineFrom:
                description: Makes maxRegression compare only with runs from this number on. Set it to accept a
                  regression.
                minimum: 1
                type: integer
              schedule:
                description: When to run, in a CronJob's format. With a schedule, only its times and a new runId
                  start a run.
                maxLength: 200
                type: string
              timeZone:
                description: The schedule's time zone, such as Europe/Berlin. UTC by default.
                maxLength: 64
                type: string
              runId:
                description: Any text. Change it to run the suite again.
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
                description: How many runs keep their Benchmarks and stored results, including the latest. 3 by
                  default.
                minimum: 1
                maximum: 50
                type: integer
              archive:
                description: An object store to which each run is written with its Benchmarks when it has ended.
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
                description: The phase of the latest run. Idle before the first run.
                enum:
                - Idle
                - Queued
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
                description: Why the run ended, or what it waits for, as a sentence.
                type: string
              progress:
                description: What the run is doing now.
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
              leader:
                description: 'The best variant so far. Absent if groupBy makes several groups: each then has a variant
                  of rank 1.'
                type: string
              clearLead:
                description: Whether the leader's lead over every other ranked variant is statistically significant.
                type: boolean
              measure:
                description: The figure that variants are ranked by.
                required:
                - metric
                type: object
                properties:
                  metric:
                    description: The figure's name. In a search, the name of the search's axis.
                    type: string
                  round:
                    description: The label of the round that the figure is taken from. Absent in a search.
                    type: string
                  better:
                    enum:
                    - higher
                    - lower
                    type: string
                  unit:
                    type: string
              leaderboard:
                description: The variants from best to worst, followed by the unranked ones. With groupBy, one group
                  follows another. Times are in seconds.
                type: array
                items:
                  description: One variant on the leaderboard.
                  required:
                  - name
                  type: object
                  properties:
                    name:
                      type: string
                    group:
                      description: With groupBy, the group in which the variant is ranked, such as workload=a.
                      type: string
                    rank:
                      description: The variant's rank, where 1 is the best. Absent if it has failed, or has no figure
                        yet.
                      type: integer
                    median:
                      type: number
                    min:
                      type: number
                    max:
                      type: number
                    samples:
                      description: The figure of each repetition.
                      type: array
                      items:
                        type: number
                    atLeast:
                      description: True if a repetition's latency is only a lower bound. The variant then ranks
                        after those without timeouts or failures.
                      type: boolean
                    failing:
                      description: True if a repetition had failures that no threshold allows. The variant then
                        ranks after those without timeouts or failures.
                      type: boolean
                    aheadOfNext:
                      description: Whether its lead over the next rank is statistically significant.
                      type: boolean
                    behindLeader:
                      description: Whether the leader's lead over it is statistically significant.
                      type: boolean
                    pValue:
                      description: The p-value of its difference from the next rank, corrected for the number of
                        pairs. Absent with fewer than 3 repetitions.
                      type: number
                    limitedBy:
                      description: What ended its search. With Generator or Max the system's own limit was not found,
                        and is at least this figure.
                      enum:
                      - Thresholds
                      - Generator
                      - Max
                      type: string
                    warnings:
                      description: The reasons of its rounds' warnings.
                      type: array
                      items:
                        type: string
                    reason:
                      description: Why the variant failed, as one word.
                      type: string
                    message:
                      type: string
                    baseline:
                      description: With maxRegression, the variant's median in earlier runs.
                      type: number
                    regressed:
                      type: boolean
                    regressedSince:
                      description: If it regressed, the first run since which it has done so in every run that measured
                        it.
                      type: integer
              steps:
                description: The run's Benchmarks, in the order in which they started.
                type: array
                items:
                  description: One Benchmark of a suite's run.
                  required:
                  - title
                  - variant
                  - repetition
                  type: object
                  properties:
                    title:
                      description: The step's variant, setting and repetition, as text for people.
                      type: string
                    variant:
                      description: The variant's position in the matrix, counting from 0.
                      type: integer
                    repetition:
                      description: The repetition's number, counting from 1.
                      type: integer
                    setting:
                      description: In a search, the value that this step tries.
                      type: number
                    benchmark:
                      description: The Benchmark's name. Absent if the variant failed before the Benchmark was created.
                      type: string
                    uid:
                      description: The Benchmark's UID. Once this is set, the Benchmark is never created again.
                      type: string
                    outcome:
                      description: How the step ended. Missed means that its thresholds did not hold. Unknown means
                        that, in a search, the load generator was at its limit.
                      enum:
                      - Passed
                      - Missed
                      - Unknown
                      - Failed
                      - Cancelled
                      type: string
                    value:
                      description: The step's value of the figure that ranks the variants.
                      type: number
                    atLeast:
                      description: True if the value is a latency that falls among operations that timed out, and
                        so is only a lower bound.
                      type: boolean
                    failing:
                      description: True if more of the ranked round's operations failed than is tolerated without
                        a threshold on failures.
                      type: boolean
                    warnings:
                      description: The reasons of the Benchmark's warnings. In a search, they are listed only for
                        a step that passed.
                      type: array
                      items:
                        type: string
                    reason:
                      description: Why the step did not pass, as one word.
                      type: string
                    message:
                      type: string
              startedAt:
                description: When the run started.
                format: date-time
                type: string
              finishedAt:
                description: When the run ended.
                format: date-time
                type: string
              nextRunAt:
                description: When the schedule starts the next run. This is in the past while a run is overdue.
                format: date-time
                type: string
              resultRecord:
                description: The ConfigMap that holds the run's full result.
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
              trend:
                description: The variants' medians in finished runs, the oldest run first.
                type: array
                items:
                  description: One finished run in the trend. It is kept even after the run has left the history.
                  required:
                  - run
                  - finishedAt
                  - measure
                  type: object
                  properties:
                    run:
                      type: integer
                    finishedAt:
                      format: date-time
                      type: string
                    tags:
                      type: object
                      additionalProperties:
                        type: string
                    measure:
                      type: string
                    medians:
                      description: The median of each ranked variant, by the variant's name.
                      type: object
                      additionalProperties:
                        type: number
                    regressed:
                      type: array
                      items:
                        type: string
              holds:
                description: The cache entries that later steps need. They are not evicted while they are listed
                  here.
                type: array
                items:
                  description: Identifies one entry of a DataCache.
                  required:
                  - dataCache
                  - key
                  type: object
                  properties:
                    dataCache:
                      type: string
                    key:
                      type: string
              specHash:
                description: A hash of the spec that the run started from.
                type: string
              runId:
                description: The last spec.runId that the operator has seen.
                type: string
              schedule:
                description: The schedule and time zone that nextRunAt was computed from.
                type: string
              problem:
                description: What is wrong with a scheduled suite's spec.
                type: string
              filesFrom:
                description: The ConfigMaps that the run took files from.
                type: array
                items:
                  type: string
              filesHash:
                description: A hash of those files' content.
                type: string
              tasks:
                description: The Jobs that prepare a repetition's parameters.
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
              ending:
                description: How the run will end, once all its Benchmarks have ended.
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
