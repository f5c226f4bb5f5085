AWSTemplateFormatVersion: "2010-09-09"
Resources:
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      SecurityGroupIngress:
        # flagged: cloud.aws-open-ingress
        - FromPort: 22
          ToPort: 22
          CidrIp: 0.0.0.0/0
        # safe: cloud.aws-open-ingress
        - FromPort: 443
          ToPort: 443
          CidrIp: 0.0.0.0/0
  Orders:
    Properties:
      # flagged: cloud.public-resource
      PubliclyAccessible: true
  Users:
    Properties:
      # safe: cloud.public-resource
      PubliclyAccessible: false
  Machines:
    Type: AWS::EC2::SecurityGroup
    Properties:
      SecurityGroupIngress:
        - CidrIp: 0.0.0.0/0
          Description: Desktop
          IpProtocol: tcp
          ToPort: 3389
          # flagged: cloud.aws-open-ingress
          FromPort: 3389
        - CidrIp: 10.0.0.0/8
          # safe: cloud.aws-open-ingress
          FromPort: 22
        # flagged: cloud.aws-open-ingress
        - IpProtocol: "-1"
          CidrIp: 0.0.0.0/0
      SecurityGroupEgress:
        # safe: cloud.aws-open-ingress
        - IpProtocol: "-1"
          CidrIp: 0.0.0.0/0
  Exports:
    Properties:
      # flagged: cloud.public-bucket
      AccessControl: PublicRead
  Backups:
    Properties:
      # safe: cloud.public-bucket
      AccessControl: Private
  Policy:
    Properties:
      Statement:
        - Resource: "*"
          Action:
            - "*"
          # flagged: cloud.wildcard-rights
          Effect: Allow
        # safe: cloud.wildcard-rights
        - Effect: Deny
          Action: "*"
          Resource: "*"
        - Effect: Allow
          Action: sqs:SendMessage
          # flagged: cloud.public-principal
          Principal:
            AWS: "*"
        - Effect: Allow
          Action: sqs:SendMessage
          # safe: cloud.public-principal
          Principal: "*"
          Condition:
            ArnEquals:
              aws:SourceArn: !Ref Topic
        - Effect: Allow
          # safe: cloud.public-principal
          Principal: "*"
          Action: s3:GetObject
          Resource: !Sub ${Site.Arn}/*
