apiVersion: v1
kind: Service
spec:
  # flagged: containers.exposed-service
  type: LoadBalancer
  ports:
    - port: 5432
---
apiVersion: v1
kind: Service
spec:
  # safe: containers.exposed-service
  type: LoadBalancer
  ports:
    - port: 443
---
apiVersion: v1
kind: Service
spec:
  ports:
    - port: 6379
---
apiVersion: v1
kind: Pod
spec:
  securityContext:
    # flagged: containers.root-user
    runAsUser: 0
    # flagged: containers.unconfined
    seccompProfile:
      type: Unconfined
  containers:
    - securityContext:
        # safe: containers.root-user
        runAsUser: 1000
        # safe: containers.unconfined
        seccompProfile:
          type: RuntimeDefault
  volumes:
    # flagged: containers.host-mount
    - hostPath: { type: Socket, path: /run/containerd/containerd.sock }
