import { STATUS_CODES } from "node:http";
import { Refusal } from "@mooring/core/testing";
import type { Cloud } from "../cloud.ts";

export const keystoneErrorBody = (code: number, message: string) => ({
  error: { code, message, title: STATUS_CODES[code] },
});

export const keystoneError = (status: number, message: string) =>
  new Refusal({ status, body: keystoneErrorBody(status, message) });

export const unauthorized = (cloud: Cloud, message = "The request you have made requires authentication.") =>
  new Refusal({
    status: 401,
    headers: { "www-authenticate": `Keystone uri="${cloud.url}/identity/v3"` },
    body: keystoneErrorBody(401, message),
  });
