resource "aws_security_group" "web" {
  ingress {
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    # flagged: terraform.aws-open-ingress
    cidr_blocks = ["0.0.0.0/0"]
  }
  ingress {
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    # safe: terraform.aws-open-ingress
    cidr_blocks = ["0.0.0.0/0"]
  }
  ingress {
    # flagged: terraform.aws-open-ingress
    cidr_blocks = ["10.0.0.0/8", "0.0.0.0/0"]
    protocol    = "tcp"
    to_port     = 65535
    from_port   = 1024
  }
  egress {
    from_port   = 0
    to_port     = 0
    protocol    = "-1"
    # safe: terraform.aws-open-ingress
    cidr_blocks = ["0.0.0.0/0"]
  }
}

resource "aws_vpc_security_group_ingress_rule" "database" {
  # flagged: terraform.aws-open-ingress
  cidr_ipv4   = "0.0.0.0/0"
  from_port   = 5432
  to_port     = 5432
  ip_protocol = "tcp"
}

resource "aws_security_group_rule" "all" {
  type        = "ingress"
  protocol    = "-1"
  from_port   = 0
  to_port     = 0
  # flagged: terraform.aws-open-ingress
  cidr_blocks = ["0.0.0.0/0"]
}

resource "google_compute_firewall" "ssh" {
  allow {
    protocol = "tcp"
    ports    = ["80", "22"]
  }
  # flagged: terraform.gcp-open-ingress
  source_ranges = ["0.0.0.0/0"]
}

resource "google_compute_firewall" "web" {
  allow {
    protocol = "tcp"
    ports    = ["80", "443"]
  }
  # safe: terraform.gcp-open-ingress
  source_ranges = ["0.0.0.0/0"]
}

resource "azurerm_network_security_rule" "desktop" {
  access                 = "Allow"
  direction              = "Inbound"
  destination_port_range = "3389"
  # flagged: terraform.azure-open-ingress
  source_address_prefix  = "*"
}

resource "azurerm_network_security_rule" "refuse" {
  direction              = "Inbound"
  access                 = "Deny"
  destination_port_range = "*"
  # safe: terraform.azure-open-ingress
  source_address_prefix  = "*"
}

resource "aws_db_instance" "orders" {
  # flagged: terraform.public-database
  publicly_accessible = true
}

resource "aws_db_instance" "users" {
  # safe: terraform.public-database
  publicly_accessible = false
}

resource "aws_instance" "old" {
  metadata_options {
    # flagged: terraform.open-metadata-service
    http_tokens = "optional"
  }
}

resource "aws_instance" "new" {
  metadata_options {
    # safe: terraform.open-metadata-service
    http_tokens = "required"
  }
}
