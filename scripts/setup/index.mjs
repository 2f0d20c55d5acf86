import { ensureBuilt } from './built.mjs';
import { ensureEditor } from './editor.mjs';
import { ensureNewestGh } from './gh.mjs';
import { ensureDependencies, ensureProviders } from './packages.mjs';
import { SANDBOX_PROGRAMS } from './programs.mjs';
import { note, SetupError } from './shell.mjs';
import { ensurePrograms } from './system.mjs';

// System packages come first: they may ask a question, and the rest can then run unattended.

/** All else runs without these, so a refusal to install them stops nothing. */
export async function setUpSandbox() {
  await ensurePrograms(...Object.keys(SANDBOX_PROGRAMS)).catch((error) => {
    if (!(error instanceof SetupError)) throw error;
    note(`The sandbox can't start. ${error.message}`);
  });
}

export async function setUpProduct() {
  await ensurePrograms('tmux');
  ensureDependencies();
  ensureBuilt();
}

export async function setUpDemo() {
  await setUpSandbox();
  await setUpProduct();
  ensureProviders();
}

export async function setUpTests() {
  await ensurePrograms('tmux', 'postgresql', 'gh', 'git-lfs', 'git-crypt', 'gnupg', 'openssh', 'python3');
  await ensurePrograms('systemd');
  ensureNewestGh();
  await ensureEditor();
  await setUpDemo();
}
