import { $, post, sleep } from './base.js';

function show(request, problem = '') {
  $('waiting').hidden = !request;
  $('intro').hidden = $('ask').hidden = !!request;
  $('problem').hidden = !problem;
  $('problem').textContent = problem;
  $('code').textContent = request?.code ?? '';
  $('command').textContent = `/web\u00a0approve\u00a0${request?.code}`;
}

async function collect(secret) {
  const { state } = await post('collect', { secret });
  if (state === 'approved') {
    sessionStorage.removeItem('request');
    location.replace('/');
  }
  return state;
}

// The request is kept in the tab, as a phone may unload the page while its owner is in the chat.
async function wait(request) {
  sessionStorage.setItem('request', JSON.stringify(request));
  show(request);
  for (;;) {
    const left = Math.max(0, Math.round((request.ends - Date.now()) / 1000));
    $('left').textContent = `Expires in ${Math.floor(left / 60)}:${String(left % 60).padStart(2, '0')}`;
    const state = await collect(request.secret).catch(() => (left > 0 ? 'waiting' : 'expired'));
    if (state === 'approved') return;
    if (state !== 'waiting') {
      sessionStorage.removeItem('request');
      return show(null, state === 'denied' ? 'An admin denied the request.' : 'The request has expired. Ask again.');
    }
    await sleep(1000);
  }
}

async function useLink() {
  const key = new URLSearchParams(location.hash.slice(1)).get('key');
  if (!key) return;
  history.replaceState(null, '', '/');
  try {
    if (await collect(key) !== 'approved') show(null, 'That link has been used or has expired. Run pipe web again.');
  } catch (error) {
    show(null, error.message);
  }
}

$('ask').onclick = async () => {
  $('ask').disabled = true;
  try {
    const request = await post('pair');
    await wait({ ...request, ends: Date.now() + request.seconds * 1000 });
  } catch (error) {
    show(null, error.message);
  }
  $('ask').disabled = false;
};

addEventListener('hashchange', useLink);
if (sessionStorage.getItem('signedOut')) show(null, 'This device has been signed out.');
sessionStorage.removeItem('signedOut');
if (sessionStorage.getItem('request')) wait(JSON.parse(sessionStorage.getItem('request')));
useLink();
