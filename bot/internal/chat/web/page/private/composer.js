// The message box, with its attachments and its menu of commands.
import { $, el } from '../open/base.js';
import { button, call, nonce, say, size, toast } from './shell.js';

const text = $('text');
let session;
let files = [];
let choices = [];
let chosen = -1;
let last = '';
// A draft keeps its nonce until it changes, so sending it again after a lost answer cannot run it twice.
let draft = nonce();

function changed() {
  draft = nonce();
  text.style.height = 'auto';
  text.style.height = `${text.scrollHeight}px`;
  $('attached').replaceChildren(...files.map((file) => Object.assign(button(`${file.name} ✕`, () => {
    files = files.filter((other) => other !== file);
    changed();
  }), { ariaLabel: `Remove ${file.name}` })));
  const typed = text.value.match(/^\/([\w-]*)$/)?.[1].toLowerCase();
  offer(typed === undefined ? [] : session.menu.filter((item) => item.name.startsWith(typed)), -1);
}

function offer(items, index) {
  [choices, chosen] = [items, index];
  $('menu').hidden = items.length === 0;
  $('menu').replaceChildren(...items.map((item, i) => el('div', {
    id: `choice-${i}`, role: 'option', ariaSelected: String(i === index), onclick: () => write(`/${item.name} `),
  }, el('b', {}, `/${item.name}`), el('span', { className: 'muted' }, item.help))));
  text.setAttribute('aria-activedescendant', index < 0 ? '' : `choice-${index}`);
  $('menu').children[index]?.scrollIntoView({ block: 'nearest' });
}

function write(value) {
  text.value = value;
  text.focus();
  changed();
}

function attach(picked) {
  for (const file of picked) {
    if (file.size > session.maxFile) {
      toast(`${file.name} is over ${size(session.maxFile)}. Send a part of it, or name its path on the server.`);
    } else if (files.length >= session.maxFiles || files.reduce((sum, f) => sum + f.size, file.size) > session.maxTotal) {
      toast(`A message takes ${session.maxFiles} files and ${size(session.maxTotal)}. Send ${file.name} with the next one.`);
    } else {
      files.push(file);
    }
  }
  changed();
}

function encode(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: reader.result.split(';base64,').slice(1).pop() ?? '' });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

async function send(event) {
  event.preventDefault();
  if ($('send').disabled || (!text.value.trim() && files.length === 0)) return;
  const [sent, attached] = [text.value, [...files]];
  $('send').disabled = true;
  try {
    await call('send', { nonce: draft, text: sent, files: await Promise.all(attached.map(encode)) });
    last = sent;
    // What was typed or attached meanwhile stays.
    files = files.filter((file) => !attached.includes(file));
    write(text.value.startsWith(sent) ? text.value.slice(sent.length).trimStart() : text.value);
  } catch (error) {
    toast(error.message);
  }
  $('send').disabled = false;
}

function onKey(event) {
  const { key } = event;
  if (event.isComposing || event.shiftKey) return;
  if (choices.length > 0 && (key === 'ArrowDown' || key === 'ArrowUp')) {
    offer(choices, (key === 'ArrowDown' ? chosen + 1 : Math.max(chosen, 0) + choices.length - 1) % choices.length);
  } else if (choices.length > 0 && (key === 'Tab' || (key === 'Enter' && chosen >= 0))) {
    write(`/${choices[Math.max(chosen, 0)].name} `);
  } else if (key === 'Escape') {
    offer([], -1);
  } else if (key === 'ArrowUp' && !text.value) {
    write(last);
  } else if (key === 'Enter' && !matchMedia('(pointer: coarse)').matches) {
    $('composer').requestSubmit();
  } else {
    return;
  }
  event.preventDefault();
}

export function compose(current) {
  session = current;
  const saying = (line) => () => say(line).catch((error) => toast(error.message));
  text.oninput = changed;
  text.onkeydown = onKey;
  text.onpaste = (event) => attach(event.clipboardData.files);
  $('composer').onsubmit = send;
  $('stop').onclick = saying('/stop');
  $('attach').onclick = () => $('picker').click();
  $('picker').onchange = () => {
    attach($('picker').files);
    $('picker').value = '';
  };
  $('chat').ondragover = (event) => event.preventDefault();
  $('chat').ondrop = (event) => {
    if (event.dataTransfer.files.length > 0) event.preventDefault();
    attach(event.dataTransfer.files);
  };
  for (const example of $('welcome').querySelectorAll('button')) example.onclick = saying(example.textContent);
}
