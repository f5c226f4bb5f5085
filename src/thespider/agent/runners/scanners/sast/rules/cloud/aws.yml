# CloudFormation, SAM and Serverless files, and policies that are written as JSON text in Terraform.
# A mapping's keys come in any order, so a rule takes the whole mapping and looks ahead for each key.
rules:
  - id: wildcard-rights
    weakness: wildcard-rights
    pattern-either:
      - pattern-regex: \{(?=[^{}]{0,900}"Action":\s*(?:\[[^\]]{0,600}?)?"(?:iam:)?\*")(?=[^{}]{0,900}"Resource":\s*\[?\s*"\*")[^{}]{0,900}\K"Effect":\s*"Allow"(?![^{}]{0,900}"Principal")
      - pattern-regex: |-
          (?x)^([ ]*)-[ ]
          (?=(?:.*\n\1[ ]{2}){0,40}?Action:\s*(?:[\[-]\s*)?["']?(?:iam:)?\*["'\s])
          (?=(?:.*\n\1[ ]{2}){0,40}?Resource:\s*(?:[\[-]\s*)?["']\*["'])
          (?!(?:.*\n\1[ ]{2}){0,40}?Principal:)
          (?:.*\n\1[ ]{2}){0,40}?\KEffect:[ ]*["']?Allow
      - pattern-regex: ^[ \t]*(?:-[ \t]*["']?|")arn:aws:iam::aws:policy/AdministratorAccess(?![\w-])

  - id: public-principal
    weakness: public-access
    title: A policy lets anyone do more than read a bucket's files
    pattern-either:
      - pattern-regex: |-
          (?x)\{
          (?=(?<keys>(?:[^{}]|\{[^{}]{0,300}\}){0,300}?)"Effect":\s*"Allow")
          (?!(?&keys)"(?:Condition"|Action":\s*\[?\s*"s3:GetObject"\s*(?:\]|,\s*"\w+":|\})))
          (?&keys)\K"Principal":\s*(?:\{\s*"AWS":\s*\[?\s*)?"\*"
      - pattern-regex: |-
          (?x)^([ ]*)-[ ]
          (?=(?:.*\n\1[ ]{2}){0,40}?Effect:[ ]*["']?Allow)
          (?!(?:.*\n\1[ ]{2}){0,40}?(?:Condition:|Action:\s*(?:[\[-]\s*)?["']?s3:GetObject["'\]]*\n(?!\1[ ]+-)))
          (?:.*\n\1[ ]{2}){0,40}?\KPrincipal:\s*(?:AWS:\s*(?:-[ ]*)?)?["']\*["']

  - id: aws-open-ingress
    weakness: open-ingress
    pattern-either:
      - pattern-regex: \{(?=[^{}]{0,400}"CidrIp(?:v6)?":\s*"(?:0\.0\.0\.0|::)/0")[^{}]{0,400}\K"FromPort":\s*"?(?:22|1433|2375|3306|3389|5432|6379|9200|27017)\b
      - pattern-regex: |-
          (?x)^([ ]*)(?:-[ ]|Properties:\n\1[ ]{2})
          (?=(?:.*\n\1[ ]{2}){0,12}?CidrIp(?:v6)?:[ ]*["']?(?:0\.0\.0\.0|::)/0)
          (?:.*\n\1[ ]{2}){0,12}?\KFromPort:[ ]*["']?(?:22|1433|2375|3306|3389|5432|6379|9200|27017)\b
      # Every port, where it is not an egress rule
      - pattern-regex: |-
          (?x)\bSecurityGroupIngress"?:(?:(?!Egress|\bType"?:)[\s\S])*?
          \K(?:IpProtocol"?:[ ]*["']?-1|ToPort"?:[ ]*["']?65535)\b["',]*\s+(?:"?\w+"?:.*\n\s+){0,3}?
          "?CidrIp"?:[ ]*["']?0\.0\.0\.0/0

  - id: public-resource
    weakness: public-access
    pattern-regex: ^[ \t]*"?(?:AccessControl"?:[ \t]*["']?PublicReadWrite|PubliclyAccessible"?:[ \t]*["']?true)\b

  - id: public-bucket
    weakness: public-access
    title: Anyone can read a bucket
    severity: medium
    pattern-regex: ^[ \t]*"?(?:AccessControl"?:[ \t]*["']?PublicRead|publicAccess"?:[ \t]*["'](?:Blob|Container))\b
