"""The reasons for which a worker fails its task. docs/troubleshooting.md explains them."""

from enum import StrEnum


class WorkerReason(StrEnum):
    BAD_CLONE = "BadClone"
    BLOB_DAMAGED = "BlobDamaged"
    BLOB_MISSING = "BlobMissing"
    EMPTY_VOLUME = "EmptyVolume"
    GENERATOR_FAILED = "GeneratorFailed"
    INVALID_LATENCY_LOG = "InvalidLatencyLog"
    INVALID_ARGUMENTS = "InvalidArguments"
    INVALID_MODULE = "InvalidModule"
    INVALID_PARAMETERS = "InvalidParameters"
    INVALID_TRACE = "InvalidTrace"
    REPORT_REJECTED = "ReportRejected"
    REQUIREMENTS_FAILED = "RequirementsFailed"
    TERMINATED = "Terminated"
    VOLUME_FAILED = "VolumeFailed"
    WORKER_CRASHED = "WorkerCrashed"
    WORKER_FAILED = "WorkerFailed"
    WORKER_LOST = "WorkerLost"
    WORKLOAD_FAILED = "WorkloadFailed"
