apiVersion: v2
name: allot
description: A Kubernetes scheduler with queues, quotas and gangs, which replaces YuniKorn
type: application
version: 0.1.0
kubeVersion: ">=1.29.0-0"
