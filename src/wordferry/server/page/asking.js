// Requests to the server. Addresses are relative, so that the page works under any path of a proxy.

/** The reply's JSON; or, with `kind` "blob", its bytes. */
export async function ask(path, options, kind = "json") {
  const reply = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server cannot be reached.");
  });
  const body = await reply[reply.ok ? kind : "json"]().catch(() => null);
  if (!reply.ok || !body) throw new Error(body?.error ?? `The server answered with status ${reply.status}.`);
  return body;
}

export function upload(path, fields, fileLimit, signal) {
  if (fields.file.size > fileLimit) throw new Error(`It has over ${fileLimit / 1e6} MB. Split it.`);
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  return ask(path, { method: "POST", body, signal });
}
