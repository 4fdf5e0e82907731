// The journal, the inbox and the status. Each view returns its nodes.
import { el } from '../open/base.js';
import { draw, plain } from './message.js';
import { button, call, say, when } from './shell.js';

export const panel = (...children) => el('div', { className: 'panel' }, ...children);
export const note = (...children) => el('p', { className: 'muted' }, ...children);
export const row = (lines, ...buttons) => el('div', { className: 'row' }, el('div', {}, lines), ...buttons);
const tag = (text) => el('span', { className: `tag ${text}` }, text);
const reply = (command) => call('view', { command });

export async function journal(session) {
  const entries = await call('journal');
  if (entries.length === 0) return [panel(note('Pipe has changed nothing in the last 14 days.'))];
  const admin = session.role === 'admin';
  return [panel(entries.map((entry) => row(
    [
      el('p', { className: 'summary' }, entry.summary),
      note(tag(entry.status), [when(entry.time), entry.target && `on ${entry.target}`, entry.actor, entry.id].filter(Boolean).join(' · ')),
    ],
    admin && entry.reverts && button('Keep', () => say(`/keep ${entry.id}`), 'primary'),
    admin && entry.undoable && button('Undo', () => say(`/undo ${entry.id}`)),
  )))];
}

export async function inbox(_session, number) {
  if (number) return [panel(draw(await reply(`/news ${number}`)))];
  const news = await reply('/news');
  const lines = news.paragraphs.filter((p) => p.kind === 'code').flatMap((p) => plain(p).split('\n'));
  if (lines.length === 0) return [panel(draw(news))];
  return [panel(lines.map((line) => {
    const [, id, level, title, state] = line.match(/^(\d+)\. \[(\w+)\] (.*) \((.*)\)$/) ?? [];
    if (!id) return row([line]);
    return row([el('p', {}, title), note(tag(level), state)], button('Open', () => { location.hash = `inbox/${id}`; }));
  }))];
}

function charts() {
  const picture = el('div', {}, note('Drawing…'));
  const choice = (ariaLabel, options) => el('select', { ariaLabel, onchange: redraw },
    Object.entries(options).map(([value, label]) => el('option', { value }, label)));
  const what = choice('What to draw', { '': 'Everything', load: 'Load', cpu: 'CPU', ram: 'Memory', disk: 'Disks' });
  const period = choice('Period', { '24h': '24 hours', '1h': '1 hour', '7d': '7 days' });
  const command = () => `/chart ${what.value} ${period.value}`;
  async function redraw() {
    const asked = command();
    const drawn = await reply(asked).then(draw, (error) => note(error.message));
    if (asked === command()) picture.replaceChildren(drawn);
  }
  redraw();
  return panel(el('div', { className: 'title' }, el('h3', {}, 'Charts'), el('div', { className: 'buttons' }, what, period)), picture);
}

export async function status(session) {
  const drawn = session.menu.some((item) => item.name === 'chart') && charts();
  return [panel(draw(await reply('/status'))), drawn];
}
