# The secret `thespider-server` holds THESPIDER_DATABASE_URL and THESPIDER_PUBLIC_URL.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: thespider-server
spec:
  replicas: 2
  strategy: {type: Recreate}  # an old server must not run on a newer schema
  selector:
    matchLabels: {app: thespider-server}
  template:
    metadata:
      labels: {app: thespider-server}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: thespider
          args: [server, start, --host, 0.0.0.0, --allowed-host, thespider]
          envFrom:
            - secretRef: {name: thespider-server}
          ports:
            - {name: http, containerPort: 8750}
          startupProbe:
            httpGet: {path: /api/health, port: http}
            failureThreshold: 60
            periodSeconds: 5
          readinessProbe:
            httpGet: {path: /api/health, port: http}
          livenessProbe:
            httpGet: {path: /api/health, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: thespider
spec:
  selector: {app: thespider-server}
  ports:
    - {name: http, port: 80, targetPort: http}
