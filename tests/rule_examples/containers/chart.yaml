apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "chart.name" . }}
spec:
  template:
    spec:
      # flagged: containers.host-namespace
      hostPID: true
      # safe: containers.host-namespace
      hostNetwork: false
      containers:
        - securityContext:
            {{- if .Values.debug }}
            # flagged: containers.privileged
            privileged: true
            {{- end }}
            capabilities:
              # flagged: containers.capability
              add: ["NET_ADMIN", "SYS_ADMIN"]
      volumes:
        # flagged: containers.host-mount
        - hostPath:
            path: /
        # safe: containers.host-mount
        - hostPath:
            path: /var/log
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
rules:
  - apiGroups: ["*"]
    # flagged: containers.wildcard-role
    resources: ["*"]
    verbs:
      - "*"
  - apiGroups: [""]
    # safe: containers.wildcard-role
    resources: ["*"]
    verbs: ["get"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
subjects:
  - kind: Group
    # flagged: containers.anonymous-role
    name: system:unauthenticated
  - kind: Group
    # safe: containers.anonymous-role
    name: system:masters
