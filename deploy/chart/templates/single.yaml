{{- /* Two teachers must never run at once, and one shadow is enough. */}}
{{- range $name := list "teacher" "shadow" }}
{{- $own := dict "top" $ "name" $name }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "likewise.metadata" $own | nindent 2 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  {{- include "likewise.pods" $own | nindent 2 }}
{{- end }}
