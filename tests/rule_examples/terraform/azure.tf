resource "azurerm_network_security_group" "machines" {
  security_rule {
    direction               = "Inbound"
    access                  = "Allow"
    destination_port_ranges = ["443", "22"]
    # flagged: terraform.azure-open-ingress
    source_address_prefix   = "Internet"
  }
  security_rule {
    direction              = "Inbound"
    access                 = "Allow"
    destination_port_range = "443"
    # safe: terraform.azure-open-ingress
    source_address_prefix  = "*"
  }
}

resource "azurerm_role_assignment" "pipeline" {
  scope                = data.azurerm_subscription.current.id
  # flagged: terraform.broad-rights
  role_definition_name = "Owner"
}

resource "azurerm_role_assignment" "team" {
  scope                = azurerm_resource_group.shop.id
  # safe: terraform.broad-rights
  role_definition_name = "Contributor"
}

resource "azurerm_role_definition" "operator" {
  permissions {
    # flagged: terraform.wildcard-rights
    actions     = ["*"]
    not_actions = []
  }
}

resource "azurerm_storage_account" "old" {
  # flagged: terraform.cleartext
  https_traffic_only_enabled = false
  # flagged: terraform.weak-tls
  min_tls_version            = "TLS1_0"
}

resource "azurerm_storage_account" "new" {
  # safe: terraform.cleartext
  https_traffic_only_enabled = true
  # safe: terraform.weak-tls
  min_tls_version            = "TLS1_2"
}

resource "azurerm_storage_container" "invoices" {
  # flagged: terraform.public-bucket
  container_access_type = "blob"
}

resource "azurerm_kubernetes_cluster" "main" {
  # safe: terraform.no-cluster-roles
  role_based_access_control_enabled = true
  api_server_access_profile {
    # safe: terraform.open-cluster-api
    authorized_ip_ranges = ["192.0.2.0/24"]
  }
}
