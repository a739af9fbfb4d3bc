// Requests to the server. XMLHttpRequest, unlike fetch, reports an upload's
// progress and parses a page without being handed a string of markup.

// Problem is a request that came to nothing. field names the input at fault, if one is.
export class Problem extends Error {
  constructor(detail, field = "", status = 0) {
    super(detail.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1)));
    this.field = field;
    this.status = status;
    this.refused = status >= 400 && status < 500;
  }
}

function send(method, url, type, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.responseType = type;
    if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new Problem("The server does not answer. Is reelin serve still running?"));
    request.onload = () => {
      const { status, response } = request;
      if (status < 400) resolve(response);
      else if (status === 401) reject(new Problem("You are signed out. Reload the page to sign in.", "", status));
      else reject(new Problem(response?.detail ?? `The server answered with status ${status}.`, response?.field, status));
    };
    request.send(body);
  });
}

// api calls the JSON API. body is JSON text or a file.
export const api = (method, url, body, onProgress) => send(method, url, "json", body, onProgress);

export const fetchPage = (url) => send("GET", url, "document");

// whyNotServed returns the server's reason for not sending a file, or "" if it does send it.
export async function whyNotServed(url) {
  try {
    // The answer to HEAD has no reason in it, so a refusal is asked for again.
    await api("HEAD", url).catch(() => api("GET", url));
    return "";
  } catch (problem) {
    return problem.message;
  }
}
