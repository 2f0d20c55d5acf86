// Works out what a range of commits adds that must not be published.
import type { Git } from '../git/run';
import { meantToBeEncrypted } from './encrypted';
import { changesOf, commitsOf, filesOf, heldBy, sizesOf, textsOf } from './history';
import type { Change, Range, Version } from './history';
import type { KnownSecret } from './known';
import { nameMarks, secretMarks, secretNames, sizeMarks, type Mark } from './marks';

export interface Finding {
  /** Null for the commit's message. A secret in the name is masked. */
  file: string | null;
  line: number | null;
  /** The first commit that has it in this file. */
  commit: string;
  /** What was found, as a noun phrase. It never contains the secret. */
  what: string;
  /** The tip's tree still has it, and `line` is the line there. */
  isInTip: boolean;
}

export interface ScanOptions {
  known: KnownSecret[];
  /** Exact paths that a person let through. */
  allowed: string[];
}

interface Suspect {
  commit: string;
  /** Null for the commit's message. */
  version: Version | null;
  mark: Mark;
}

/**
 * Each line slows the search for secrets that are already published. Those beyond this
 * limit are reported unsearched.
 */
const MAX_SEARCHED_LINES = 200;

const keyOf = ({ id, file }: Version): string => `${id} ${file}`;

export async function findInCommits(caller: Git, range: Range, options: ScanOptions): Promise<Finding[]> {
  // Ignore `git replace`, because a push sends the real objects.
  const git = caller.with({ GIT_NO_REPLACE_OBJECTS: '1', GIT_LITERAL_PATHSPECS: '0' });
  const { commits, bases } = await commitsOf(git, range);
  if (commits.length === 0) return [];
  const counts = ({ file }: Version): boolean => !options.allowed.includes(file);
  const changes = (await changesOf(git, commits))
    .filter(counts)
    .map((change) => ({ ...change, before: change.before.filter(counts) }));
  const versions = changes.flatMap((change) => [change, ...change.before]);
  const ids = versions.map(({ id }) => id);
  const files = [...new Set(versions.map(({ file }) => file))];
  const names = await secretNames(files, options.known);
  const encrypted = await meantToBeEncrypted(git, [range.tip, ...bases], files);
  const reader = new Reader(git, await sizesOf(git, [...commits, ...ids]), options.known, names, encrypted);

  // A new file that is too large is refused unread.
  const isRead = (change: Change): boolean =>
    !reader.isLarge(change) || change.before.some((old) => reader.isLarge(old));
  const inMessages = await reader.read(changes.filter(isRead), commits);
  const marked = changes.filter((change) => reader.marksOf(change).length > 0);
  await reader.read(marked.filter(isRead).flatMap(({ before }) => before));

  const suspects = await withoutPublic(git, bases, [...addedBy(marked, reader), ...inMessages]);
  if (suspects.length === 0) return [];
  return findingsOf(suspects, await filesOf(git, range.tip)).map((finding) => ({
    ...finding,
    file: names.get(finding.file ?? '')?.masked ?? finding.file,
  }));
}

/** Keeps the marks of the versions that it has read. */
class Reader {
  private readonly marks = new Map<string, Mark[]>();

  constructor(
    private readonly git: Git,
    private readonly sizes: Map<string, number>,
    private readonly known: KnownSecret[],
    private readonly names: Map<string, { marks: Mark[] }>,
    /** The files that git-crypt should encrypt. */
    private readonly encrypted: Set<string>,
  ) {}

  isLarge(version: Version): boolean {
    return this.marksOf(version).some(({ kind }) => kind === 'size');
  }

  marksOf(version: Version): Mark[] {
    return [
      ...sizeMarks(this.sizes.get(version.id) ?? 0),
      ...(this.names.get(version.file)?.marks ?? []),
      ...(this.marks.get(keyOf(version)) ?? []),
    ];
  }

  /**
   * Reads and marks the versions. Returns the suspects in the messages of `commits`, which are
   * read in the same call to git.
   */
  async read(versions: (Version | Change)[], commits: string[] = []): Promise<Suspect[]> {
    const byId = new Map<string, (Version | Change)[]>();
    for (const version of versions.filter((one) => !this.marks.has(keyOf(one)))) {
      byId.set(version.id, [...(byId.get(version.id) ?? []), version]);
    }
    const suspects: Suspect[] = [];
    for await (const [id, text] of textsOf(this.git, [...commits, ...byId.keys()], this.sizes)) {
      for (const version of byId.get(id) ?? []) {
        const byName =
          'isLink' in version && version.isLink
            ? []
            : nameMarks(version.file, text, this.encrypted.has(version.file));
        this.marks.set(keyOf(version), [...byName, ...(await secretMarks(version.file, text, this.known))]);
      }
      if (byId.has(id)) continue;
      const marks = await secretMarks('message', text.slice(text.indexOf('\n\n') + 2), this.known);
      suspects.push(...marks.map((mark) => ({ commit: id, version: null, mark })));
    }
    return suspects;
  }
}

/** The marks that the range's commits add, without those inherited from before it. `changes` are oldest first. */
function addedBy(changes: Change[], reader: Reader): Suspect[] {
  const added = new Map<string, Set<string>>();
  return changes.flatMap((change) => {
    const inherited = new Set(
      change.before.flatMap((old) =>
        reader.marksOf(old).flatMap(({ key }) => (added.get(keyOf(old))?.has(key) ? [] : key)),
      ),
    );
    const marks = reader.marksOf(change).filter(({ key }) => !inherited.has(key));
    added.set(keyOf(change), new Set(marks.map(({ key }) => key)));
    return marks.map((mark) => ({ commit: change.commit, version: change, mark }));
  });
}

/** Drops the secrets and large files that `bases` already hold in any file, since those are published. */
async function withoutPublic(git: Git, bases: string[], suspects: Suspect[]): Promise<Suspect[]> {
  const linesOf = ({ kind, key }: Mark): string[] =>
    kind === 'secret' ? (key.match(/[^\r\n]+/g) ?? []) : [];
  const lines = [...new Set(suspects.flatMap(({ mark }) => linesOf(mark)))];
  const held = await heldBy(git, bases, lines.slice(0, MAX_SEARCHED_LINES));
  const hasLarge = suspects.some(({ mark }) => mark.kind === 'size');
  const files = hasLarge ? await Promise.all(bases.map((base) => filesOf(git, base))) : [];
  const ids = new Set(files.flat().map(({ id }) => id));
  return suspects.filter(({ mark, version }) => {
    if (mark.kind === 'secret') return !linesOf(mark).every((line) => held.has(line));
    return mark.kind === 'name' || !ids.has(version?.id ?? '');
  });
}

/** Reports each fault of a file once, with its line in the tip, or else in the commit that added it. */
function findingsOf(suspects: Suspect[], tip: Version[]): Finding[] {
  const inTip = new Set(tip.map(keyOf));
  const faults = new Map<string, { first: Suspect; atFirst: Mark[]; atTip: Mark[] }>();
  for (const suspect of suspects) {
    const { version, commit, mark } = suspect;
    const key = JSON.stringify([version?.file ?? [commit], mark.key]);
    const fault = faults.get(key) ?? { first: suspect, atFirst: [], atTip: [] };
    faults.set(key, fault);
    if (commit === fault.first.commit) fault.atFirst.push(mark);
    if (version && inTip.has(keyOf(version))) fault.atTip.push(mark);
  }
  const findings = [...faults.values()].flatMap(({ first: { commit, version }, atFirst, atTip }) => {
    const [file, isInTip] = [version?.file ?? null, atTip.length > 0];
    return (isInTip ? atTip : atFirst).map(({ line, what }) => ({ file, line, commit, what, isInTip }));
  });
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
}
