rules:
  - id: published-database
    weakness: open-ingress
    title: A database's port is published on every address of the host
    severity: low
    recommendation: Publish it on `127.0.0.1` only, or not at all. Docker opens a published port in the host's firewall.
    paths: &not_deployed
      exclude: [.github, .circleci, .devcontainer, .gitlab-ci.yml]
    pattern-regex: ^[ \t]*-[ \t]*["']?(?:0\.0\.0\.0:)?\d+:(?:1433|2375|3306|5432|6379|9200|11211|27017)["']?[ \t]*(?:#.*)?$

  - id: no-database-password
    weakness: public-access
    title: A database asks for no password
    severity: low
    cwe: 306
    recommendation: Set a password, also where the port is not published.
    paths: *not_deployed
    pattern-regex: ^[ \t-]*["']?(?:POSTGRES_HOST_AUTH_METHOD["']?[:=][ \t]*["']?trust|(?:MYSQL_|MARIADB_)?ALLOW_EMPTY_(?:ROOT_)?PASSWORD["']?[:=][ \t]*["']?(?:yes|true|1))\b

  - id: exposed-service
    weakness: open-ingress
    title: A load balancer publishes a database
    severity: medium
    recommendation: Use `ClusterIP`, or limit the callers with `loadBalancerSourceRanges`.
    pattern-regex: |-
      (?x)^kind:[ ]*Service\n
      (?!(?:(?!---).*\n){0,60}?.*(?i:loadBalancerSourceRanges|internal|private))
      (?=(?:(?!---).*\n){0,60}?[ -]+port:[ ]*(?:1433|2375|2379|3306|3389|5432|6379|9200|11211|27017)\b)
      (?:(?!---).*\n){0,60}?[ ]+\Ktype:[ ]*["']?LoadBalancer
