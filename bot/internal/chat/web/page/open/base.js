// What both pages use. Text enters the document only as text nodes.

export const $ = (id) => document.getElementById(id);

export function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// post fails with an error whose message is fit to show, and whose status is 0 if Pipe gave no answer.
export async function post(call, body = {}, signal) {
  let status = 0;
  let message = 'Pipe cannot be reached. Check the connection and try again.';
  try {
    const response = await fetch(`/api/${call}`, {
      method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body), signal,
    });
    if (response.ok) return await response.json();
    if (response.headers.has('Content-Security-Policy') && response.headers.get('Content-Type')?.startsWith('text/plain')) {
      [status, message] = [response.status, (await response.text()).trim()];
    } else {
      message = `A proxy in front of Pipe answered with status ${response.status}.`;
    }
  } catch {
    // The first message stands.
  }
  throw Object.assign(new Error(message), { status });
}
