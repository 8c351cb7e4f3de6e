apiVersion: v2
name: waitknot
description: Denies changes that would make an install wait forever, under Kubewarden or Gatekeeper
version: 0.1.0
appVersion: 0.1.0
keywords: [deadlock, flux, helm, kubewarden, gatekeeper]
annotations:
  artifacthub.io/license: Apache-2.0
