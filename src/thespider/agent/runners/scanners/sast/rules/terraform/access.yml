rules:
  - id: writable-bucket
    weakness: public-access
    title: Anyone can write to a bucket
    severity: critical
    pattern: acl = "public-read-write"

  - id: public-bucket
    weakness: public-access
    title: Anyone can read a bucket
    severity: medium
    pattern-either:
      - pattern: acl = "public-read"
      - pattern: acl = "authenticated-read"
      - pattern: container_access_type = "container"
      - patterns:
          - pattern-inside: resource "aws_s3_bucket_public_access_block" $NAME { ... }
          - pattern: block_public_policy = false

  - id: public-member
    weakness: public-access
    title: A role is granted to everyone
    patterns:
      - pattern-inside: resource $TYPE $NAME { ... }
      # This is how a web service is published.
      - pattern-not-inside: resource $TYPE $NAME { ... role = "roles/run.invoker" ... }
      - pattern-not-inside: resource $TYPE $NAME { ... role = "roles/cloudfunctions.invoker" ... }
      - pattern-either:
          - pattern: member = "$MEMBER"
          - pattern: members = [..., "$MEMBER", ...]
      - metavariable-regex:
          metavariable: $MEMBER
          regex: all(?:Authenticated)?Users$

  - id: public-principal
    weakness: public-access
    title: A policy lets anyone in
    pattern-either:
      - patterns:
          - pattern-inside: statement { ... }
          - pattern-not-inside: statement { ... effect = "Deny" ... }
          - pattern-not-inside: statement { ... condition { ... } ... }
          - pattern-inside: principals { ... }
          - pattern: identifiers = [..., "*", ...]
      - patterns:
          - pattern-either:
              - pattern: '{ ..., Effect = "Allow", Principal = "*", ... }'
              - pattern: '{ ..., Effect = "Allow", Principal = { AWS = "*" }, ... }'
          - pattern-not: "{ ..., Condition = $CONDITION, ... }"

  - id: wildcard-rights
    weakness: wildcard-rights
    pattern-either:
      - patterns:
          - pattern-inside: statement { ... resources = [..., "*", ...] ... }
          - pattern-not-inside: statement { ... effect = "Deny" ... }
          - pattern-either:
              - pattern: actions = [..., "*", ...]
              - pattern: actions = [..., "iam:*", ...]
      - patterns:
          - pattern-either:
              - pattern: '{ ..., Effect = "Allow", Action = $ACTION, Resource = "*", ... }'
              - pattern: '{ ..., Effect = "Allow", Action = $ACTION, Resource = ["*"], ... }'
          - metavariable-regex:
              metavariable: $ACTION
              regex: (?s).*"(?:iam:)?\*"
      # A policy that is written as JSON text.
      - pattern-regex: '"Effect":\s*"Allow",[^{}]{0,300}?\K"Action":\s*\[?\s*"(?:iam:)?\*"(?=[^{}]{0,300}"Resource":\s*\[?\s*"\*")'
      - pattern: policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
      - patterns:
          - pattern-inside: resource $TYPE $NAME { ... }
          - pattern: role = "roles/owner"
