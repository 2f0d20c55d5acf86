import { InvalidArgumentError, Option, type Command } from 'commander';
import { DECISIONS, describeDoubt, type ApprovalView, type Decision } from '../../protocol/approvals';
import { hostLabel, onHost } from '../../protocol/hosts';
import { oneLine, plural, revealed } from '../../protocol/text';
import { approvalLines } from '../approval-lines';
import { choiceOption, optionalText, textArgument } from '../arguments';
import { command, group, type Family } from '../command';
import { tellOfElsewhere } from '../elsewhere';
import type { Line } from '../output';
import { newRequestId, type Session } from '../session';
import { table } from '../table';

const PREVIEW_WIDTH = 80;

type Listed = ApprovalView & { workspace?: string; team?: string | null };

export const register: Family = (program, session) => {
  const approval = group(program, 'approval', 'ask for, list and resolve approvals', 'approval list');
  addRequest(approval, session);
  addResolve(approval, session);
  addList(approval, session);
  addShow(approval, session);
};

interface RequestFlags {
  tool: string;
  input: string;
  agent?: string;
  wait?: boolean;
  timeout?: number;
}

function addRequest(parent: Command, session: Session): void {
  const { out } = session;
  command(
    parent,
    'request',
    'ask for a decision',
    'approval request --tool Deploy --input "to staging" --agent ci --wait',
  )
    .requiredOption('--tool <name>', 'what wants to run')
    .requiredOption('--input <preview>', 'with what; - reads it from standard input')
    .option('--agent <name>', 'who asks, which need not be an agent of genie (default: the calling agent)')
    .option('--wait', 'wait for the decision, and exit 1 on deny')
    .option('--timeout <s>', 'seconds until the default action applies; 0 for never', seconds)
    .action(async ({ tool, input, agent, wait, timeout }: RequestFlags) => {
      const params = { requestId: newRequestId(), tool, input: await textArgument(input), agent, timeout };
      const created = await session.request('approvals/request', params);
      const { id } = created.approval;
      if (!wait || !out.json)
        out.result({ ok: true, ...created.approval }, () => [`Approval created: ${id}`]);
      if (!wait) return;
      const limit = created.timeout > 0 ? `${created.timeout}s` : 'none';
      out.note(`Waiting for resolution (timeout: ${limit}, default: ${created.defaultAction})...`);
      const decided = await session.request('approvals/wait', { id });
      const isAllowed = decided.decision === 'allow';
      const message = `Denied by ${decided.decided_by ?? ''}${decided.reason ? `: ${decided.reason}` : '.'}`;
      out.result({ ...decided, ok: isAllowed, ...(isAllowed ? {} : { error: 'denied', message }) }, () => [
        `Decision: ${isAllowed ? 'allow' : 'deny'}`,
      ]);
      if (isAllowed) return;
      out.note(message);
      process.exitCode = 1;
    });
}

interface ResolveFlags {
  decision: Decision;
  by?: string;
  reason?: string;
  always?: boolean;
  similar?: boolean;
  everywhere?: boolean;
}

function addShow(parent: Command, session: Session): void {
  command(parent, 'show', 'show a request whole, and what it would change in files', 'approval show 3f2a')
    .argument('<id>', 'its id, or a prefix of it')
    .action(async (id: string) => {
      const shown = await session.request('approvals/show', { id });
      const result = { ok: true, ...shown.approval, changes: shown.changes?.files ?? null };
      session.out.result(result, () => approvalLines(shown));
    });
}

function addResolve(parent: Command, session: Session): void {
  command(
    parent,
    'resolve',
    'allow or deny a pending approval',
    'approval resolve 3f2a --decision deny --reason "Use make"',
    'approval resolve 3f2a --decision allow --always --similar',
  )
    .argument('<id>', 'its id, or a prefix of it')
    .addOption(choiceOption('--decision <decision>', 'the verdict', DECISIONS).makeOptionMandatory())
    .option('--by <actor>', 'who decides, for the audit trail (default: cli)')
    .option('--reason <text>', 'why, which a denied agent is told; - reads it from standard input')
    .option('--always', 'also add a rule to your settings that allows the same call in this repository')
    .option('--similar', 'with --always: add the wider rule instead, such as Bash(npm test:*)')
    .option('--everywhere', 'with --always: add the rule for every repository')
    .action(async (id: string, { decision, by, reason, ...scope }: ResolveFlags) => {
      const actor = process.env.GENIE_AGENT_NAME ? process.env.GENIE_AGENT_NAME : by;
      const resolved = await session.requestOnce('approvals/resolve', {
        id,
        decision,
        by: actor,
        reason: await optionalText(reason),
        ...scope,
      });
      session.out.result({ ok: true, ...resolved }, () => [
        `Approval ${resolved.id} resolved: ${decision} by ${resolved.decided_by ?? ''}`,
      ]);
      if (!resolved.added) return;
      const { rules, repository, allowed } = resolved.added;
      const file = resolved.remote ? `the settings${onHost(resolved)}` : session.paths.settings;
      session.out.note(`Added to ${file}, for ${repository ?? 'every repository'}: ${rules.join(', ')}`);
      if (allowed.length > 0)
        session.out.note(`That also allowed ${plural(allowed.length, 'waiting request')}.`);
    });
}

function addList(parent: Command, session: Session): void {
  command(parent, 'list', 'list pending approvals', 'approval list', 'approval list --all --agent engineer')
    .alias('ls')
    .option('--agent <name>', "only this agent's")
    .option('--all', 'also decided ones: the audit trail')
    .addOption(
      new Option('--everywhere', 'the pending ones of every repository and host').conflicts(['agent', 'all']),
    )
    .action(async ({ agent, all, everywhere }: { agent?: string; all?: boolean; everywhere?: boolean }) => {
      const approvals: Listed[] = everywhere
        ? (await session.request('report/everywhere', {})).approvals
        : await session.request('approvals/list', { agent, all });
      session.out.result(approvals, () => listing(approvals, all ?? false));
      if (!session.out.json) for (const hint of approvals.flatMap(hintsFor)) session.out.note(hint);
      if (!everywhere && agent === undefined) await tellOfElsewhere(session, 'approvals', approvals);
    });
}

function listing(approvals: Listed[], withDecisions: boolean): Line[] {
  const count = plural(approvals.filter(({ decision }) => decision === null).length, 'pending approval');
  if (approvals.length === 0) return [count];
  const showHost = approvals.some(({ remote }) => remote);
  const showPlace = approvals.some(({ workspace }) => workspace);
  const rows = approvals.map((approval) => [
    approval.id.slice(0, 8),
    approval.subagent ? `${approval.agent_name} (${approval.subagent})` : approval.agent_name,
    ...(showHost ? [approval.remote ? hostLabel(approval) : 'here'] : []),
    ...(showPlace ? [approval.team ?? '-', approval.workspace ?? ''] : []),
    approval.tool_name,
    timeLeft(approval),
    ...(withDecisions ? [decisionOf(approval)] : []),
    oneLine(approval.tool_input_preview, PREVIEW_WIDTH),
  ]);
  return [
    ...table(
      [
        'ID',
        'AGENT',
        ...(showHost ? ['HOST'] : []),
        ...(showPlace ? ['TEAM', 'WORKSPACE'] : []),
        'TOOL',
        'TIMEOUT',
        ...(withDecisions ? ['DECISION'] : []),
        'PREVIEW',
      ],
      rows,
    ),
    count,
  ];
}

/** Why a pending request needs a person, or which rules could be saved for it. */
function hintsFor({ id, decision, rule, always, always_similar: similar }: ApprovalView): string[] {
  if (decision !== null) return [];
  const hints = [
    rule === null ? '' : `${describeDoubt(rule)}.`,
    always.length > 0 ? `--always adds ${always.join(', ')}` : '',
    similar.length > 0 ? `--always --similar adds ${similar.join(', ')}` : '',
  ];
  return hints
    .filter(Boolean)
    .map((hint) => `${id.slice(0, 8)}  ${oneLine(revealed(hint), 2 * PREVIEW_WIDTH)}`);
}

function timeLeft({ timeout_at: at, decision }: ApprovalView): string {
  return at && !decision ? `${Math.max(0, Math.round((Date.parse(at) - Date.now()) / 1000))}s` : '-';
}

function decisionOf({ decision, decided_by: by, rule }: ApprovalView): string {
  return decision ? `${decision} by ${by ?? ''}${rule ? ` (${rule})` : ''}` : 'pending';
}

function seconds(given: string): number {
  if (!/^\d+(\.\d+)?$/.test(given))
    throw new InvalidArgumentError('Use a number of seconds, or 0 for never.');
  return Number(given);
}
