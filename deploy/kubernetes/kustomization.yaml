# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: thespider
resources:
  - server.yaml
  - workers.yaml
images:
  - name: thespider
    newName: registry.example.com/thespider  # where you pushed the image of deploy/Dockerfile
    newTag: 0.5.0
