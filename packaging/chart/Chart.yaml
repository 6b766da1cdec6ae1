apiVersion: v2
name: sluice
description: Sluice as an agent that reads each node's container logs, or as an aggregator with a disk queue
version: 0.1.0
