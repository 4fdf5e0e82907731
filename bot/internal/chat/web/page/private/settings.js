// The admin's forms. A key goes to Pipe once, and never comes back.
import { el } from '../open/base.js';
import { button, call, toast, when } from './shell.js';
import { note, panel, row } from './views.js';

const field = (label, input) => el('label', {}, label, input);
const secretInput = (id) => el('input', { id, type: 'password', autocomplete: 'off' });
const textInput = (id, more) => el('input', { id, autocomplete: 'off', autocapitalize: 'off', spellcheck: false, ...more });

function form(label, fields, submit) {
  const problem = el('p', { className: 'error', role: 'alert', hidden: true });
  const save = el('button', { className: 'primary' }, label);
  return el('form', {
    className: 'form',
    async onsubmit(event) {
      event.preventDefault();
      [save.disabled, problem.hidden] = [true, true];
      await submit().catch((error) => Object.assign(problem, { textContent: error.message, hidden: false }));
      save.disabled = false;
    },
  }, fields, problem, el('div', {}, save));
}

function models({ providers }, change) {
  const provider = el('select', { id: 'provider' }, providers.map((p) => el('option', { value: p.id, selected: p.inUse }, p.id)));
  const [model, key] = [textInput('model'), secretInput('key')];
  provider.onchange = () => {
    const p = providers[provider.selectedIndex];
    Object.assign(model, { value: p.model, required: !p.model });
    Object.assign(key, { value: '', required: p.needsKey && !p.keyFrom, placeholder: p.keyFrom ? 'Keep the present one' : '' });
  };
  provider.onchange();
  return panel(
    el('h3', {}, 'Model'),
    providers.filter((p) => p.inUse || p.keyFrom).map((p) => row([
      el('p', {}, el('b', {}, p.id), ` ${p.model}`),
      note(p.inUse && el('span', { className: 'tag done' }, 'in use'), p.keyFrom ? `Key from ${p.keyFrom}` : p.needsKey && 'No key yet'),
    ])),
    form('Save and use', [field('Provider', provider), field('Model', model), field('API key', key)],
      () => change('key', { provider: provider.value, model: model.value.trim(), key: key.value, use: true }, `Now using ${provider.value}, for everyone.`)),
    note('A key is checked at its provider’s own address, stays on the server, and is never shown again.'),
  );
}

function secrets({ secrets: names, problem }, change) {
  const [name, value] = [textInput('secret-name', { placeholder: 'MCP_GITHUB_TOKEN', required: true }), secretInput('secret-value')];
  return panel(
    el('h3', {}, 'MCP secrets'),
    problem && el('p', { className: 'error' }, problem),
    (names ?? []).map((known) => row([el('code', {}, known)],
      button('Remove', () => confirm(`Remove ${known}?`) && change('secret', { name: known, remove: true }, `Removed ${known}.`), 'danger'))),
    form('Save secret', [field('Name', name), field('Value', value)],
      () => change('secret', { name: name.value.trim(), value: value.value }, 'Saved.')),
    note('An MCP server’s settings refer to one as ', el('code', {}, '${NAME}'), '.'),
  );
}

function devices(list, session, reload) {
  const revoke = async (id) => {
    await call('view', { command: `/web revoke ${id}` });
    await reload();
  };
  return panel(el('h3', {}, 'Devices'), list.map((d) => row(
    [el('p', {}, d.kind), note(el('span', { className: 'tag' }, d.role || 'no rights'), `${d.id} · let in by ${d.owner} · used ${when(d.used)}`)],
    d.id === session.device ? note('This one') : button('Revoke', () => revoke(d.id), 'danger'),
  )));
}

export async function settings(session, _detail, reload) {
  const all = await call('settings');
  const change = async (name, body, done) => {
    await call(name, body);
    toast(done);
    await reload();
  };
  return [models(all, change), secrets(all, change), devices(all.devices, session, reload)];
}
