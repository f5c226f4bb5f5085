resource "aws_s3_bucket_acl" "drop" {
  # flagged: terraform.writable-bucket
  acl = "public-read-write"
}

resource "aws_s3_bucket_acl" "exports" {
  # flagged: terraform.public-bucket
  acl = "public-read"
}

resource "aws_s3_bucket_acl" "backups" {
  # safe: terraform.public-bucket, terraform.writable-bucket
  acl = "private"
}

resource "google_storage_bucket_iam_member" "everyone" {
  role   = "roles/storage.objectAdmin"
  # flagged: terraform.public-member
  member = "allUsers"
}

resource "google_cloud_run_service_iam_member" "site" {
  role   = "roles/run.invoker"
  # safe: terraform.public-member
  member = "allUsers"
}

data "aws_iam_policy_document" "queue" {
  statement {
    actions = ["sqs:SendMessage"]
    principals {
      type        = "AWS"
      # flagged: terraform.public-principal
      identifiers = ["*"]
    }
  }
  statement {
    effect = "Deny"
    principals {
      type        = "AWS"
      # safe: terraform.public-principal
      identifiers = ["*"]
    }
  }
  statement {
    # flagged: terraform.wildcard-rights
    actions   = ["*"]
    resources = ["*"]
  }
  statement {
    # safe: terraform.wildcard-rights
    actions   = ["s3:GetObject"]
    resources = ["*"]
  }
}

resource "aws_iam_policy" "encoded" {
  policy = jsonencode({
    Statement = [
      # flagged: terraform.wildcard-rights
      { Action = "*", Effect = "Allow", Resource = "*" },
      # safe: terraform.wildcard-rights
      { Action = ["logs:PutLogEvents"], Effect = "Allow", Resource = "*" },
      # flagged: terraform.public-principal
      { Action = "s3:PutObject", Effect = "Allow", Principal = "*", Resource = var.bucket },
      # safe: terraform.public-principal
      { Action = "s3:PutObject", Effect = "Allow", Principal = "*", Condition = local.from_our_network },
    ]
  })
}

resource "aws_iam_policy" "text" {
  # flagged: terraform.wildcard-rights
  policy_arn = "arn:aws:iam::aws:policy/AdministratorAccess"
}
