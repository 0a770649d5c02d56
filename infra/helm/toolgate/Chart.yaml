apiVersion: v2
name: toolgate
description: An MCP gateway that puts any number of tools, agents and skills behind four tools and one key
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.27.0-0'
