// Talking to `diagramnet review`.

const RETRY_MILLISECONDS = 700;

export class ServerGone extends Error {
  message = "The server does not answer. Run the same `diagramnet review` again, and this tab carries on.";
}

export class Conflict extends Error {}

async function send(path, method, body) {
  try {
    const response = await fetch(path, { method, body: body && JSON.stringify(body) });
    return { status: response.status, content: await response.blob() };
  } catch {
    throw new ServerGone();
  }
}

export async function requestFile(path, method = "GET", body = undefined) {
  const { status, content } = await send(path, method, body);
  if (status === 200) return content;
  const { error } = JSON.parse(await content.text());
  throw status === 409 ? new Conflict(error) : new Error(error);
}

export async function request(path, method, body) {
  const content = await requestFile(path, method, body);
  return JSON.parse(await content.text());
}

export async function serverIsBack() {
  do await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  while (!(await request("settings").catch(() => false)));
}

export const settings = await request("settings");
