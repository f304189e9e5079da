# For `docker compose --profile monitoring up`. Docker's DNS answers with every replica of a service.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: likewise
    dns_sd_configs:
      - names: [parser, kernel, inference, explainer, gateway, teacher, shadow]
        type: A
        port: 8471
