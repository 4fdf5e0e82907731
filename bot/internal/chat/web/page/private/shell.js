// Calls and controls that the conversation and the views share.
import { $, el, post } from '../open/base.js';

// call leaves the page, and all that it shows, once the device is no longer welcome.
export async function call(name, body, signal) {
  try {
    return await post(name, body, signal);
  } catch (error) {
    if (error.status === 401) leave();
    throw error;
  }
}

export function leave() {
  document.body.hidden = true;
  sessionStorage.setItem('signedOut', 'yes');
  history.replaceState(null, '', '/');
  location.reload();
}

let toastTimer;

export function toast(text) {
  clearTimeout(toastTimer);
  $('toast').textContent = text;
  $('toast').hidden = !text;
  toastTimer = setTimeout(() => { $('toast').hidden = true; }, 2000 + 50 * text.length);
}

// button runs one click at a time, and shows why it failed.
export function button(label, action, className = '') {
  let running = false;
  return el('button', {
    type: 'button',
    className,
    async onclick() {
      if (running) return;
      running = true;
      try {
        await action();
      } catch (error) {
        toast(error.message);
      }
      running = false;
    },
  }, label);
}

export const nonce = () => crypto.randomUUID();

// say sends a line and turns to the conversation, where its answer appears.
export async function say(text) {
  await call('send', { nonce: nonce(), text });
  location.hash = 'chat';
}

export function when(ms) {
  const date = new Date(ms);
  const day = date.toDateString() === new Date().toDateString() ? {} : { month: 'short', day: 'numeric' };
  return date.toLocaleString([], { ...day, hour: '2-digit', minute: '2-digit' });
}

export function size(bytes) {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}
