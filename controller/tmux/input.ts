import { randomUUID } from 'node:crypto';
import { GenieError } from '../../protocol/errors';
import { visible } from '../../protocol/text';
import type { Connection } from './connection';
import { commandLine, type Command } from './quoting';

const MAX_INPUT_BYTES = 2 * 1024 * 1024;
/** A NUL can't be sent, and the end-of-paste sequence would turn what follows it into keystrokes. */
// eslint-disable-next-line no-control-regex
const UNPASTABLE = /\0|(?:\x1b\[|\x9b)201~/g;
const DEAD = 'dead';

export async function pasteText(
  connection: Connection,
  id: string,
  text: string,
  submit: boolean,
): Promise<void> {
  checkSize(text);
  const enter = submit ? [['send-keys', '-t', id, 'Enter']] : [];
  if (text === '') return deliver(connection, id, { input: enter });
  const buffer = `genie-${randomUUID()}`;
  return deliver(connection, id, {
    prepare: [['set-buffer', '-b', buffer, '--', text.replace(UNPASTABLE, visible)]],
    input: [['paste-buffer', '-d', '-p', '-r', '-b', buffer, '-t', id], ...enter],
    undo: [['delete-buffer', '-b', buffer]],
  });
}

export async function pressKeys(connection: Connection, id: string, keys: string[]): Promise<void> {
  // One by one: given no key, send-keys would make up its own.
  return deliver(connection, id, { input: keys.map((key) => ['send-keys', '-t', id, '--', key]) });
}

export async function typeText(connection: Connection, id: string, text: string): Promise<void> {
  checkSize(text);
  return deliver(connection, id, { input: [['send-keys', '-l', '-t', id, '--', text]] });
}

interface Delivery {
  prepare?: Command[];
  input: Command[];
  /** Takes back `prepare` when the pane is dead. */
  undo?: Command[];
}

/** The check for a dead pane is part of the same line, because pasting into one crashes tmux 3.3. */
async function deliver(connection: Connection, id: string, delivery: Delivery): Promise<void> {
  const { prepare = [], input, undo = [] } = delivery;
  const refusal = commandLine([...undo, ['display-message', '-p', DEAD]]);
  const replies = await connection.run(
    // Copy mode would swallow the keys, and hide that the program wants its pastes bracketed.
    ['copy-mode', '-q', '-t', id],
    ...prepare,
    ['if-shell', '-F', '-t', id, '#{pane_dead}', refusal, commandLine(input)],
  );
  if (replies.flat().includes(DEAD)) {
    throw new GenieError('invalid_state', 'The program in that pane has exited, so nothing was sent to it.');
  }
}

function checkSize(text: string): void {
  if (Buffer.byteLength(text) > MAX_INPUT_BYTES) {
    throw new GenieError('limit_exceeded', 'A terminal takes at most 2 MiB at once. Send a shorter text.');
  }
}
