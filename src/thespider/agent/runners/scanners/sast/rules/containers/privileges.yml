# Kubernetes and compose files are read as text, since a Helm template is no YAML.
rules:
  - id: privileged
    weakness: privileged-container
    pattern-regex: ^[ \t-]*"?[Pp]rivileged"?:[ \t]*"?(?:[Tt]rue|yes)\b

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
      - pattern-regex: ^[ \t-]*source:[ \t]*["']?/(?:var/)?run/docker\.sock\b
      - pattern-regex: ^[ \t-]*hostPath:[\s{]+(?:type:[ \t]*\w+,?\s+)?path:[ \t]*["']?/(?:(?:var/)?run/(?:docker|containerd/containerd|crio/crio)\.sock|etc|root|var/lib/kubelet)?["']?[ \t]*(?:$|[,}#])

  - id: unconfined
    weakness: privileged-container
    title: A container runs without its seccomp or AppArmor profile
    severity: medium
    recommendation: Keep the runtime's default profile, or write one that allows the calls that it needs.
    pattern-regex: ^[ \t-]*(?:(?:security_opt:[ \t]*\[)?["']?(?:seccomp|apparmor)[:=]unconfined|(?:seccomp|appArmor)Profile:\s+type:[ \t]*["']?Unconfined)\b

  - id: root-user
    weakness: privileged-container
    title: A container runs as root, may become root, or shares its host's network
    severity: low
    recommendation: Run it as another user, with `allowPrivilegeEscalation` off and a network of its own.
    pattern-regex: ^[ \t-]*(?:runAsUser:[ \t]*0|allowPrivilegeEscalation:[ \t]*true|network_mode:[ \t]*["']?host)\b

  - id: wildcard-role
    weakness: wildcard-rights
    pattern-either:
      - pattern-regex: ^[ \t-]*(resources|verbs):\s*[\[-]\s*["']\*["']\s*\]?\s+(?!\1)(?:resources|verbs):\s*[\[-]\s*["']\*["']
      - pattern-regex: ^roleRef:(?:\s+(?:kind|apiGroup):[ \t]*\S+){0,2}\s+\Kname:[ \t]*["']?cluster-admin\b(?!-)

  - id: anonymous-role
    weakness: public-access
    title: A role is granted to callers who have not signed in
    pattern-regex: ^[ \t-]*name:[ \t]*["']?system:(?:anonymous|unauthenticated)\b
