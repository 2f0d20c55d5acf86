// Whether the sandbox is why a check, a set-up or a git hook failed.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import type { SandboxRefusal } from '../../../protocol/sandbox';
import type { Diagnosis } from '../../domain/sandbox';
import type { Environment } from '../../support/programs';
import { NO_SANDBOX_STATUS, type Sandbox } from '../../system/sandbox/command';
import { probeSandbox } from '../../system/sandbox/probe';
import { hasOrdinaryFailure, refusalsIn, type FailedCommand } from '../../system/sandbox/refusals';
import { explained } from './openings';

const TAIL_LENGTH = 8000;
/** Also limits the offer, since nothing is offered that is not shown. */
export const MAX_SHOWN = 8;
const FAILED_START = /^(bwrap|apply-seccomp|sandbox-exec|genie: the sandbox could not start): /m;

export type Subject = 'a check' | 'the set-up' | 'a git hook';

export interface SandboxedRun {
  subject: Subject;
  sandbox: Sandbox;
  workspace: string;
  env: Environment;
}

/** Throws `sandbox_unavailable` if the sandbox does not start, which is no fault of the work. */
export async function diagnose(
  paths: GeniePaths,
  { subject, sandbox: { report, ...sandbox }, workspace, env }: SandboxedRun,
  failed: FailedCommand,
): Promise<Diagnosis> {
  const violations = takeLines(report);
  const printed = stripVTControlCharacters(failed.printed.slice(-TAIL_LENGTH));
  // A command can end so by itself, so only a trial settles it.
  if (failed.status === NO_SANDBOX_STATUS || FAILED_START.test(printed)) await probeSandbox(sandbox, env);
  const { policy } = sandbox;
  const home = canonical(env.HOME ?? homedir());
  const found = refusalsIn({ ...failed, printed, violations, policy, home });
  const refused = found.map((refusal) => explained(refusal, { paths, workspace, home, env, policy }));
  const notes = refused.slice(0, MAX_SHOWN).map((refusal) => sentenceAbout(subject, refusal));
  return refused.length === 0 || hasOrdinaryFailure(printed, found) ? { notes } : { notes, refused };
}

export function sentenceAbout(subject: Subject, { what, opening, note }: SandboxRefusal): string {
  const remedy = opening
    ? `${JSON.stringify(opening.value)} in sandbox.${opening.setting} opens it${note ? `; ${note}` : ''}`
    : `That is not offered to open: ${note ?? ''}`;
  return `The sandbox refused to let ${subject} ${what}. ${remedy}.`;
}

function takeLines(report: string | undefined): string[] {
  if (report === undefined || !existsSync(report)) return [];
  const lines = readFileSync(report, 'utf8').split('\n');
  rmSync(report);
  return lines;
}
