import { Refusal } from "@mooring/core/testing";

const FAULT_NAMES: Readonly<Record<number, string>> = {
  400: "badRequest",
  403: "forbidden",
  404: "itemNotFound",
  409: "conflictingRequest",
  429: "overLimit",
  503: "serviceUnavailable",
};

export const novaErrorBody = (code: number, message: string) => ({
  [FAULT_NAMES[code] ?? "computeFault"]: { code, message },
});

export const novaError = (status: number, message: string) =>
  new Refusal({ status, body: novaErrorBody(status, message) });
