{{- $_ := required "Set `settings.KAFKA_BOOTSTRAP`." .Values.settings.KAFKA_BOOTSTRAP -}}
{{- $own := dict
  "MODELS" "/models" "CACHE_DIR" "/cache" "AUDIT_DB" "/home/likewise/data/audit.sqlite3"
  "HEALTH_HOST" "0.0.0.0" "HEALTH_PORT" 8471 "GATEWAY_HOST" "0.0.0.0" "GATEWAY_PORT" 8470
}}
{{- range $name, $_ := .Values.settings }}
{{- if or (hasKey $own $name) (regexMatch "^LIKEWISE_|_(PASSWORD|TOKEN)$" $name) }}
{{- fail (printf "settings.%s cannot be set. It is the chart's own, has the prefix LIKEWISE_, or belongs in a Secret." $name) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "likewise.metadata" (dict "top" . "name" "settings") | nindent 2 }}
data:
  {{- range $name, $value := mergeOverwrite (deepCopy .Values.settings) $own }}
  {{- /* As JSON, since Helm would write a large number with an exponent. */}}
  LIKEWISE_{{ $name }}: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
  {{- end }}
