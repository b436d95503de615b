apiVersion: v2
name: paceline
description: The Paceline operator, which runs benchmarks and keeps their cached data
type: application
version: 0.2.0
appVersion: "0.2.0"
# Jobs' backoffLimitPerIndex and podReplacementPolicy are on by default from 1.29.
kubeVersion: ">=1.29.0-0"
