import path from 'node:path';
import { waitFor } from '../wait';
import type { Answer, Failure, Held, ModelRequest, Provider, Step, Usage } from './types';

type AnswerStep = Answer | ((request: ModelRequest) => Answer);

function answerOf(step: AnswerStep, request: ModelRequest): Answer {
  return typeof step === 'function' ? step(request) : step;
}

function perProvider(steps: Partial<Record<Provider, AnswerStep>>): AnswerStep {
  return (request) => {
    const step = steps[request.provider];
    if (!step) throw new Error(`This step has no form for ${request.provider}.`);
    return answerOf(step, request);
  };
}

/** Replies with text, which ends the turn. */
export function say(text: string): Answer {
  return { text };
}

/** Calls a tool by its exact name. An MCP tool is `mcp__<server>__<tool>` on every provider. */
export function tool(name: string, input: unknown = {}): Answer {
  return { calls: [{ name, input }] };
}

export interface ShellOptions {
  /** The call returns while the command still runs. */
  background?: boolean;
  /** Codex asks to run it outside its sandbox. Claude Code asks by itself before a command that writes. */
  escalate?: boolean;
}

export function shell(command: string, { background, escalate }: ShellOptions = {}): AnswerStep {
  return perProvider({
    claude: tool('Bash', { command, ...(background && { run_in_background: true }) }),
    codex: tool('exec_command', {
      cmd: command,
      yield_time_ms: background ? 250 : 30_000,
      ...(escalate && { sandbox_permissions: 'require_escalated', justification: 'May I run this?' }),
    }),
    gemini: tool('run_shell_command', { command, ...(background && { is_background: true }) }),
    opencode: tool('bash', { command }),
    copilot: tool('bash', { command, description: 'Run a command', ...(background && { mode: 'async' }) }),
  });
}

/** Writes a new file with the provider's edit tool. A relative path starts at the agent's folder. */
export function writeFile(file: string, content: string): AnswerStep {
  const lines = content.replace(/\n$/, '').split('\n');
  const patch = [
    '*** Begin Patch',
    `*** Add File: ${file}`,
    ...lines.map((line) => `+${line}`),
    '*** End Patch',
  ];
  const whole = (request: ModelRequest): string => path.resolve(workingFolder(request), file);
  return perProvider({
    claude: (request) => tool('Write', { file_path: whole(request), content }),
    codex: tool('exec_command', { cmd: `apply_patch <<'PATCH'\n${patch.join('\n')}\nPATCH` }),
    gemini: tool('write_file', { file_path: file, content }),
    opencode: (request) => tool('write', { filePath: whole(request), content }),
    copilot: (request) => tool('create', { path: whole(request), file_text: content }),
  });
}

function workingFolder({ system, reminders }: ModelRequest): string {
  const folder = [
    ...[system, ...reminders].join('\n').matchAll(/working directory: (.+?)(?: \(was .+\))?$/gim),
  ].at(-1)?.[1];
  if (!folder) throw new Error('The request names no working directory.');
  return folder;
}

/** Asks a multiple-choice question. Codex offers that tool in Plan mode only; `multiSelect` is Claude Code's. */
export function ask(question: string, labels: string[], { multiSelect = false } = {}): AnswerStep {
  const options = labels.map((label) => ({ label, description: `Choose ${label}` }));
  const common = { question, header: 'Question', options };
  return perProvider({
    claude: tool('AskUserQuestion', { questions: [{ ...common, multiSelect }] }),
    codex: tool('request_user_input', { questions: [{ ...common, id: 'question' }] }),
  });
}

/** Several steps in one response: text before a tool call, or parallel calls. */
export function together(...steps: AnswerStep[]): AnswerStep {
  return (request) => {
    const answers = steps.map((step) => answerOf(step, request));
    return {
      text: answers.flatMap((answer) => answer.text ?? []).join('\n'),
      calls: answers.flatMap((answer) => answer.calls ?? []),
    };
  };
}

export function withUsage(step: AnswerStep, usage: Partial<Usage>): AnswerStep {
  return (request) => ({ ...answerOf(step, request), usage });
}

/** An HTTP error. The provider's retries get it too, unless `times` limits it. */
export function fail(status: number, { message = 'Scripted failure', times = Infinity } = {}): Failure {
  return { status, message, times };
}

export function usageLimit(resetsAt = new Date(Date.now() + 3_600_000)): Failure {
  return { status: 429, message: 'The usage limit has been reached', resetsAt, times: Infinity };
}

export interface Gate extends Held {
  /** Every request that has come to this gate. */
  requests: ModelRequest[];
  /** Resolves once that many requests have come, with the last of them. */
  reached(count?: number): Promise<ModelRequest>;
  /** Lets held and later requests through, to `step` if given. */
  release(step?: Step): void;
}

/** Holds a response until the test releases it, then plays `step`. */
export function gate(step: Step = say('ok'), { preface }: Pick<Held, 'preface'> = {}): Gate {
  const requests: ModelRequest[] = [];
  let open: (step: Step) => void;
  const released = new Promise<Step>((resolve) => (open = resolve));
  return {
    preface,
    requests,
    hold(request) {
      requests.push(request);
      return released;
    },
    reached: (count = 1) => waitFor(`request ${count} to reach the gate`, () => requests[count - 1]),
    release: (instead = step) => open(instead),
  };
}

/** Proposes a plan from Plan mode: two steps for Claude Code, of which Codex takes only the first. */
export function propose(plan: string): AnswerStep[] {
  const planFile = ({ system, reminders }: ModelRequest): string =>
    /\S+\/plans\/\S+\.md/.exec([system, ...reminders].join('\n'))![0];
  return [
    perProvider({
      claude: (request) => tool('Write', { file_path: planFile(request), content: plan }),
      codex: say(`<proposed_plan>\n${plan}\n</proposed_plan>`),
    }),
    tool('ExitPlanMode'),
  ];
}

/** Edits files with Codex's patch tool. */
export function patch(lines: string[], workdir?: string): Answer {
  const text = ['*** Begin Patch', ...lines, '*** End Patch'].join('\n');
  return tool('exec_command', { cmd: `apply_patch <<'PATCH'\n${text}\nPATCH`, workdir });
}
