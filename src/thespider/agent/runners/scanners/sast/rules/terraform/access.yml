rules:
  - id: writable-bucket
    weakness: public-access
    title: Anyone can write to a bucket
    severity: critical
    pattern-either:
      - pattern: acl = "public-read-write"
      - pattern: predefined_acl = "publicReadWrite"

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
      - pattern: container_access_type = "blob"
      - pattern: predefined_acl = "publicRead"
      - pattern: entity = "allUsers"
      - pattern: role_entity = [..., "READER:allUsers", ...]
      # A site's files are published like this, so it ranks below the other grants to everyone.
      - patterns:
          - pattern-inside: resource $TYPE $NAME { ... role = "=~/^roles.storage.(objectViewer|legacyObjectReader)/" ... }
          - pattern-either:
              - pattern: member = "allUsers"
              - pattern: members = [..., "allUsers", ...]
      - patterns:
          - pattern-inside: statement { ... actions = ["s3:GetObject"] ... }
          - pattern-not-inside: statement { ... effect = "Deny" ... }
          - pattern-not-inside: statement { ... condition { ... } ... }
          - pattern-inside: principals { ... }
          - pattern: identifiers = [..., "*", ...]
      - patterns:
          - pattern-either:
              - pattern: '{ ..., Effect = "Allow", Principal = "*", Action = "s3:GetObject", ... }'
              - pattern: '{ ..., Effect = "Allow", Principal = "*", Action = ["s3:GetObject"], ... }'
          - pattern-not: "{ ..., Condition = $CONDITION, ... }"

  - id: public-member
    weakness: public-access
    title: A role is granted to everyone
    patterns:
      - pattern-either:
          - pattern-inside: resource $TYPE $NAME { ... }
          - pattern-inside: binding { ... }
      # This is how a web service is published.
      - pattern-not-inside: resource $TYPE $NAME { ... role = "roles/run.invoker" ... }
      - pattern-not-inside: resource $TYPE $NAME { ... role = "roles/cloudfunctions.invoker" ... }
      - pattern-not-inside: binding { ... role = "roles/run.invoker" ... }
      - pattern-either:
          - pattern: special_group = "$MEMBER"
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
              - pattern: '{ ..., Effect = "Allow", Principal = { AWS = ["*"] }, ... }'
          - pattern-not: "{ ..., Condition = $CONDITION, ... }"
      - patterns:
          - pattern-inside: resource "aws_lambda_permission" $NAME { ... }
          - pattern-not-inside: resource $TYPE $NAME { ... source_arn = $ARN ... }
          - pattern-not-inside: resource $TYPE $NAME { ... principal_org_id = $ID ... }
          - pattern-not-inside: resource $TYPE $NAME { ... function_url_auth_type = $AUTH ... }
          - pattern: principal = "*"

  - id: public-snapshot
    weakness: public-access
    title: Every AWS account can copy an image or a snapshot
    pattern-either:
      - pattern: shared_accounts = [..., "all", ...]
      - patterns:
          - pattern-inside: resource "aws_ami_launch_permission" $NAME { ... }
          - pattern: group = "all"

  - id: any-repository
    weakness: public-access
    title: A workflow of any GitHub repository may assume a role
    recommendation: Add a condition on `token.actions.githubusercontent.com:sub` that names your repository.
    pattern-either:
      - pattern-regex: token\.actions\.githubusercontent\.com:sub"\s*(?:[=:]|values\s*=)\s*\[?\s*"(?:repo:)?\*[*/:]*"
      - pattern-regex: (?s)\A(?!.*:(?:sub|repository\w*|job_workflow_ref)")(?=.*AssumeRoleWithWebIdentity).*?\Ktoken\.actions\.githubusercontent\.com:aud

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
      - pattern: policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
      - patterns:
          - pattern-inside: resource $TYPE $NAME { ... }
          - pattern: role = "roles/owner"
      - pattern: managed_policy_arns = [..., "arn:aws:iam::aws:policy/AdministratorAccess", ...]
      - patterns:
          - pattern-inside: permissions { ... }
          - pattern-not-inside: permissions { ... not_actions = [$FIRST, ...] ... }
          - pattern: actions = [..., "*", ...]
      - patterns:
          - pattern-inside: role_ref { ... }
          - pattern: name = "cluster-admin"
      - patterns:
          - pattern-inside: rule { ... resources = ["*"] ... }
          - pattern: verbs = ["*"]

  - id: broad-rights
    weakness: wildcard-rights
    title: A role may do everything in a service, a project or a subscription
    severity: medium
    pattern-either:
      - patterns:
          - pattern-inside: statement { ... resources = [..., "*", ...] ... }
          - pattern-not-inside: statement { ... effect = "Deny" ... }
          - pattern-not-inside: statement { ... condition { ... } ... }
          - pattern-not: actions = [..., "iam:*", ...]
          - pattern: actions = [..., "=~/^(s3|ec2|sts|ssm|rds|lambda|dynamodb|secretsmanager):[*]$/", ...]
      - patterns:
          - pattern-either:
              - pattern: '{ ..., Effect = "Allow", Action = $ACTION, Resource = "*", ... }'
              - pattern: '{ ..., Effect = "Allow", Action = $ACTION, Resource = ["*"], ... }'
          - pattern-not: "{ ..., Condition = $CONDITION, ... }"
          - metavariable-regex:
              metavariable: $ACTION
              regex: (?s).*"(?:s3|ec2|sts|ssm|rds|lambda|dynamodb|secretsmanager):\*"
      - pattern: role = "roles/editor"
      - patterns:
          - pattern-inside: resource "azurerm_role_assignment" $NAME { ... scope = $SCOPE ... }
          - pattern: role_definition_name = "=~/^(Owner|Contributor|User Access Administrator)$/"
          - metavariable-regex:
              metavariable: $SCOPE
              regex: (?!.*(?i:resource_?group)).*(?:subscription|management_group)

  - id: no-cluster-roles
    weakness: wildcard-rights
    title: A cluster does not enforce its roles
    recommendation: Use role-based access control alone.
    pattern-either:
      - pattern: enable_legacy_abac = true
      - pattern: role_based_access_control_enabled = false

  - id: privileged-container
    weakness: privileged-container
    pattern-either:
      - pattern: privileged = true
      - patterns:
          - pattern-inside: jsonencode(...)
          - pattern: "{ ..., privileged = true, ... }"
