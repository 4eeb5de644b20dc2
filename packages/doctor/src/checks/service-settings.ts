import { type CloudDefinition, isCloudError, type Notice } from "@mooring/core";
import type { NodeFacts } from "@mooring/core/driver";
import { count, readNode } from "@mooring/core/internal";
import type { Case } from "../case.ts";
import type { Node } from "../objects/node.ts";
import type { Service } from "../objects/service.ts";
import type { Trouble } from "../report/types.ts";

/** What is wrong with a Service itself, by the same parser that would make its balancer. */
export function* checkSettings(scene: Case, service: Service): Generator<Trouble> {
  const { cloud, clouds, cloudConfig } = scene;
  const verdicts = cloud
    ? [cloud.validateService(service.object, cloudConfig)]
    : clouds.map((each) => validateAnnotations(each, service));
  const about = ({ message, hint }: Notice) => ({
    object: `Service/${service.key}`,
    message,
    fix: hint,
    variant: hint,
  });
  const distinct = (notices: Notice[]) => new Map(notices.map((notice) => [notice.message, notice])).values();
  for (const error of distinct(verdicts.flatMap(({ errors }) => errors))) {
    yield {
      code: "service-invalid",
      severity: "error",
      ...about(error),
      explains: [`service:${service.key}`],
    };
  }
  for (const warning of distinct(verdicts.flatMap(({ warnings }) => warnings))) {
    yield { code: "service-suspect", severity: "warning", ...about(warning) };
  }
}

/** A cloud that may not be the Service's is heard only on what the annotations bring about. */
function validateAnnotations(cloud: CloudDefinition, { object }: Service) {
  const bare = cloud.validateService({ ...object, metadata: { ...object.metadata, annotations: {} } });
  const anyway = new Set([...bare.errors, ...bare.warnings].map(({ message }) => message));
  const { errors, warnings } = cloud.validateService(object);
  const isNew = ({ message }: Notice) => !anyway.has(message);
  return { errors: errors.filter(isNew), warnings: warnings.filter(isNew) };
}

/** Makes the check that some Node can be a Service's backend. Nodes are read only until one is found. */
export function backendCheck({ evidence, cloud, cloudConfig }: Case): (service: Service) => Trouble[] {
  const nodes = [...evidence.nodes.values()];
  const facts = new Map<Node, NodeFacts>();
  const factsOf = (node: Node) =>
    facts.get(node) ?? (facts.set(node, readNode(node.object)).get(node) as NodeFacts);

  function selectorOf({ object }: Service) {
    try {
      return cloud?.nodeSelectorOf?.(object, cloudConfig);
    } catch (error) {
      // An invalid Service has a finding of its own.
      if (isCloudError(error)) return undefined;
      throw error;
    }
  }

  return (service) => {
    if (nodes.length === 0 && !evidence.complete.has("Node")) return [];
    const selects = selectorOf(service) ?? (() => true);
    if (nodes.some((node) => !factsOf(node).excludedFromBalancers && selects(factsOf(node).labels)))
      return [];
    const excluded = nodes.filter((node) => factsOf(node).excludedFromBalancers).length;
    return [
      {
        code: "service-no-eligible-node",
        severity: "error",
        object: `Service/${service.key}`,
        message: `Service ${service.key} has no Node to send traffic to. Of ${count(nodes.length, "Node")}, Kubernetes excludes ${excluded} and the node selector ${nodes.length - excluded}.`,
        fix: "Add a worker, correct the Service's node selector, or remove the label node.kubernetes.io/exclude-from-external-load-balancers, which kubeadm puts on control-plane Nodes.",
        explains: [`service:${service.key}`],
      },
    ];
  };
}
