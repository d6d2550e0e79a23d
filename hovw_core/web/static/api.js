// Calls the server's JSON API. A failure is an Error with the server's reason and `status`.
export async function api(path, body, options = {}) {
  const isRaw = body instanceof Blob || body instanceof FormData;
  const request = body === undefined ? {} : {
    method: "POST",
    body: isRaw ? body : JSON.stringify(body),
    headers: isRaw ? {} : { "Content-Type": "application/json" },
  };
  let response, text;
  try {
    response = await fetch(path, { ...request, ...options });
    text = await response.text();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw Object.assign(new Error("the server does not answer"), { status: 0 });
  }
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  if (response.ok) return JSON.parse(text);
  const reason = isJson ? JSON.parse(text).error : response.statusText;
  throw Object.assign(new Error(reason), { status: response.status });
}
