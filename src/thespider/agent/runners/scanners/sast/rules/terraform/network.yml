rules:
  # The web's own ports are meant to be open, so a rule counts only if its range holds another.
  - id: aws-open-ingress
    weakness: open-ingress
    patterns:
      - pattern-either:
          - pattern-inside: ingress { ... }
          - pattern-inside: resource "aws_security_group_rule" $NAME { ... type = "ingress" ... }
          - pattern-inside: resource "aws_vpc_security_group_ingress_rule" $NAME { ... }
      # ICMP has no ports: these fields hold a message's type and code.
      - pattern-not-inside: ingress { ... protocol = "=~/^icmp/" ... }
      - pattern-not-inside: resource $TYPE $NAME { ... ip_protocol = "=~/^icmp/" ... }
      - pattern-either:
          - pattern: cidr_blocks = [..., "0.0.0.0/0", ...]
          - pattern: ipv6_cidr_blocks = [..., "::/0", ...]
          - pattern: cidr_ipv4 = "0.0.0.0/0"
          - pattern: cidr_ipv6 = "::/0"
      - pattern-either:
          - pattern-inside: ingress { ... protocol = "-1" ... }
          - pattern-inside: resource $TYPE $NAME { ... protocol = "-1" ... }
          - pattern-inside: resource $TYPE $NAME { ... ip_protocol = "-1" ... }
          - pattern-inside: ingress { ... protocol = -1 ... }
          - pattern-inside: ingress { ... protocol = "all" ... }
          - pattern-inside: resource $TYPE $NAME { ... protocol = "all" ... }
          - patterns:
              - pattern-either:
                  - pattern-inside: ingress { ... from_port = $FROM ... to_port = $TO ... }
                  - pattern-inside: resource $TYPE $NAME { ... from_port = $FROM ... to_port = $TO ... }
              - metavariable-comparison:
                  comparison: >-
                    $TO - $FROM > 1000 or ($FROM <= 22 and 22 <= $TO) or ($FROM <= 3389 and 3389 <= $TO)
                    or $FROM in [21, 23, 445, 1433, 1521, 2375, 2379, 3306, 5432, 5900, 6379, 9200, 11211, 27017]

  - id: aws-module-open-ingress
    weakness: open-ingress
    pattern-either:
      - patterns:
          - pattern-inside: |
              module $NAME { ... ingress_rules = [..., "=~/^(all-(all|tcp)|(ssh|rdp|mysql|postgresql|mssql|redis)-tcp)$/", ...] ... }
          - pattern: ingress_cidr_blocks = [..., "0.0.0.0/0", ...]
      - patterns:
          - pattern-inside: ingress_with_cidr_blocks = [...]
          - pattern-either:
              - pattern: '{ ..., from_port = $PORT, cidr_blocks = "0.0.0.0/0", ... }'
              - pattern: '{ ..., from_port = $PORT, cidr_blocks = [..., "0.0.0.0/0", ...], ... }'
          - metavariable-comparison:
              comparison: $PORT in [22, 1433, 2375, 3306, 3389, 5432, 6379, 9200, 27017]

  - id: gcp-open-ingress
    weakness: open-ingress
    patterns:
      - pattern-inside: resource "google_compute_firewall" $NAME { ... }
      - pattern-not-inside: resource $TYPE $NAME { ... disabled = true ... }
      - pattern-either:
          - pattern: source_ranges = [..., "0.0.0.0/0", ...]
          - pattern: source_ranges = [..., "::/0", ...]
      - pattern-either:
          # With no list of ports, it allows them all.
          - patterns:
              - pattern-inside: resource $TYPE $NAME { ... allow { ... protocol = "tcp" ... } ... }
              - pattern-not-inside: resource $TYPE $NAME { ... allow { ... ports = $PORTS ... } ... }
          - pattern-inside: resource $TYPE $NAME { ... allow { ... protocol = "all" ... } ... }
          - patterns:
              - pattern-inside: resource $TYPE $NAME { ... allow { ... ports = [..., "$PORT", ...] ... } ... }
              - metavariable-regex:
                  metavariable: $PORT
                  regex: (?:2[123]|445|1433|2375|2379|3306|3389|5432|6379|9200|11211|27017|[01]-65535)$

  - id: azure-open-ingress
    weakness: open-ingress
    patterns:
      - pattern-either:
          - pattern-inside: security_rule { ... direction = "Inbound" ... access = "Allow" ... }
          - pattern-inside: |
              resource "azurerm_network_security_rule" $NAME { ... direction = "Inbound" ... access = "Allow" ... }
      - pattern-either:
          - pattern-inside: security_rule { ... destination_port_range = "$PORT" ... }
          - pattern-inside: security_rule { ... destination_port_ranges = [..., "$PORT", ...] ... }
          - pattern-inside: resource $TYPE $NAME { ... destination_port_range = "$PORT" ... }
          - pattern-inside: resource $TYPE $NAME { ... destination_port_ranges = [..., "$PORT", ...] ... }
      - pattern-either:
          - pattern: source_address_prefix = "$SOURCE"
          - pattern: source_address_prefixes = [..., "$SOURCE", ...]
      - metavariable-regex:
          metavariable: $SOURCE
          regex: (?i)(?:\*|0\.0\.0\.0/0|::/0|internet|any)$
      - metavariable-regex:
          metavariable: $PORT
          regex: (?:\*|2[123]|445|1433|2375|3306|3389|5432|6379|9200|27017|[01]-65535)$

  - id: public-database
    weakness: public-access
    title: A database can be reached from the internet
    pattern-either:
      - patterns:
          - pattern-inside: resource $TYPE $NAME { ... }
          - pattern: publicly_accessible = true
      - patterns:
          - pattern-inside: authorized_networks { ... }
          - pattern: value = "0.0.0.0/0"
      - patterns:
          - pattern-inside: resource $TYPE $NAME { ... start_ip_address = "0.0.0.0" ... }
          - pattern: end_ip_address = "255.255.255.255"

  - id: open-metadata-service
    weakness: public-access
    title: The instance's credentials can be read without a session token
    severity: medium
    cwe: 306
    recommendation: Set `http_tokens = "required"`, so that a forged request cannot read them.
    patterns:
      - pattern-inside: metadata_options { ... }
      - pattern: http_tokens = "optional"

  - id: open-cluster-api
    weakness: open-ingress
    title: A cluster's API is open to the whole internet
    # It still asks for credentials.
    severity: medium
    pattern-either:
      - pattern: public_access_cidrs = [..., "0.0.0.0/0", ...]
      - pattern: authorized_ip_ranges = [..., "0.0.0.0/0", ...]
      - patterns:
          - pattern-inside: master_authorized_networks_config { ... }
          - pattern: cidr_block = "0.0.0.0/0"

  - id: cleartext
    weakness: cleartext-transport
    title: A service accepts connections without TLS
    pattern-either:
      - pattern: https_traffic_only_enabled = false
      - pattern: enable_https_traffic_only = false
      - pattern: ssl_enforcement_enabled = false
      - pattern: non_ssl_port_enabled = true
      - pattern: enable_non_ssl_port = true
      - pattern: viewer_protocol_policy = "allow-all"

  - id: weak-tls
    weakness: weak-tls
    pattern-either:
      - pattern: min_tls_version = "=~/^TLS_?1_[01]$/"
      - pattern: minimum_tls_version = "=~/^1.[01]$/"
