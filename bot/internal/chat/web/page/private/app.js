import { $, el, sleep } from '../open/base.js';
import { compose } from './composer.js';
import { countUnread, follow } from './conversation.js';
import { settings } from './settings.js';
import { button, call, leave, toast } from './shell.js';
import { inbox, journal, note, status } from './views.js';

const views = new Map(Object.entries({ journal, inbox, status, settings }));

async function route(session) {
  const hash = location.hash;
  const [name, detail] = hash.slice(1).split('/');
  const view = views.get(name);
  const current = document.querySelector(`nav a[href="#${view ? name : 'chat'}"]`);
  for (const link of document.querySelectorAll('nav a')) link.ariaCurrent = link === current ? 'page' : null;
  $('chat').hidden = !!view;
  $('view').hidden = !view;
  countUnread();
  if (!view) {
    if (!matchMedia('(pointer: coarse)').matches) $('text').focus();
    return;
  }
  const fill = (nodes) => $('view').replaceChildren(el('div', { className: 'column' },
    el('div', { className: 'title' }, el('h2', {}, current.textContent), button('Refresh', reload)), nodes));
  async function reload() {
    const nodes = await view(session, detail, reload).catch((error) => el('p', { className: 'error' }, error.message));
    if (location.hash !== hash) return;
    fill(nodes);
    $('view').focus();
  }
  fill(note('Loading…'));
  await reload();
}

async function connect() {
  for (;;) {
    try {
      return await call('session');
    } catch {
      $('offline').hidden = false;
      await sleep(2000);
    }
  }
}

// A browser that is signed in has no use for a link's key.
if (location.hash.startsWith('#key=')) history.replaceState(null, '', '/');

const session = await connect();
$('machine').textContent = session.machine;
$('device').textContent = `${session.device}, ${session.role}`;
$('settings-link').hidden = session.role !== 'admin';
$('signout').onclick = () => {
  if (confirm('Sign out? This browser will have to be let in again.')) call('signout').then(leave, (error) => toast(error.message));
};
addEventListener('hashchange', () => route(session));
compose(session);
route(session);
follow();
