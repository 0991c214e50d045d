# oddline on every node, watching that node's pod logs. docs/install.md says how to get the image there.
#
#   kubectl apply -f oddline.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: oddline
  labels:
    # No stricter level allows a hostPath volume.
    pod-security.kubernetes.io/enforce: privileged
---
# Its keys are files in /etc/oddline. It has none here, so applying this again keeps yours.
apiVersion: v1
kind: Secret
metadata: {name: oddline, namespace: oddline}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: oddline, namespace: oddline}
data:
  oddline.yaml: |
    state_dir: /var/lib/oddline
    http:
      listen: 0.0.0.0:9514                 # For the probes and Prometheus. The API needs a token.
      external_url: http://localhost:9514  # Through kubectl port-forward.
    limits:
      max_memory: 512MiB                   # It stays a fifth below the container's limit.
    sources:
      - type: file
        stream: pods
        paths: [/var/log/pods/*/*/*.log]
        exclude: [/var/log/pods/oddline_*/*/*]  # Or its alerts would feed themselves.
    streams:
      pods: {key: container}
    sinks:
      - {type: stdout}
      # - {type: webhook, url: {file: /etc/oddline/url}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: oddline, namespace: oddline}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: oddline}
  template:
    metadata:
      labels: {app.kubernetes.io/name: oddline}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9514"}
    spec:
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        supplementalGroups: [0]  # containerd lets root's group read pod logs.
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # kubelet makes the state folder for root, and an earlier pod may have run as another user.
        - name: own-state
          image: &image localhost/oddline:0.3.0
          command: [/bin/chown, -R, "65532:65532", /var/lib/oddline]
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [CHOWN, DAC_OVERRIDE]}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 32Mi}
          volumeMounts:
            - {name: state, mountPath: /var/lib/oddline}
      containers:
        - name: oddline
          image: *image
          env:
            - name: ODDLINE_HOST_NAME  # Alerts name the node, which outlives the pod.
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: http, containerPort: 9514}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 12
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 640Mi}
          volumeMounts:
            - {name: logs, mountPath: /var/log/pods, readOnly: true}
            - {name: state, mountPath: /var/lib/oddline}
            - {name: config, mountPath: /etc/oddline, readOnly: true}
      volumes:
        - name: logs
          hostPath: {path: /var/log/pods, type: Directory}
        # Apart from the folder of an oddline that is installed on the node itself.
        - name: state
          hostPath: {path: /var/lib/oddline-pods, type: DirectoryOrCreate}
        - name: config
          projected:
            sources:
              - configMap: {name: oddline}
              - secret: {name: oddline}
