import path from 'node:path';
import * as vscode from 'vscode';
import type { Changes } from '../../protocol/review';

export const SCHEME = 'genie-review';

/** Whose work is under review. */
export interface Reviewed extends Pick<Changes, 'subject' | 'name'> {
  workspace: string;
}

/** One side of one file. It is all in the document's URI, so a tab needs nothing else after a reload. */
export interface Address extends Reviewed {
  path: string;
  /** Left out for the file as it is now. */
  base?: string;
}

/** The URI's path is the file's own, which gives it its language and its label. */
export function uriOf({ workspace, subject, name, path: file, base }: Address): vscode.Uri {
  const query = JSON.stringify({ workspace, subject, name, base });
  return vscode.Uri.from({ scheme: SCHEME, path: path.posix.join('/', file), query });
}

export function addressOf(uri: vscode.Uri): Address {
  return { ...(JSON.parse(uri.query) as Omit<Address, 'path'>), path: uri.path.slice(1) };
}

export function keyOf({ subject }: Pick<Reviewed, 'subject'>): string {
  return JSON.stringify(subject);
}
