{{/* Each of these takes the chart's context as `top`, and a service's name as `name`. */}}

{{- define "likewise.labels" -}}
app.kubernetes.io/name: likewise
app.kubernetes.io/instance: {{ .top.Release.Name | quote }}
app.kubernetes.io/component: {{ .name }}
{{- end }}

{{- define "likewise.metadata" -}}
name: {{ .top.Release.Name }}-{{ .name }}
labels: {{- include "likewise.labels" . | nindent 2 }}
{{- end }}

{{- define "likewise.pods" -}}
{{- $values := .top.Values -}}
{{- $options := dict "gateway" "--make-token" "teacher" "--idle-if-off" "shadow" "--idle-if-off" -}}
selector:
  matchLabels: {{- include "likewise.labels" . | nindent 4 }}
template:
  metadata:
    labels: {{- include "likewise.labels" . | nindent 6 }}
    annotations:
      # So that new settings restart the pods.
      checksum/settings: {{ toJson $values.settings | sha256sum | quote }}
      prometheus.io/scrape: "true"
      prometheus.io/port: "8471"
      {{- with $values.podAnnotations }}{{ toYaml . | nindent 6 }}{{ end }}
  spec:
    automountServiceAccountToken: false
    enableServiceLinks: false
    imagePullSecrets: {{ toJson $values.imagePullSecrets }}
    nodeSelector: {{ toJson $values.nodeSelector }}
    tolerations: {{ toJson $values.tolerations }}
    terminationGracePeriodSeconds: 20
    securityContext:
      runAsNonRoot: true
      runAsUser: 10001
      runAsGroup: 10001
      fsGroup: 10001
      fsGroupChangePolicy: OnRootMismatch
      seccompProfile: {type: RuntimeDefault}
    containers:
      - name: {{ .name }}
        image: {{ required "Set `image` to the one that you built." $values.image | quote }}
        args: [python, -m, likewise_{{ .name }}{{ with get $options .name }}, {{ . }}{{ end }}]
        envFrom:
          - configMapRef: {name: {{ .top.Release.Name }}-settings}
          {{- range compact (list $values.secrets.variables (ternary $values.secrets.gateway "" (eq .name "gateway"))) }}
          - secretRef: {name: {{ quote . }}}
          {{- end }}
        ports:
          - {name: health, containerPort: 8471}
          {{- if eq .name "gateway" }}
          - {name: http, containerPort: 8470}
          {{- end }}
        # Converting a large audit trail comes before the first answer, and can take many minutes.
        startupProbe: {httpGet: {path: /live, port: health}, periodSeconds: 5, failureThreshold: 720}
        livenessProbe: {httpGet: {path: /live, port: health}, timeoutSeconds: 10, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /ready, port: health}, timeoutSeconds: 5}
        resources: {{ toJson (get $values.services .name).resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
          - {name: store, mountPath: /models, readOnly: {{ ne .name "teacher" }}}
          - {name: tmp, mountPath: /tmp}
          - {name: cache, mountPath: /cache}
          {{- if eq .name "gateway" }}
          - {name: trail, mountPath: /home/likewise/data}
          {{- end }}
          {{- if $values.secrets.files }}
          - {name: secrets, mountPath: /run/secrets/likewise, readOnly: true}
          {{- end }}
    volumes:
      - name: store
        persistentVolumeClaim:
          claimName: {{ required "Set `store.claim` to the volume for the models." $values.store.claim | quote }}
      - {name: tmp, emptyDir: {}}
      - {name: cache, emptyDir: {}}
      {{- with $values.secrets.files }}
      - {name: secrets, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
      {{- end }}
{{- end }}
