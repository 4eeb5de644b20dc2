import { kinds, type Pod, type PodDisruptionBudget, type Stored } from "@mooring/core/internal";
import type { DeleteTarget } from "../cluster/cluster.ts";
import { matcherOf } from "../cluster/selectors.ts";
import { apiError, hasEnded } from "./rules.ts";
import type { Store } from "./store.ts";

type Budget = Stored<PodDisruptionBudget>;

const isHealthy = ({ metadata, status }: Stored<Pod>) =>
  !metadata.deletionTimestamp &&
  status.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

/** The eviction subresource, with the sums that the disruption controller would keep in each budget's status. */
export class Evictions {
  readonly #store: Store;
  /** By a budget's UID, the most Pods that it has covered. It stands in for the replicas of their workload. */
  readonly #expected = new Map<string, number>();

  constructor(store: Store) {
    this.#store = store;
  }

  evict(target: DeleteTarget): void {
    const pod = this.#store.get(kinds.Pod, target);
    const isExempt = pod.status.phase === "Pending" || hasEnded(pod) || pod.metadata.deletionTimestamp;
    const budgets = this.#store.select(kinds.PodDisruptionBudget, { namespace: target.namespace });
    const [budget, another] = isExempt ? [] : budgets.filter((one) => covers(one)(pod));
    if (another) {
      throw apiError(
        500,
        "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
      );
    }
    // A Pod that is not Ready may go for as long as the budget is met.
    if (budget && this.#spare(budget) < (isHealthy(pod) ? 1 : 0))
      throw apiError(429, "Cannot evict pod as it would violate the pod's disruption budget.");
    this.#store.delete(kinds.Pod, target);
  }

  /** How many more Pods are healthy than the budget asks for. */
  #spare(budget: Budget): number {
    const { uid, namespace } = budget.metadata;
    const pods = this.#store.select(kinds.Pod, { namespace }).filter(covers(budget));
    const live = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
    const expected = Math.max(live.length, this.#expected.get(uid) ?? 0);
    this.#expected.set(uid, expected);
    const amount = (value: number | string) =>
      typeof value === "number" ? value : Math.ceil((Number.parseInt(value, 10) * expected) / 100);
    const { minAvailable = 0, maxUnavailable } = budget.spec;
    const needed = maxUnavailable === undefined ? amount(minAvailable) : expected - amount(maxUnavailable);
    return pods.filter(isHealthy).length - needed;
  }
}

function covers({ spec }: Budget): (pod: Stored<Pod>) => boolean {
  if (!spec?.selector) return () => false;
  const { matchLabels = {}, matchExpressions = [] } = spec.selector;
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`),
    ...matchExpressions.map(({ key, operator, values }) =>
      values?.length
        ? `${key} ${operator.toLowerCase()} (${values})`
        : `${operator === "Exists" ? "" : "!"}${key}`,
    ),
  ];
  return matcherOf({ labelSelector: terms.join(",") });
}
