import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { GenieError, type ErrorCode } from '../../protocol/errors';

/** After these, the request may have been carried out all the same. */
const UNKNOWN_OUTCOMES: ErrorCode[] = ['controller_lost', 'timeout', 'database_unavailable', 'host_offline'];

const unsent = new Map<string, { text: string; requestId?: string }>();

/**
 * Asks for text and hands it to `send`. If that fails, the next box with this key opens with the text.
 * Sending it again unchanged has its effect once.
 */
export async function askAndSend<Result>(
  key: string,
  options: vscode.InputBoxOptions,
  send: (text: string, requestId: string) => Promise<Result>,
): Promise<Result | undefined> {
  const earlier = unsent.get(key);
  const text = await vscode.window.showInputBox({
    ...options,
    value: earlier?.text ?? options.value,
    ignoreFocusOut: true,
  });
  if (text === undefined) return undefined;
  const requestId = (text === earlier?.text ? earlier.requestId : undefined) ?? randomUUID();
  try {
    const result = await send(text, requestId);
    unsent.delete(key);
    return result;
  } catch (error) {
    const isUnknown = error instanceof GenieError && UNKNOWN_OUTCOMES.includes(error.code);
    unsent.set(key, isUnknown ? { text, requestId } : { text });
    throw error;
  }
}

/** A box's `validateInput` that refuses blank text. */
export function required(complaint: string): (text: string) => string | undefined {
  return (text) => (text.trim() ? undefined : complaint);
}
