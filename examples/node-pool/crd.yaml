apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pools.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Pool, plural: pools }
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: { specReplicasPath: .spec.size, statusReplicasPath: .status.servers }
      additionalPrinterColumns:
        - { name: Size, type: integer, jsonPath: .spec.size }
        - { name: Ready, type: integer, jsonPath: .status.ready }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [size, type, image]
              properties:
                size: { type: integer, minimum: 0, maximum: 100 }
                type: { type: string }
                image: { type: string }
                userDataSecret: { type: string }
            status:
              type: object
              properties:
                servers: { type: integer }
                ready: { type: integer }
