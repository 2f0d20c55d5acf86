import { createHash } from 'node:crypto';
import path from 'node:path';
import { MAX_NAME_LENGTH } from '../../protocol/limits';
import { oneLine } from '../../protocol/text';
import { literalFormat } from './quoting';

/** Stands for any text in a tmux option, without needing to survive tmux's escaping. */
export function keyOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** A name that tmux keeps as it is. The digest tells apart workspaces whose folders share a name. */
export function sessionName(workspace: string, chosen?: string): string {
  return chosen ? plain(chosen) : `${plain(path.basename(workspace))}-${keyOf(workspace).slice(0, 6)}`;
}

function plain(name: string): string {
  return name.slice(0, MAX_NAME_LENGTH).replace(/[^\p{L}\p{N}_-]|[\u{10000}-\u{10ffff}]/gu, '_');
}

/** As an argument of `-n` or `rename-window`. */
export function windowName(name: string): string {
  return literalFormat(oneLine(name, MAX_NAME_LENGTH));
}

/** As the value of an option that borders and status lines draw, where "#[" would start a style. */
export function label(title: string): string {
  return oneLine(title, MAX_NAME_LENGTH).replaceAll('#', '##');
}
