// Draws a message. The server has already reduced it to literal, styled text.
import { el } from '../open/base.js';
import { button, call, size, toast, when } from './shell.js';

// In the order of markup.Style's bits.
const styleTags = ['strong', 'em', 's', 'code'];
const marks = { '✓': 'passed', '✗': 'failed' };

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

// prose sets each line apart, so that a list item can hang and a warning stand out.
function prose(spans) {
  const lines = [[]];
  for (const { text, style } of spans) {
    text.split('\n').forEach((part, i) => {
      if (i > 0) lines.push([]);
      if (part) lines.at(-1).push({ text: part, style });
    });
  }
  return lines.map((line) => {
    const start = line[0]?.text ?? '';
    const kind = start.startsWith('⚠') ? 'caution' : /^ *(•|\d+\.) /.test(start) ? 'item' : '';
    return el('span', { className: `line ${kind}` }, line.map(styled));
  });
}

function paragraph(p) {
  const text = plain(p);
  switch (p.kind) {
    case 'heading': return el('h3', { className: marks[text[0]] ?? '' }, text);
    case 'code': return el('pre', {}, text);
    case 'diff': return el('pre', { className: 'diff' }, diff(text));
    case 'quote': return el('blockquote', {}, p.spans.map(styled));
    default: return el('p', {}, prose(p.spans));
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
    paragraphs.map(paragraph),
    files.map((f, n) => file(f, `/files/${id}/${n}`, mine)),
    buttons.length > 0 && el('div', { className: 'buttons' }, buttons.map((b) => button(b.label, () => press(b.data), b.tone))));
  node.classList.toggle('open', buttons.length > 0);
  if (time) node.querySelector(':scope > h3:first-child')?.append(el('time', {}, when(time)));
  return node;
}
