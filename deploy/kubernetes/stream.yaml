# Needs your image, and a Secret named accrue with ACCRUE_WEB_TOKEN and whatever variables your
# profiles.yml and accrue.yml read. More than one replica needs an external Kafka, registry and warehouse.
apiVersion: v1
kind: Service
metadata:
  name: accrue
  labels: {app.kubernetes.io/name: accrue}
spec:
  clusterIP: None
  # A pod that waits for the warehouse is the one whose page and metrics are wanted.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: accrue}
  ports:
    - {name: http, port: 8642, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: accrue
spec:
  serviceName: accrue
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: accrue}
  template:
    metadata:
      labels: {app.kubernetes.io/name: accrue}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: stream
          image: my-project:1
          envFrom:
            - secretRef: {name: accrue}
          ports:
            - {name: http, containerPort: 8642}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            timeoutSeconds: 10
          volumeMounts:
            - {name: state, mountPath: /project/.accrue}
            - {name: scratch, mountPath: /tmp, subPath: tmp}
            - {name: scratch, mountPath: /project/target, subPath: target}
      volumes:
        - name: scratch
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: accrue
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: accrue}
