apiVersion: v2
name: likewise
description: Likewise's services, for your own Kafka and Redis
version: 0.1.0
