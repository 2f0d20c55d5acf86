import { appendFileSync } from 'node:fs';
import path from 'node:path';
import type { ChatLine } from '../../../../protocol/chat';
import { shortened } from '../mirror';
import { fileIncludes } from '../../../support/files';
import { isLink, runtimeFolder } from '../../../support/runtime-folder';

/** Adds a line to `.genie/chat/<team>.jsonl`. The file only grows, so `tail -f` works on it. */
export async function mirrorLine(workspace: string, line: ChatLine, mayBeThere: boolean): Promise<void> {
  const folder = runtimeFolder(workspace, 'chat');
  const file = folder && path.join(folder, `${line.team}.jsonl`);
  if (!file || isLink(file) || (mayBeThere && (await fileIncludes(file, `"id":"${line.id}"`)))) return;
  appendFileSync(file, `${JSON.stringify(shortened(line))}\n`, { mode: 0o600 });
}
