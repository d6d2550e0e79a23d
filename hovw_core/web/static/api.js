// Calls the server's JSON API. A failure is an Error with the server's reason, its `status`,
// and any other fields of the answer.
export async function api(path, body, options = {}) {
  return JSON.parse(await call("text", path, body, options));
}

// As api(), for an answer that is a file.
export const apiFile = (path, body, options = {}) => call("blob", path, body, options);

async function call(reader, path, body, options) {
  const isRaw = body instanceof Blob || body instanceof FormData;
  const request = body === undefined ? {} : {
    method: "POST",
    body: isRaw ? body : JSON.stringify(body),
    headers: isRaw ? {} : { "Content-Type": "application/json" },
  };
  let response, content;
  try {
    response = await fetch(path, { ...request, ...options });
    content = await response[response.ok ? reader : "text"]();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw Object.assign(new Error("the server does not answer"), { status: 0 });
  }
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  if (response.ok) return content;
  const { error = response.statusText || `the server answered ${response.status}`, ...more } = isJson ? JSON.parse(content) : {};
  throw Object.assign(new Error(error), more, { status: response.status });
}
