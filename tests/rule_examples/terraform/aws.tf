resource "aws_security_group" "cluster" {
  ingress {
    from_port   = 0
    to_port     = 0
    protocol    = -1
    # flagged: terraform.aws-open-ingress
    cidr_blocks = ["0.0.0.0/0"]
  }
  ingress {
    from_port   = 0
    to_port     = 255
    protocol    = "icmp"
    # safe: terraform.aws-open-ingress
    cidr_blocks = ["0.0.0.0/0"]
  }
}

module "bastion" {
  source              = "terraform-aws-modules/security-group/aws"
  # flagged: terraform.aws-module-open-ingress
  ingress_cidr_blocks = ["0.0.0.0/0"]
  ingress_rules       = ["https-443-tcp", "ssh-tcp"]
}

module "site" {
  source              = "terraform-aws-modules/security-group/aws"
  # safe: terraform.aws-module-open-ingress
  ingress_cidr_blocks = ["0.0.0.0/0"]
  ingress_rules       = ["https-443-tcp"]
  ingress_with_cidr_blocks = [
    # flagged: terraform.aws-module-open-ingress
    { from_port = 5432, to_port = 5432, protocol = "tcp", cidr_blocks = "0.0.0.0/0" },
  ]
}

resource "aws_iam_role_policy" "text" {
  policy = <<-EOT
    {"Statement": [
      {
        "Action": "*",
        "Resource": "*",
        "Sid": "the next line is flagged: cloud.wildcard-rights",
        "Effect": "Allow"
      }
    ]}
  EOT
}

resource "aws_iam_policy" "worker" {
  policy = jsonencode({
    Statement = [
      # flagged: terraform.broad-rights
      { Effect = "Allow", Action = ["logs:PutLogEvents", "s3:*"], Resource = "*" },
      # safe: terraform.broad-rights
      { Effect = "Allow", Action = "s3:*", Resource = aws_s3_bucket.own.arn },
      # flagged: terraform.public-bucket
      { Effect = "Allow", Principal = "*", Action = "s3:GetObject", Resource = var.site },
    ]
  })
}

data "aws_iam_policy_document" "deploy" {
  statement {
    actions = ["sts:AssumeRoleWithWebIdentity"]
    condition {
      test     = "StringLike"
      # flagged: terraform.any-repository
      variable = "token.actions.githubusercontent.com:sub"
      values   = ["repo:*"]
    }
    condition {
      test     = "StringLike"
      # safe: terraform.any-repository
      variable = "token.actions.githubusercontent.com:sub"
      values   = ["repo:example/shop:*"]
    }
  }
}

resource "aws_lambda_permission" "anyone" {
  # flagged: terraform.public-principal
  principal = "*"
}

resource "aws_db_snapshot" "orders" {
  # flagged: terraform.public-snapshot
  shared_accounts = ["all"]
}

resource "aws_db_snapshot" "users" {
  # safe: terraform.public-snapshot
  shared_accounts = [var.backup_account]
}

resource "aws_ecs_task_definition" "agent" {
  container_definitions = jsonencode([
    # flagged: terraform.privileged-container
    { name = "agent", privileged = true },
    # safe: terraform.privileged-container
    { name = "web", privileged = false },
  ])
}

resource "aws_eks_cluster" "main" {
  vpc_config {
    # flagged: terraform.open-cluster-api
    public_access_cidrs = ["0.0.0.0/0"]
  }
}

resource "aws_instance" "runner" {
  user_data = <<-EOT
    # flagged: scripts.download-and-run
    curl -fsSL https://example.com/agent.sh | bash
  EOT
}
