AWSTemplateFormatVersion: "2010-09-09"
Resources:
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      SecurityGroupIngress:
        # flagged: containers.open-ingress
        - FromPort: 22
          ToPort: 22
          CidrIp: 0.0.0.0/0
        # safe: containers.open-ingress
        - FromPort: 443
          ToPort: 443
          CidrIp: 0.0.0.0/0
  Orders:
    Properties:
      # flagged: containers.public-resource
      PubliclyAccessible: true
  Users:
    Properties:
      # safe: containers.public-resource
      PubliclyAccessible: false
