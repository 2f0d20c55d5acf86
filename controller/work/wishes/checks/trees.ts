import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { Git } from '../../../system/git/run';

export interface Entry {
  mode: string;
  object: string;
  size: number;
}

/** A larger file is taken to be neither a script nor settings, and reads as empty. */
const MAX_TEXT_BYTES = 2_000_000;

/** The files of a commit. */
export class Tree {
  private readonly texts = new Map<string, string>();

  private constructor(
    private readonly git: Git,
    private readonly commit: string,
    readonly entries: ReadonlyMap<string, Entry>,
  ) {}

  static async of(git: Git, commit: string): Promise<Tree> {
    const entries = new Map<string, Entry>();
    for (const line of await git.list(['ls-tree', '-r', '-l', '-z', '--full-tree', commit])) {
      const tab = line.indexOf('\t');
      const [mode = '', , object = '', size] = line.slice(0, tab).split(/ +/);
      entries.set(line.slice(tab + 1), { mode, object, size: Number(size) });
    }
    return new Tree(git, commit, entries);
  }

  get files(): string[] {
    return [...this.entries.keys()];
  }

  has(file: string): boolean {
    return this.entries.has(file);
  }

  /** Reads the files with one git process, and caches them for `text`. */
  async load(files: string[]): Promise<void> {
    const wanted = files.flatMap((file) => {
      const entry = this.entries.get(file);
      return entry && entry.size <= MAX_TEXT_BYTES && !this.texts.has(file) ? { file, ...entry } : [];
    });
    if (wanted.length === 0) return;
    // Split the output at a random mark, because git's sizes are in bytes and do not apply to decoded text.
    const mark = randomUUID();
    const input = wanted.map(({ object }) => `${object}\n`).join('');
    const texts = (await this.git.output(['cat-file', `--batch=${mark}`], undefined, input)).split(
      `${mark}\n`,
    );
    wanted.forEach(({ file }, index) => this.texts.set(file, texts[index + 1]?.slice(0, -1) ?? ''));
  }

  /** Empty if there is no such file. */
  async text(file: string): Promise<string> {
    await this.load([file]);
    return this.texts.get(file) ?? '';
  }

  /** A dangling commit on top of this one. A string is a file's new text, and null removes it. */
  async commitWith(edits: ReadonlyMap<string, Entry | string | null>, message: string): Promise<string> {
    const folder = await mkdtemp(path.join(tmpdir(), 'genie-index-'));
    try {
      const git = this.git.with({ GIT_INDEX_FILE: path.join(folder, 'index') });
      const written = await this.write(edits, folder);
      const lines = [...edits].map(([file, edit]) => {
        if (edit === null) return `0 ${this.entries.get(file)?.object ?? ''}\t${file}`;
        if (typeof edit !== 'string') return `${edit.mode} ${edit.object}\t${file}`;
        return `${this.entries.get(file)?.mode ?? '100644'} ${written.get(file) ?? ''}\t${file}`;
      });
      await git.run(['read-tree', this.commit]);
      await git.feed(['update-index', '-z', '--index-info'], lines);
      const tree = await git.run(['write-tree']);
      return await git.run(['commit-tree', '--no-gpg-sign', '-p', this.commit, '-m', message, tree]);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Stores the texts with one process, and gives the object of each. */
  private async write(edits: ReadonlyMap<string, unknown>, folder: string): Promise<Map<string, string>> {
    const texts = [...edits].filter((edit): edit is [string, string] => typeof edit[1] === 'string');
    if (texts.length === 0) return new Map();
    let input = '';
    for (const [index, [, text]] of texts.entries()) {
      const copy = path.join(folder, String(index));
      await writeFile(copy, text);
      input += `${copy}\n`;
    }
    const objects = (
      await this.git.feed(['hash-object', '-w', '--no-filters', '--stdin-paths'], input)
    ).split('\n');
    return new Map(texts.map(([file], index) => [file, objects[index] ?? '']));
  }
}
