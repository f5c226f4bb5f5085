// Calling the REST API as the signed-in user.
import { ApiError, httpErrorMessage, send, signedOut } from "./page.js";

// `body` is a value to send as JSON, or a file. The server performs requests that share a `key` only once.
export async function api(method, path, body, key) {
  const isFile = body instanceof Blob;
  const response = await send(path, {
    method,
    headers: { "Content-Type": isFile ? body.type : "application/json", ...(key && { "Idempotency-Key": key }) },
    body: isFile || body === undefined ? body : JSON.stringify(body),
  });
  const reply = await response.json().catch(() => null);
  const isCutOff = reply === null && response.headers.get("Content-Type")?.includes("json");
  if (isCutOff) throw new Error("The server does not answer");
  if (response.ok) return reply;
  const failure = reply?.error ?? reply;
  if (failure?.code?.toLowerCase() === "unauthorized") throw signedOut();
  throw new ApiError(failure?.message ?? httpErrorMessage(response), response, failure?.code);
}

const pendingRequests = new WeakMap(); // a form or a button -> its last request, until one succeeds

// `crypto.randomUUID` is missing over plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

// Call the API for a form or a button. If the reply is lost and the user tries again, nothing is done twice.
export async function apiOnce(source, method, path, body) {
  const last = pendingRequests.get(source);
  const text = JSON.stringify(body);
  // A changed POST would add a second thing, so the server must be able to tell. Any other can just be done.
  const isRetry = last?.path === path && (method === "POST" || last.text === text);
  const key = isRetry ? last.key : newKey();
  pendingRequests.set(source, { path, text, key });
  try {
    const reply = await api(method, path, body, body instanceof Blob ? undefined : key);
    pendingRequests.delete(source);
    return reply;
  } catch (error) {
    if (error.code?.toLowerCase() !== "idempotency_key_reused") throw error;
    pendingRequests.delete(source);
    throw new Error("Your earlier try was saved after all, without these changes. Sending this again adds another");
  }
}

document.addEventListener("reset", ({ target }) => pendingRequests.delete(target));
