import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { GenieError, type ErrorCode } from '../../protocol/errors';
import type { Genie } from '../genie';
import type { WriterOptions } from '../views/panels/writer';
import { withInputKept } from './choices';

/** After these, the request may have been carried out all the same. */
const UNKNOWN_OUTCOMES: ErrorCode[] = ['controller_lost', 'timeout', 'database_unavailable', 'host_offline'];

type Send<Result> = (text: string, requestId: string) => Promise<Result>;

const unsent = new Map<string, { text: string; requestId?: string }>();

/**
 * Asks for a line and hands it to `send`. If that fails, the next box with this key opens with the text.
 * Sending it again unchanged has its effect once.
 */
export async function askAndSend<Result>(
  key: string,
  options: vscode.InputBoxOptions,
  send: Send<Result>,
): Promise<Result | undefined> {
  const value = unsent.get(key)?.text ?? options.value;
  const text = await vscode.window.showInputBox({ ...options, value, ignoreFocusOut: true });
  return text === undefined ? undefined : sendOrKeep(key, text, send);
}

/** `askAndSend` for text of any number of lines, which is also kept when the user cancels, here or in `send`. */
export async function writeAndSend<Result>(
  { writer }: Genie,
  key: string,
  options: WriterOptions,
  send: Send<Result>,
): Promise<Result | undefined> {
  const [earlier, given = ''] = [unsent.get(key)?.text, options.value];
  let typed = earlier?.includes(given) ? earlier : [earlier, given].filter(Boolean).join('\n') || undefined;
  const onChange = (changed: string): void => {
    typed = changed;
    options.onChange?.(changed);
  };
  const text = await writer.ask({ ...options, value: typed, onChange });
  const result = text === undefined ? undefined : await sendOrKeep(key, text, send);
  if (result === undefined && typed !== undefined && typed !== unsent.get(key)?.text)
    unsent.set(key, { text: typed });
  return result;
}

async function sendOrKeep<Result>(key: string, text: string, send: Send<Result>): Promise<Result> {
  const earlier = unsent.get(key);
  const requestId = (text === earlier?.text ? earlier.requestId : undefined) ?? randomUUID();
  try {
    const result = await send(text, requestId);
    unsent.delete(key);
    return result;
  } catch (error) {
    const isUnknown = error instanceof GenieError && UNKNOWN_OUTCOMES.includes(error.code);
    unsent.set(key, isUnknown ? { text, requestId } : { text });
    throw withInputKept(error);
  }
}

/** A box's `validateInput` that refuses blank text. */
export function required(complaint: string): (text: string) => string | undefined {
  return (text) => (text.trim() ? undefined : complaint);
}
