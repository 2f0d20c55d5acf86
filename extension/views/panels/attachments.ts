import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { notAFile, refuseIfTooMany } from '../../wording/attachments';
import type { Attachment, AttachmentsContract, Draft } from '../../webviews/contracts';
import { openPath } from './open-path';
import type { Handlers } from './panel';

/** The files of one message box. What is pasted or dropped has no path, so it waits in `folder`, and outlasts a reload. */
export class Attachments {
  constructor(private readonly folder: string) {}

  /** `start` is where the dialog opens. */
  handlers(start: () => string): Handlers<AttachmentsContract> {
    return {
      pickFiles: async () => {
        const dialog = { title: 'Attach Files', openLabel: 'Attach', canSelectMany: true };
        const uris = await vscode.window.showOpenDialog({ ...dialog, defaultUri: vscode.Uri.file(start()) });
        return Promise.all((uris ?? []).map(({ fsPath }) => attachmentAt(fsPath)));
      },
      locateFiles: ({ uris }) => Promise.all(uris.map((uri) => attachmentAt(vscode.Uri.parse(uri).fsPath))),
      keepFile: async ({ name, content }) => {
        const file = path.join(this.folder, randomUUID(), path.basename(name) || 'file');
        await mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
        await writeFile(file, new Uint8Array(content));
        return attachmentAt(file);
      },
      openFile: ({ path: file }) => openPath(file, [this.folder], null),
      readFile: async ({ path: file }) => {
        refuseIfTooMany([await attachmentAt(file)]);
        return new Uint8Array(await readFile(file)).buffer;
      },
    };
  }

  /** Deletes the waiting files that none of these drafts has. */
  async keepOnly(drafts: Draft[]): Promise<void> {
    const used = drafts.flatMap(({ files = [] }) => files.map((file) => path.dirname(file.path)));
    const kept = (await readdir(this.folder).catch(() => [])).map((name) => path.join(this.folder, name));
    const unused = used.length === 0 ? [this.folder] : kept.filter((folder) => !used.includes(folder));
    await Promise.all(unused.map((folder) => rm(folder, { recursive: true, force: true })));
  }
}

async function attachmentAt(file: string): Promise<Attachment> {
  const name = path.basename(file);
  const found = await stat(file).catch(() => null);
  if (!found?.isFile()) throw notAFile(name);
  return { name, path: file, bytes: found.size };
}
