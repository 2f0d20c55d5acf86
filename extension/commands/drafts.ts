import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { mayHaveCounted } from '../connection/outcome';
import type { Genie } from '../genie';
import { Unsent } from '../model/unsent';
import type { WriterOptions } from '../views/panels/writer';
import { withInputKept } from './choices';

type Send<Result> = (text: string, requestId: string) => Promise<Result>;

/** These are not stored, since a line can hold a password. */
const lines = new Unsent();

/**
 * Asks for a line and hands it to `send`. If that fails, the next box with this key opens with the text.
 * Sending it again unchanged has its effect once.
 */
export async function askAndSend<Result>(
  key: string,
  options: vscode.InputBoxOptions,
  send: Send<Result>,
): Promise<Result | undefined> {
  const value = lines.get(key)?.text ?? options.value;
  const text = await vscode.window.showInputBox({ ...options, value, ignoreFocusOut: true });
  return text === undefined ? undefined : sendOrKeep(lines, key, text, send);
}

/**
 * `askAndSend` for text of any number of lines, which is also kept when the window is reloaded, and when the user
 * cancels, here or in `send`.
 */
export async function writeAndSend<Result>(
  { writer, unsent }: Genie,
  key: string,
  options: WriterOptions,
  send: Send<Result>,
): Promise<Result | undefined> {
  const [earlier, given = ''] = [unsent.get(key), options.value];
  const keep = (text: string): void => unsent.set(key, text === earlier?.text ? earlier : { text });
  const onChange = (changed: string): void => {
    keep(changed);
    options.onChange?.(changed);
  };
  const value = earlier?.text.includes(given)
    ? earlier.text
    : [earlier?.text, given].filter(Boolean).join('\n');
  keep(value);
  const text = await writer.ask({ ...options, value: value || undefined, onChange });
  if (text === undefined) return undefined;
  const result = await sendOrKeep(unsent, key, text, send);
  if (result === undefined) unsent.set(key, { text });
  return result;
}

async function sendOrKeep<Result>(
  unsent: Unsent,
  key: string,
  text: string,
  send: Send<Result>,
): Promise<Result> {
  const earlier = unsent.get(key);
  const requestId = (text === earlier?.text ? earlier.requestId : undefined) ?? randomUUID();
  // A box that opens while this is on its way starts empty.
  unsent.set(key, undefined);
  try {
    return await send(text, requestId);
  } catch (error) {
    unsent.set(key, mayHaveCounted(error) ? { text, requestId } : { text });
    throw withInputKept(error);
  }
}

/** A box's `validateInput` that refuses blank text. */
export function required(complaint: string): (text: string) => string | undefined {
  return (text) => (text.trim() ? undefined : complaint);
}
