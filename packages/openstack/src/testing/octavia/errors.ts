import { Refusal } from "@mooring/core/testing";

export const octaviaErrorBody = (status: number, faultstring: string) => ({
  faultcode: status < 500 ? "Client" : "Server",
  faultstring,
  debuginfo: null,
});

export const octaviaError = (status: number, message: string) =>
  new Refusal({ status, body: octaviaErrorBody(status, message) });

export const invalid = (detail: string) => octaviaError(400, `Validation failure: ${detail}`);
export const invalidOption = (value: string, option: string) =>
  octaviaError(400, `${value} is not a valid option for ${option}`);
export const forbidden = () => octaviaError(403, "Policy does not allow this request to be performed.");
