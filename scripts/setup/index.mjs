import { ensureBuilt } from './built.mjs';
import { ensureEditor } from './editor.mjs';
import { ensureDependencies, ensureProviders } from './packages.mjs';
import { ensurePrograms } from './system.mjs';

// System packages come first: they may ask a question, and the rest can then run unattended.

export async function setUpProduct() {
  await ensurePrograms('tmux');
  ensureDependencies();
  ensureBuilt();
}

export async function setUpDemo() {
  await setUpProduct();
  ensureProviders();
}

export async function setUpTests() {
  await ensurePrograms('tmux', 'postgresql', 'gh');
  await ensureEditor();
  await setUpDemo();
}
