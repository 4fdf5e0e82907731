// Keeps the conversation in step with the server.
import { $, sleep } from '../open/base.js';
import { draw } from './message.js';
import { call } from './shell.js';

const keptMessages = 300;
// The server answers within 25 seconds, so a longer silence is a dead connection.
const silenceLimit = 40000;

let pinned = true;
let unread = 0;

function place({ id, time, shown }) {
  const node = draw(shown, id, time);
  node.dataset.id = id;
  const next = [...$('log').children].find((other) => Number(other.dataset.id) >= id);
  if (Number(next?.dataset.id) !== id) {
    $('log').insertBefore(node, next ?? null);
    pinned ||= !!shown.mine;
    return !shown.mine && shown.purpose !== 'progress';
  }
  // A keyboard user has just answered this card.
  if (next.contains(document.activeElement) && matchMedia('(pointer: fine)').matches) $('text').focus();
  next.replaceWith(node);
  return false;
}

export function countUnread(added = 0) {
  unread = document.hidden || $('chat').hidden ? unread + added : 0;
  $('unread').hidden = unread === 0;
  $('unread').textContent = unread;
  document.title = `${unread ? `(${unread}) ` : ''}Pipe on ${$('machine').textContent}`;
}

function keepAtEnd() {
  const scroller = $('scroller');
  let top = 0;
  scroller.onscroll = () => {
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    pinned = atEnd || (pinned && scroller.scrollTop >= top);
    top = scroller.scrollTop;
  };
  const observer = new ResizeObserver(() => { if (pinned) scroller.scrollTop = scroller.scrollHeight; });
  observer.observe($('log'));
  observer.observe(scroller);
}

export async function follow() {
  keepAtEnd();
  document.addEventListener('visibilitychange', () => countUnread());
  let revision = 0;
  let badges = null;
  for (let failures = 0; ;) {
    try {
      const news = await call('events', { revision, badges }, AbortSignal.timeout(silenceLimit));
      const added = news.entries.filter(place).length;
      countUnread(revision || badges ? added : 0);
      revision = Math.max(revision, ...news.entries.map((entry) => entry.revision));
      [badges, failures] = [news.badges, 0];
      while ($('log').children.length > keptMessages) $('log').firstChild.remove();
      $('welcome').hidden = $('log').children.length > 0;
      $('yolo').hidden = !badges.yolo;
      $('busy').hidden = $('stop').hidden = !badges.busy;
    } catch {
      [badges, failures] = [null, failures + 1];
    }
    $('offline').hidden = failures < 2;
    if (failures) await sleep(Math.min(250 * 2 ** failures, 5000));
  }
}
