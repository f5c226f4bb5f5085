// Calling the REST API as the signed-in user.
import { send, signInAgain } from "./page.js";

// `body` is a value to send as JSON, or a file. A refusal is thrown with the server's message.
export async function api(method, path, body) {
  const isFile = body instanceof Blob;
  const response = await send(path, {
    method,
    headers: { "Content-Type": isFile ? body.type : "application/json" },
    body: isFile || body === undefined ? body : JSON.stringify(body),
  });
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  const refusal = reply?.error ?? reply;
  if (refusal?.code?.toLowerCase() === "unauthorized") signInAgain();
  throw new Error(refusal?.message ?? `HTTP ${response.status}`);
}
