resource "google_compute_firewall" "every_port" {
  allow {
    protocol = "tcp"
  }
  # flagged: terraform.gcp-open-ingress
  source_ranges = ["0.0.0.0/0"]
}

resource "google_storage_bucket_iam_member" "site" {
  role   = "roles/storage.objectViewer"
  # flagged: terraform.public-bucket
  member = "allUsers"
}

resource "google_bigquery_dataset" "sales" {
  access {
    role          = "READER"
    # flagged: terraform.public-member
    special_group = "allAuthenticatedUsers"
  }
}

data "google_iam_policy" "topic" {
  binding {
    role    = "roles/pubsub.publisher"
    # flagged: terraform.public-member
    members = ["allUsers"]
  }
  binding {
    role    = "roles/run.invoker"
    # safe: terraform.public-member
    members = ["allUsers"]
  }
}

resource "google_project_iam_member" "builder" {
  # flagged: terraform.broad-rights
  role   = "roles/editor"
  member = "serviceAccount:${google_service_account.builder.email}"
}

resource "google_container_cluster" "main" {
  # flagged: terraform.no-cluster-roles
  enable_legacy_abac = true
}

resource "kubernetes_pod" "agent" {
  spec {
    container {
      security_context {
        # flagged: terraform.privileged-container
        privileged = true
      }
    }
  }
}
