import path from 'node:path';
import picomatch from 'picomatch';
import { isWithin } from '../../support/files';
import { couldBe, firstOpenPart, STAR, UNKNOWN } from './expansion';
import { fileOperands } from './file-operands';
import { filePattern } from './file-pattern';
import type { Disk, Place, Reach } from './place';
import { gitParts, isOption, programOf } from './programs';
import { resolveIn, type Run, type Trace } from './trace';

type Access = 'Read' | 'Edit';

/** A file that a call reads or edits. */
export interface Target {
  file: string;
  isSure: boolean;
  /** What is in it counts too, if it is a folder. */
  isRecursive?: boolean | undefined;
}

// These bound the time that one command takes on the controller's thread.
const MAX_FOLDERS_LISTED = 200;
const MAX_LINKS_FOLLOWED = 500;
const NOT_SEARCHED = ['.git', 'node_modules'];

/** A path in a script: not the `.env` of `process.env` or `load().env`. */
const PATH_IN_CODE = new RegExp(`(?<![)\\]\\w.?])[\\w./~*${UNKNOWN}-]+`, 'g');
/** In a script, these only read the file that they name. */
const LOADING = /\b(?:(?:require|readFile(?:Sync)?)\(|from )(['"])[^'"\n]*\1|\bopen\((['"])[^'"\n]*\2\)/g;
/** These print the names that they are given, or names below them. */
const LISTING = /^(echo|printf|ls|realpath|readlink|grep|rg|git ls-files|git grep)$/;

/** Whether the rule's pattern covers one of the targets, as it is named or with its links followed. */
export function fileReach(glob: string, targets: Target[], { roots, home, disk }: Place): Reach {
  const homes = [...new Set([home, disk.follow(home)])];
  const patterns = roots.flatMap((root) => homes.map((folder) => filePattern(glob, root, folder)));
  let reach: Reach = 'no';
  for (const [at, { file, isSure, isRecursive }] of targets.entries()) {
    for (const name of new Set([file, at < MAX_LINKS_FOLLOWED ? disk.follow(file) : file])) {
      const isCovered = patterns.some((pattern) => pattern.covers(name));
      if (isCovered && isSure) return 'yes';
      // A search of the whole checkout is too common to doubt.
      const goesInto = isRecursive && !roots.some((root) => isWithin(name, root));
      if (isCovered || (goesInto && patterns.some(({ base }) => isWithin(name, base)))) reach = 'maybe';
    }
  }
  return reach;
}

/** The files that a command reads, or edits. */
export function targetsOf(trace: Trace, access: Access, place: Place): Target[] {
  const finder = new Finder(place);
  for (const { writes, file, folders } of trace.redirects)
    if (writes === (access === 'Edit')) finder.add([file], folders, { isSure: true });
  for (const run of trace.runs) {
    const {
      reads = [],
      edits = [],
      mayEdit = [],
      code = [],
      readsFolders,
      editedFolders = [],
    } = fileOperands(run);
    const { folders } = run;
    if (access === 'Read') {
      finder.add(reads, folders, { isSure: true, isRecursive: readsFolders });
      finder.addListed(run);
    } else {
      finder.add(edits, folders, { isSure: true });
      finder.add(mayEdit, folders, { isSure: false });
      finder.add(editedFolders, folders, { isSure: false, isRecursive: true });
    }
    const scripts = access === 'Edit' ? code.map((text) => text.replace(LOADING, '')) : code;
    finder.add(scripts.flatMap(pathsInCode), folders, { isSure: false }, false);
  }
  // A name that is only known when the command runs may be any that the command has come by.
  if (finder.hasOpenName) {
    for (const { text, folders } of trace.values) finder.add(text.split(/\s+/), folders, { isSure: false });
    for (const run of trace.runs) finder.addPrinted(run, access);
  }
  return finder.targets;
}

function pathsInCode(code: string): string[] {
  const found = [...code.matchAll(PATH_IN_CODE)].filter(
    ({ 0: word, index }) => /\w/.test(word) && (/[./]/.test(word) || /['"]/.test(code[index - 1] ?? '')),
  );
  // A diff has `a/` and `b/` before its files, and a script adds `/name` to a folder.
  return [...new Set(found.flatMap(([word]) => [word.replaceAll('*', STAR), word.replace(/^[ab]?\//, '')]))];
}

class Finder {
  readonly targets: Target[] = [];
  hasOpenName = false;
  private readonly listings = new Map<string, ReturnType<Disk['list']>>();

  constructor(private readonly place: Place) {}

  add(words: string[], folders: string[], kind: Omit<Target, 'file'>, isOperand = true): void {
    for (const word of words.filter(Boolean)) {
      if (isOperand && word.includes(UNKNOWN)) this.hasOpenName = true;
      if (word === UNKNOWN) continue;
      for (const named of resolveIn(folders, word, this.place)) {
        // A folder that is not known is most often the one that the command is in.
        const file = named.replaceAll(`/${UNKNOWN}/`, '/');
        const isSure = kind.isSure && file === named;
        this.targets.push({ ...kind, file, isSure });
        for (const guess of this.guessesFor(file))
          this.targets.push({ ...kind, file: guess, isSure: isSure && !file.includes(UNKNOWN) });
      }
    }
  }

  /** Listing a folder reads it. */
  addListed({ words, args, folders }: Run): void {
    if (!/^(ls|tree|find)$/.test(programOf(words))) return;
    const named = startsOf(args).flatMap((word) => resolveIn(folders, word, this.place));
    for (const file of named) if (this.list(file)) this.targets.push({ file, isSure: true });
  }

  /** The names that this run may hand to another. */
  addPrinted({ words, args, folders }: Run, access: Access): void {
    const program = programOf(words);
    const { verb, after } = program === 'git' ? gitParts(args) : { verb: undefined, after: args };
    if (LISTING.test(verb ? `git ${verb}` : program)) {
      const names = after.filter((word) => !isOption(word)).flatMap((word) => word.split(/\s+|\\n/));
      const globs = names.map((name) => name.replaceAll('*', STAR));
      this.add(globs, folders, { isSure: false, isRecursive: true });
    }
    if (program !== 'find') return;
    const globs = args.filter(
      (_, at) => /^-i?name$/.test(args[at - 1] ?? '') && !/^(!|-not)$/.test(args[at - 2] ?? ''),
    );
    // Without a name, reading what it finds is a search of everything.
    if (globs.length === 0 && access === 'Read') return;
    const matches = picomatch(globs.length > 0 ? globs : '*', { dot: true, nocase: true });
    const starts = args.some(isOption) ? args.slice(0, args.findIndex(isOption)) : args;
    const queue = (starts.length > 0 ? starts : ['.']).flatMap((word) =>
      resolveIn(folders, word, this.place),
    );
    for (const folder of queue) {
      for (const { name, isFolder } of this.list(folder) ?? []) {
        if (matches(name)) this.targets.push({ file: path.join(folder, name), isSure: false });
        if (isFolder && !NOT_SEARCHED.includes(name)) queue.push(path.join(folder, name));
      }
    }
  }

  /** The existing files that a path with open parts can turn out to be. */
  private guessesFor(file: string): string[] {
    if (firstOpenPart(file) < 0) return [];
    return file.split('/').reduce(
      (folders, part) => {
        if (firstOpenPart(part) < 0) return folders.map((folder) => path.join(folder, part));
        const fits = (name: string): boolean =>
          couldBe(part, name) && (part.startsWith('.') || !name.startsWith('.'));
        return folders.flatMap((folder) =>
          (this.list(folder) ?? [])
            .filter(({ name }) => fits(name))
            .map(({ name }) => path.join(folder, name)),
        );
      },
      ['/'],
    );
  }

  private list(folder: string): ReturnType<Disk['list']> {
    if (!this.listings.has(folder) && this.listings.size < MAX_FOLDERS_LISTED)
      this.listings.set(folder, this.place.disk.list(folder));
    return this.listings.get(folder) ?? null;
  }
}

/** The operands of `ls`, or the folders that `find` starts in. */
function startsOf(args: string[]): string[] {
  return args.filter((word, at) => !isOption(word) && !/^-(i?name|i?path|I)$/.test(args[at - 1] ?? ''));
}
