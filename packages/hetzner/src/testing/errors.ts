import { type FakeReply, type FakeRequest, Refusal } from "@mooring/core/testing";

/** The first code listed under a status is the one that a staged fault answers with. */
const STATUS_OF = {
  json_error: 400,
  unauthorized: 401,
  forbidden: 403,
  resource_limit_exceeded: 403,
  not_found: 404,
  firewall_resource_not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  uniqueness_error: 409,
  deprecated_api_endpoint: 410,
  resource_unavailable: 412,
  primary_ip_version_mismatch: 412,
  source_port_already_used: 412,
  invalid_input: 422,
  already_in_placement_group: 422,
  cloud_resource_ip_not_allowed: 422,
  firewall_already_applied: 422,
  firewall_managed_by_label_selector: 422,
  floating_ip_assigned: 422,
  invalid_load_balancer_type: 422,
  invalid_server_type: 422,
  ip_not_assigned_to_server: 422,
  ip_not_available: 422,
  ip_not_in_vswitch_subnet: 422,
  ip_not_owned: 422,
  limit_exceeded_error: 422,
  load_balancer_already_attached: 422,
  load_balancer_not_attached_to_network: 422,
  load_balancer_public_interface_disabled: 422,
  must_be_unassigned: 422,
  network_has_no_vswitch_subnet: 422,
  networks_overlap: 422,
  no_subnet_available: 422,
  placement_error: 422,
  primary_ip_already_assigned: 422,
  primary_ip_assigned: 422,
  primary_ip_datacenter_mismatch: 422,
  private_net_only_server: 422,
  resolve_cloud_private_targets_error: 422,
  resolve_cloud_public_targets_error: 422,
  resource_in_use: 422,
  server_already_added: 422,
  server_already_attached: 422,
  server_has_ipv4: 422,
  server_has_ipv6: 422,
  server_is_load_balancer_target: 422,
  server_not_attached_to_network: 422,
  server_not_stopped: 422,
  service_error: 422,
  target_already_defined: 422,
  targets_without_use_private_ip: 422,
  unsupported_error: 422,
  volume_already_attached: 422,
  vswitch_id_already_used: 422,
  locked: 423,
  protected: 423,
  rate_limit_exceeded: 429,
  server_error: 500,
  bad_gateway: 502,
  unavailable: 503,
  timeout: 504,
} as const;

type ErrorCode = keyof typeof STATUS_OF;

/** A refusal under Hetzner's own error body. */
export class ApiError extends Refusal {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, extra: { details?: object; status?: number } = {}) {
    const { details = null, status = STATUS_OF[code] } = extra;
    super({ status, body: { error: { code, message, details } } });
    this.code = code;
    this.message = message;
  }
}

export function invalidInput(field: string, problem: string): ApiError {
  const details = { fields: [{ name: field, messages: [problem] }] };
  return new ApiError("invalid_input", `invalid input in field '${field}': ${problem}`, { details });
}

export function refuse(field: string, problem: string): never {
  throw invalidInput(field, problem);
}

export const notUnique = (field: string, message: string) =>
  new ApiError("uniqueness_error", message, { details: { fields: [{ name: field }] } });

export const removedEndpoint = (announcement: string) =>
  new ApiError("deprecated_api_endpoint", "API functionality was removed", { details: { announcement } });

export function limitExceeded(limit: string): ApiError {
  const details = { limits: [{ name: limit }] };
  return new ApiError("resource_limit_exceeded", `${limit} limit exceeded`, { details });
}

/** The record with this ID, or a 404. */
export function mustFind<T>(records: ReadonlyMap<number, T>, id: number | string, kind: string): T {
  const record = /^\d+$/.test(String(id)) ? records.get(Number(id)) : undefined;
  if (!record) throw new ApiError("not_found", `${kind} with ID '${id}' not found`);
  return record;
}

export function refuseIfNameTaken(
  records: ReadonlyMap<number, { name?: string | null }>,
  name: string,
): void {
  if (![...records.values()].some((record) => record.name === name)) return;
  throw notUnique("name", "name is already used");
}

export function stagedErrorBody(status: number): unknown {
  const [code = "server_error"] = Object.entries(STATUS_OF).find((entry) => entry[1] === status) ?? [];
  return { error: { code, message: code.replaceAll("_", " "), details: null } };
}

/** Puts the router's word on a missing endpoint into an API's own error body, which is all that clients show. */
export function explainingGaps<Request extends FakeRequest>(
  route: (request: Request) => FakeReply,
  bodyOf: (message: string) => object,
): (request: Request) => FakeReply {
  return (request) => {
    const reply = route(request);
    const { status, body } = reply;
    return status === 501 && typeof body === "string" && !request.standIn
      ? { status, body: bodyOf(body) }
      : reply;
  };
}
