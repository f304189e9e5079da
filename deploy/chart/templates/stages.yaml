{{- range $name := list "parser" "kernel" "inference" "explainer" }}
{{- $own := dict "top" $ "name" $name }}
{{- $settings := $.Values.settings }}
{{- $replicas := (get $.Values.services $name).replicas }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "likewise.metadata" $own | nindent 2 }}
spec:
  {{- if not $.Values.keda.enabled }}
  replicas: {{ $replicas }}
  {{- end }}
  {{- include "likewise.pods" $own | nindent 2 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "likewise.metadata" $own | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow  # a stage is not ready while Kafka is away
  selector:
    matchLabels: {{- include "likewise.labels" $own | nindent 6 }}
{{- if $.Values.keda.enabled }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "likewise.metadata" $own | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ $.Release.Name }}-{{ $name }}}
  minReplicaCount: {{ $replicas }}
  maxReplicaCount: {{ max $replicas (required "KEDA needs `settings.PARTITIONS`." $settings.PARTITIONS) }}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ quote $settings.KAFKA_BOOTSTRAP }}
        consumerGroup: {{ coalesce $settings.GROUP_PREFIX $settings.TOPIC_PREFIX "likewise" }}.{{ $name }}
        lagThreshold: {{ int $.Values.keda.lag | quote }}
        offsetResetPolicy: earliest
      {{- with $.Values.keda.authentication }}
      authenticationRef: {name: {{ quote . }}}
      {{- end }}
{{- end }}
{{- end }}
