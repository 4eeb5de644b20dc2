/**
 * A `dispatcher` that reaches an HTTP fake without a socket, and logs to its `requests`.
 * `failNext` does not apply. `intercept` can stage faults instead: it may throw, wait, or give another reply.
 */
export function inProcess(fake, intercept = (_request, answer) => answer()) {
  return {
    async request({ path: target, method, headers, body: text, signal }) {
      signal?.throwIfAborted();
      const { pathname: path, searchParams: query } = new URL(target, fake.url);
      const body = text ? JSON.parse(text) : undefined;
      const lowerCased = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
      const request = { method, path, query, body, headers: Object.fromEntries(lowerCased) };
      // Encoded at once, since a reply can share objects with the fake's live records.
      const encoded = (reply) => ({
        ...reply,
        body: typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body),
      });
      const reply = encoded(await intercept({ ...request, signal }, () => encoded(fake.answer(request))));
      fake.requests.push({ method, path, query: query.toString(), body, status: reply.status });
      const replyHeaders = Object.entries(reply.headers ?? {}).map(([name, value]) => [
        name.toLowerCase(),
        value,
      ]);
      return {
        statusCode: reply.status,
        headers: Object.fromEntries(replyHeaders),
        body: [Buffer.from(reply.body ?? "")],
      };
    },
  };
}
