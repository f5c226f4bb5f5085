# Kubernetes and compose files are read as text, since a Helm template is no YAML.
rules:
  - id: privileged
    weakness: privileged-container
    pattern-regex: ^[ \t-]*"?privileged"?:[ \t]*"?true\b

  - id: host-namespace
    weakness: privileged-container
    title: A container shares its host's processes or network
    severity: medium
    pattern-regex: ^[ \t-]*(?:"?host(?:PID|IPC|Network)"?:[ \t]*true\b|(?:pid|ipc|userns_mode):[ \t]*["']?host\b)

  - id: capability
    weakness: privileged-container
    pattern-regex: ^[ \t]*(?:cap_add|add):(?:[ \t]*\[[^\]\n]{0,200}?|(?:\s+-[ \t]*[\w"']+){0,20}?\s+-[ \t]*["']?)\b(?:ALL|(?:CAP_)?SYS_(?:ADMIN|MODULE))\b

  - id: host-mount
    weakness: privileged-container
    title: A container mounts its host's root or container socket
    severity: medium
    pattern-either:
      - pattern-regex: ^[ \t]*-[ \t]*["']?(?:/(?:var/)?run/docker\.sock:|/:/(?![\w/]*:ro))
      - pattern-regex: ^[ \t-]*hostPath:\s+path:[ \t]*["']?/(?:(?:var/)?run/(?:docker|containerd/containerd)\.sock|etc|root)?["']?[ \t]*$

  - id: wildcard-role
    weakness: wildcard-rights
    pattern-either:
      - pattern-regex: ^[ \t-]*(resources|verbs):\s*[\[-]\s*["']\*["']\s*\]?\s+(?!\1)(?:resources|verbs):\s*[\[-]\s*["']\*["']
      - pattern-regex: ^roleRef:(?:\s+(?:kind|apiGroup):[ \t]*\S+){0,2}\s+\Kname:[ \t]*["']?cluster-admin\b(?!-)
      - pattern-regex: ^[ \t-]*Action:\s*(?:[\[-]\s*)?["']\*["']\]?\s+Resource:\s*(?:[\[-]\s*)?["']\*["']

  - id: anonymous-role
    weakness: public-access
    title: A role is granted to callers who have not signed in
    pattern-regex: ^[ \t-]*name:[ \t]*["']?system:(?:anonymous|unauthenticated)\b
