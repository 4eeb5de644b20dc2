apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: floatingips.example.com
spec:
  group: example.com
  scope: Cluster
  names: { kind: FloatingIP, plural: floatingips }
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Address, type: string, jsonPath: .spec.address }
        - { name: Node, type: string, jsonPath: .status.node }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [address]
              properties:
                address: { type: string }
            status:
              type: object
              properties:
                node: { type: string }
