apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: drains.example.com }
spec:
  group: example.com
  scope: Cluster
  names: { kind: Drain, plural: drains }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [node]
              properties:
                node: { type: string, minLength: 1, x-kubernetes-validations: [{ rule: self == oldSelf }] }
            status:
              type: object
              properties:
                podsLeft: { type: integer }
