# Bicep and Resource Manager templates.
rules:
  - id: azure-open-ingress
    weakness: open-ingress
    pattern-regex: |-
      (?xi)\{
      (?=[^{}]{0,900}\bdirection"?:\s*["']Inbound)
      (?=[^{}]{0,900}\baccess"?:\s*["']Allow)
      (?=[^{}]{0,900}\bdestinationPortRanges?"?:\s*(?:\[[^\]]{0,200}?)?["'](?:\*|22|445|1433|3306|3389|5432|6379|27017|[01]-65535)["'])
      [^{}]{0,900}\KsourceAddressPrefix"?:\s*["'](?:\*|0\.0\.0\.0/0|Internet)["']

  - id: azure-public-database
    weakness: public-access
    title: A database can be reached from the internet
    pattern-regex: ^[ \t]*"?endIpAddress"?:[ \t]*["']255\.255\.255\.255

  - id: azure-owner
    weakness: wildcard-rights
    title: The Owner role is assigned
    severity: medium
    # The id of the built-in role
    pattern-regex: ^[ \t]*"?roleDefinitionId"?:.{0,200}8e3af657-a8ff-443c-a75c-2fe8c4bcb635

  - id: azure-cleartext
    weakness: cleartext-transport
    title: A service accepts connections without TLS
    pattern-regex: ^[ \t]*"?(?:(?:supportsHttpsTrafficOnly|httpsOnly)"?:[ \t]*false|enableNonSslPort"?:[ \t]*true)\b
