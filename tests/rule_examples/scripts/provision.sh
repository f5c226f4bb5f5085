# flagged: scripts.ssh-host-key
ssh -o StrictHostKeyChecking=no deploy@example.com restart
# safe: scripts.ssh-host-key
ssh -o StrictHostKeyChecking=yes deploy@example.com restart
# flagged: scripts.cloud-open-ingress
aws ec2 authorize-security-group-ingress --group-id "$GROUP" \
  --protocol tcp --port 22 --cidr 0.0.0.0/0
# flagged: scripts.cloud-open-ingress
gcloud compute firewall-rules create database --allow tcp:5432 --source-ranges 0.0.0.0/0
# flagged: scripts.cloud-open-ingress
az network nsg rule create -n desktop --source-address-prefixes '*' --destination-port-ranges 3389
# safe: scripts.cloud-open-ingress
gcloud compute firewall-rules create web --allow tcp:443 --source-ranges 0.0.0.0/0
# flagged: scripts.cloud-public-grant
gsutil iam ch allUsers:objectViewer gs://exports
# safe: scripts.cloud-public-grant
aws s3api put-bucket-acl --bucket exports --acl private
# flagged: scripts.cloud-admin-grant
kubectl create clusterrolebinding ci --clusterrole=cluster-admin --serviceaccount=ci:default
# safe: scripts.cloud-admin-grant
kubectl create clusterrolebinding ci --clusterrole=view --serviceaccount=ci:default
