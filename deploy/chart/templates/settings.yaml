{{- $_ := required "Set `settings.KAFKA_BOOTSTRAP`." .Values.settings.KAFKA_BOOTSTRAP -}}
{{- $own := dict
  "MODELS" "/models" "CACHE_DIR" "/cache" "AUDIT_DB" "/home/likewise/data/audit.sqlite3"
  "HEALTH_HOST" "0.0.0.0" "HEALTH_PORT" 8471 "GATEWAY_HOST" "0.0.0.0" "GATEWAY_PORT" 8470
-}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "likewise.metadata" (dict "top" . "name" "settings") | nindent 2 }}
data:
  {{- range $name, $value := mergeOverwrite (deepCopy .Values.settings) $own }}
  {{- /* As JSON, since Helm would write a large number with an exponent. */}}
  LIKEWISE_{{ $name }}: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
  {{- end }}
