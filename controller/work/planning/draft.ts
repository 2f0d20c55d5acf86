import { existsSync, statSync } from 'node:fs';
import { digest } from '../../../protocol/paths';
import type { PlanView } from '../../../protocol/plans';
import type { Diagnostic } from '../../../protocol/wishes';
import { readIfReadable, replaceFile } from '../../support/files';
import { readTextFile } from '../../support/text-file';
import { checkOrExplain } from '../wishes/file-handlers';
import { outlineOf } from '../wishes/outline';
import { withLink } from './link';

/** A wish as its planner has left it. */
export interface Draft {
  /** Null, like the digest, if there is no file. */
  text: string | null;
  digest: string | null;
  groups: number;
  checks: string[];
  /** Such as `group 2 on opencode`, for each group that names a provider. */
  providers: string[];
  /** What would keep it from being run as it is. */
  errors: string[];
  warnings: string[];
}

/** The lines of the outline that stand for something, without its headings and labels. */
const SAMPLE_LINES = outlineOf('')
  .split('\n')
  .filter((line) => line.split(' ').length > 4);

/** A person's own wish gets only a warning for these. */
const UNFIT: Diagnostic['code'][] = ['no-validation', 'validation-leaves-worktree'];

export async function readDraft({ slug, file, issue }: PlanView): Promise<Draft> {
  if (!existsSync(file)) {
    const errors = ['The file has not been written.'];
    return { text: null, digest: null, groups: 0, checks: [], providers: [], errors, warnings: [] };
  }
  const { groups, diagnostics } = await checkOrExplain({ slug, file });
  const text = readIfReadable(file);
  const isError = ({ severity, omits, code }: Diagnostic): boolean =>
    severity === 'error' || omits !== undefined || UNFIT.includes(code);
  const worded = ({ line, message }: Diagnostic): string => `Line ${line}: ${message}`;
  const samples = text
    .split('\n')
    .flatMap((line, at) =>
      SAMPLE_LINES.includes(line.trim()) ? `Line ${at + 1}: This is still the sample text: ${line}` : [],
    );
  return {
    text,
    // Genie's own line is no change of the planner's.
    digest: digest(issue === null ? text : withLink(text, issue)),
    groups: groups.length,
    checks: [...new Set(groups.flatMap(({ checks }) => checks))],
    providers: groups.flatMap(({ id, provider }) => (provider ? `group ${id} on ${provider}` : [])),
    errors: [...samples, ...diagnostics.filter(isError).map(worded)],
    warnings: diagnostics.filter((diagnostic) => !isError(diagnostic)).map(worded),
  };
}

/** Only once the planner rests: Claude Code refuses to edit a file that has changed since it read it. */
export function keepLink({ file, issue }: PlanView): void {
  const found = statSync(file, { throwIfNoEntry: false });
  const text = found?.isFile() ? readTextFile(file) : null;
  if (issue === null || text === null) return;
  const linked = withLink(text, issue);
  if (linked !== text) replaceFile(file, linked, found?.mode);
}
