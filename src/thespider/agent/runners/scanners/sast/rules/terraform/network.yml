rules:
  # The web's own ports are meant to be open, so a rule counts only if its range holds another.
  - id: aws-open-ingress
    weakness: open-ingress
    patterns:
      - pattern-either:
          - pattern-inside: ingress { ... }
          - pattern-inside: resource "aws_security_group_rule" $NAME { ... type = "ingress" ... }
          - pattern-inside: resource "aws_vpc_security_group_ingress_rule" $NAME { ... }
      - pattern-either:
          - pattern: cidr_blocks = [..., "0.0.0.0/0", ...]
          - pattern: ipv6_cidr_blocks = [..., "::/0", ...]
          - pattern: cidr_ipv4 = "0.0.0.0/0"
          - pattern: cidr_ipv6 = "::/0"
      - pattern-either:
          - pattern-inside: ingress { ... protocol = "-1" ... }
          - pattern-inside: resource $TYPE $NAME { ... protocol = "-1" ... }
          - pattern-inside: resource $TYPE $NAME { ... ip_protocol = "-1" ... }
          - patterns:
              - pattern-either:
                  - pattern-inside: ingress { ... from_port = $FROM ... to_port = $TO ... }
                  - pattern-inside: resource $TYPE $NAME { ... from_port = $FROM ... to_port = $TO ... }
              - metavariable-comparison:
                  comparison: >-
                    $TO - $FROM > 1000 or ($FROM <= 22 and 22 <= $TO) or ($FROM <= 3389 and 3389 <= $TO)
                    or $FROM in [21, 23, 445, 1433, 1521, 2375, 2379, 3306, 5432, 5900, 6379, 9200, 11211, 27017]

  - id: gcp-open-ingress
    weakness: open-ingress
    patterns:
      - pattern-inside: resource "google_compute_firewall" $NAME { ... }
      - pattern: source_ranges = [..., "0.0.0.0/0", ...]
      - pattern-either:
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
          - pattern-inside: |
              security_rule { ... direction = "Inbound" ... access = "Allow" ... destination_port_range = "$PORT" ... }
          - pattern-inside: |
              resource "azurerm_network_security_rule" $NAME {
                ... direction = "Inbound" ... access = "Allow" ... destination_port_range = "$PORT" ...
              }
      - pattern: source_address_prefix = "$SOURCE"
      - metavariable-regex:
          metavariable: $SOURCE
          regex: (?i)(?:\*|0\.0\.0\.0/0|internet|any)$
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
