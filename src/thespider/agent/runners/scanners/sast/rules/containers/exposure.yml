rules:
  - id: published-database
    weakness: open-ingress
    title: A database's port is published on every address of the host
    severity: low
    recommendation: Publish it on `127.0.0.1` only, or not at all. Docker opens a published port in the host's firewall.
    pattern-regex: ^[ \t]*-[ \t]*["']?(?:0\.0\.0\.0:)?\d+:(?:1433|2375|3306|5432|6379|9200|11211|27017)["']?[ \t]*(?:#.*)?$

  - id: no-database-password
    weakness: public-access
    title: A database asks for no password
    severity: low
    cwe: 306
    recommendation: Set a password, also where the port is not published.
    pattern-regex: ^[ \t-]*["']?(?:POSTGRES_HOST_AUTH_METHOD["']?[:=][ \t]*["']?trust|(?:MYSQL_|MARIADB_)?ALLOW_EMPTY_(?:ROOT_)?PASSWORD["']?[:=][ \t]*["']?(?:yes|true|1))\b

  - id: open-ingress
    weakness: open-ingress
    pattern-either:
      - pattern-regex: \bFromPort"?:[ \t]*["']?(?:0|22|1433|3306|3389|5432|6379|27017)\b["']?,?\s+"?ToPort"?:[ \t]*\S+\s+"?CidrIp"?:[ \t]*["']?0\.0\.0\.0/0
      - pattern-regex: \bCidrIp"?:[ \t]*["']?0\.0\.0\.0/0["']?,?\s+"?FromPort"?:[ \t]*["']?(?:22|1433|3306|3389|5432|6379|27017)\b

  - id: public-resource
    weakness: public-access
    pattern-regex: ^[ \t]*"?(?:AccessControl"?:[ \t]*["']?PublicReadWrite|PubliclyAccessible"?:[ \t]*["']?true)\b
