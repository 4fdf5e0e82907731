// Draws a message. The server has already reduced it to literal, styled text.
import { el } from '../open/base.js';
import { button, call, size, toast, when } from './shell.js';

// In the order of markup.Style's bits.
const styleTags = ['strong', 'em', 's', 'code'];
const marks = { '✓': 'passed', '✗': 'failed', '⚠': 'caution' };

export const plain = (paragraph) => paragraph.spans.map((span) => span.text).join('');

function styled({ text, style }) {
  return styleTags.reduce((node, tag, bit) => (style & (1 << bit) ? el(tag, {}, node) : node), text);
}

// Within a hunk, a line that starts with --- is a removed one and no header.
function diff(text) {
  let inHunk = false;
  return text.split('\n').map((line) => {
    inHunk ||= line.startsWith('@@');
    const header = line.startsWith('@@') || (!inHunk && /^(---|\+\+\+) /.test(line));
    return el('span', { className: header ? 'place' : { '+': 'added', '-': 'removed' }[line[0]] ?? '' }, line);
  });
}

function warnings(text) {
  return text.split(/(?<=\n)/).map((line) => (line.startsWith('⚠') ? el('span', { className: 'caution' }, line) : line));
}

function paragraph(p, purpose) {
  const text = plain(p);
  switch (p.kind) {
    case 'heading': return el('h3', { className: marks[text[0]] ?? '' }, text);
    case 'code': return el('pre', {}, text);
    case 'diff': return el('pre', { className: 'diff' }, diff(text));
    case 'quote': return el('blockquote', {}, p.spans.map(styled));
    default: return el('p', {}, purpose === 'card' ? warnings(text) : p.spans.map(styled));
  }
}

function file(f, address, mine) {
  const label = `${f.name} (${size(f.size)})`;
  if (mine) return el('p', { className: 'muted' }, label);
  const source = f.data ? `data:${f.picture || 'application/octet-stream'};base64,${f.data}` : address;
  if (!f.picture) return el('a', { href: source, download: f.name }, label);
  const picture = el('img', { src: source, alt: f.name });
  return f.data ? el('div', {}, picture) : el('a', { href: source, target: '_blank', rel: 'noopener' }, picture);
}

async function press(data) {
  const { notice } = await call('press', { data });
  // A card shows its own decision.
  if (!['Approved.', 'Denied.'].includes(notice)) toast(notice);
  location.hash = 'chat';
}

export function draw({ mine, purpose = '', paragraphs = [], buttons = [], files = [] }, id, time) {
  const node = el('article', { className: `message ${mine ? 'mine' : purpose}`, title: mine ? when(time) : '' },
    paragraphs.map((p) => paragraph(p, purpose)),
    files.map((f, n) => file(f, `/files/${id}/${n}`, mine)),
    buttons.length > 0 && el('div', { className: 'buttons' }, buttons.map((b) => button(b.label, () => press(b.data), b.tone))));
  node.classList.toggle('open', buttons.length > 0);
  if (time) node.querySelector(':scope > h3:first-child')?.append(el('time', {}, when(time)));
  return node;
}
