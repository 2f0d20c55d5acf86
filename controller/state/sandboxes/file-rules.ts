import { existsSync } from 'node:fs';
import path from 'node:path';
import picomatch from 'picomatch';
import { canonical } from '../../../protocol/paths';
import { filePattern } from '../../domain/rules/file-pattern';
import { parseRule } from '../../domain/rules/rule';
import type { SandboxPolicy } from '../../domain/sandbox';
import { isWithin } from '../../support/files';
import type { Git } from '../../system/git/run';

type Closed = Pick<SandboxPolicy, 'hidden' | 'hiddenGlobs' | 'readOnly'>;

/**
 * The files that deny rules such as `Read(.env)` close, in each of these checkouts. A sandbox on Linux can only close
 * what exists, so each pattern is turned into today's files.
 */
export async function closedByRules(deny: string[], checkouts: Git[], home: string): Promise<Closed> {
  const rules = deny.flatMap((text) => {
    const rule = parseRule(text);
    return rule?.kind === 'files' && !rule.tool ? [rule] : [];
  });
  const closed: Closed = { hidden: [], hiddenGlobs: [], readOnly: [] };
  if (rules.length === 0) return closed;
  for (const git of checkouts) {
    const entries = await entriesOf(git);
    for (const { access, glob } of rules) {
      const pattern = filePattern(glob, git.cwd, home);
      const covered = entries.filter((file) => pattern.covers(file));
      closed[access === 'Read' ? 'hidden' : 'readOnly'].push(...outermost(covered).map(canonical));
    }
  }
  for (const { access, glob } of rules.filter((rule) => /^[/~]\//.test(rule.glob))) {
    const pattern = path.join(glob.startsWith('~') ? home : '/', glob.slice(2)).replace(/\/(\*\*)?$/, '');
    if (!picomatch.scan(pattern).isGlob)
      closed[access === 'Read' ? 'hidden' : 'readOnly'].push(canonical(pattern));
    else if (access === 'Read') closed.hiddenGlobs.push(pattern);
  }
  return { ...closed, readOnly: closed.readOnly.filter(existsSync) };
}

/** Git would take a hidden file for changed or deleted, and then fail to add it, or commit its loss. */
export async function overlookTracked(git: Git, hidden: string[]): Promise<void> {
  const own = hidden.filter((file) => isWithin(git.cwd, file));
  if (own.length === 0) return;
  const tracked = (await git.list(['ls-files', '-z', '-v']))
    .flatMap((entry) => (entry.startsWith('H ') ? entry.slice(2) : []))
    .filter((file) => own.some((place) => isWithin(place, path.join(git.cwd, file))));
  if (tracked.length > 0) await git.feed(['update-index', '--assume-unchanged', '-z', '--stdin'], tracked);
}

/** The files of a checkout and their folders. An ignored folder, such as node_modules, stands for all that it holds. */
async function entriesOf(git: Git): Promise<string[]> {
  const listings = await Promise.all([
    git.list(['ls-files', '-z', '--cached', '--others', '--exclude-standard']),
    git.list(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']),
  ]).catch(() => []);
  const entries = new Set<string>();
  for (const file of listings.flat()) {
    for (
      let entry = path.resolve(git.cwd, file);
      entry !== git.cwd && !entries.has(entry);
      entry = path.dirname(entry)
    )
      entries.add(entry);
  }
  return [...entries];
}

function outermost(files: string[]): string[] {
  const all = new Set(files);
  return files.filter((file) => !all.has(path.dirname(file)));
}
