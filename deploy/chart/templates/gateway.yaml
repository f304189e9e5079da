{{- $own := dict "top" . "name" "gateway" -}}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "likewise.metadata" $own | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ .Release.Name }}-gateway
  podManagementPolicy: Parallel  # or a pod that is not ready would hold up the update that mends it
  {{- include "likewise.pods" $own | nindent 2 }}
  volumeClaimTemplates:
    - metadata: {name: trail}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ quote .Values.trail.size }}}}
        {{- with .Values.trail.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "likewise.metadata" $own | nindent 2 }}
spec:
  selector: {{- include "likewise.labels" $own | nindent 4 }}
  ports:
    - {name: http, port: 8470, targetPort: http}
  publishNotReadyAddresses: true  # searches and exports work while Kafka is away
