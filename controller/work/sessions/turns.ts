import { GenieError } from '../../../protocol/errors';
import type { SessionStatus, TurnReport } from '../../../protocol/sessions';
import { activityOf, isAtRest, wasInterrupted } from '../../state/agents/progress';
import { viewOf } from '../../state/agents/view';
import type { Agent } from '../../entities/agent';
import type { Message } from '../../entities/message';
import { providerOf } from '../../providers/providers';
import type { AwakeClock } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import { squash } from '../../support/squash';
import type { Driver } from '../../agents/driver/driver';
import { shownState } from '../../state/messages/mailbox';
import { endOf, LOG_START, readLog, type LogPosition } from '../../domain/log-reader';

const STALL_MS = 5000;
/** Text that gets no receipt, such as a shell's, has this long to start a turn. */
const UNCONFIRMED_MS = 2000;
const CHECK_MS = 200;
const FLUSH_DEADLINE_MS = 5000;
const FLUSH_POLL_MS = 30;
const SCREEN_LINES = 200;

/** What went into a session, and where its transcript stood before. */
export interface Turn {
  agent: Agent;
  /** Null when the turn was set off another way: by an answer, or as a shell's command. */
  message: Message | null;
  from: LogPosition;
}

export function statusOf(agent: Agent): SessionStatus {
  // A suspended agent is not starting: it rests as it was left.
  const activity = activityOf(
    agent.status === 'running' ? agent : { hold: agent.hold, progress: { ...agent.progress, booted: true } },
  );
  if (activity === 'done' && wasInterrupted(agent.progress)) return 'idle';
  return activity === 'starting' ? 'working' : activity;
}

/** Follows one turn of a session to its end, and reads its reply. */
export class Turns {
  private readonly replies = new WeakMap<Agent, string | null>();

  constructor(
    private readonly deps: { driver: Pick<Driver, 'terminal'>; bus: EventBus; clock: AwakeClock },
  ) {}

  /** The hook tells the reply before the transcript has it. */
  noteReply(agent: Agent, reply: string | null): void {
    this.replies.set(agent, reply);
  }

  async positionOf({ transcript }: Agent): Promise<LogPosition> {
    return transcript ? endOf(transcript) : LOG_START;
  }

  /** How things stand now. */
  report({ agent, message, from }: Turn): TurnReport {
    const { link, prompt, transcript, interrupted } = viewOf(agent);
    const isOnItsWay = message !== null && shownState(message) !== 'delivered' && !agent.progress.dialog;
    return {
      target: link,
      status: isOnItsWay ? 'working' : statusOf(agent),
      ...(interrupted && !isOnItsWay ? { interrupted } : {}),
      ...(transcript ? { transcript, cursor: from.lines } : {}),
      ...(prompt && !isOnItsWay ? { prompt } : {}),
    };
  }

  async settled(turn: Turn, timeoutMs: number, signal: AbortSignal): Promise<TurnReport> {
    const { agent, from } = turn;
    const { report, reply } = await this.end(turn, timeoutMs, signal);
    if (providerOf(agent.provider).converses) {
      return { ...report, ...(await this.replyIn(agent, from, report.status === 'done' ? reply : null)) };
    }
    const screen =
      (await this.deps.driver.terminal?.read(agent, SCREEN_LINES).catch(() => undefined)) ??
      agent.lastScreen ??
      '';
    const { exitCode } = agent.progress;
    return { ...report, ...(turn.message || exitCode === undefined ? {} : { exit_code: exitCode }), screen };
  }

  /** The line count at which the transcript holds the reply of the turn that has just ended. */
  async endOfTurn(agent: Agent, from: LogPosition): Promise<LogPosition> {
    return (await this.read(agent, from, this.replies.get(agent) ?? null)).position;
  }

  /** Judged at each event, before the next can start another turn. */
  private end(
    turn: Turn,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<{ report: TurnReport; reply: string | null }> {
    const { bus, clock } = this.deps;
    const { agent, message } = turn;
    const start = clock.now();
    const isConfirmed = message?.mode !== 'raw' && providerOf(agent.provider).converses;
    let hasWorked = false;
    let quietSince = start;
    let { rewinds } = agent.options;

    const hasEnded = (): boolean => {
      const now = clock.now();
      checkAlive(agent, turn);
      const status = statusOf(agent);
      const state = message && shownState(message);
      if (status === 'needs-you' && (agent.progress.dialog ?? agent.hold ?? state === 'delivered'))
        return true;
      if (message && state !== 'delivered') {
        ({ rewinds } = agent.options);
        if (state === 'queued' || !isAtRest(agent.progress)) quietSince = now;
        if (state === 'failed' || now - quietSince > STALL_MS)
          throw stalled(agent, message, this.report(turn));
      } else {
        if (agent.options.rewinds !== rewinds) throw rewound(agent);
        hasWorked ||= status === 'working';
        // An agent that died in the turn rests as `idle`, until it is told to go on.
        const isOver = status === 'done' || wasInterrupted(agent.progress);
        const hasRested = isConfirmed && message ? isOver : status !== 'working';
        if (hasRested && (isConfirmed || hasWorked || now - quietSince > UNCONFIRMED_MS)) return true;
      }
      if (now - start < timeoutMs) return false;
      const text = `Session "${agent.name}" has not settled after ${timeoutMs} ms. It is still running: don't send the text again.`;
      throw new GenieError('timeout', text, { ...this.report(turn) });
    };

    return new Promise((resolve, reject) => {
      const over = new AbortController();
      const check = (): void => {
        try {
          if (signal.aborted) throw new GenieError('controller_lost', 'The wait was cancelled.');
          if (!hasEnded()) return;
          resolve({
            report: this.report(turn),
            reply: isConfirmed || hasWorked ? (this.replies.get(agent) ?? null) : null,
          });
        } catch (error) {
          reject(error instanceof Error ? error : new Error(String(error)));
        }
        over.abort();
        clearInterval(ticker);
      };
      const ticker = setInterval(check, CHECK_MS).unref();
      bus.subscribe(check, over.signal);
      check();
    });
  }

  private async replyIn(
    agent: Agent,
    from: LogPosition,
    expected: string | null,
  ): Promise<Partial<TurnReport>> {
    const { position, reply, restarted } = await this.read(agent, from, expected);
    if (!agent.transcript) return {};
    return {
      transcript: agent.transcript,
      cursor: restarted ? 0 : from.lines,
      cursor_end: position.lines,
      reply: expected ?? reply,
    };
  }

  private async read(
    agent: Agent,
    from: LogPosition,
    expected: string | null,
  ): Promise<{ position: LogPosition; reply: string; restarted: boolean }> {
    const { logFormat } = providerOf(agent.provider);
    const found = { position: from, reply: '', restarted: false };
    const wanted = squash(expected ?? '');
    let isFlushed = wanted === '';
    for (let waitedMs = 0; agent.transcript && logFormat; waitedMs += FLUSH_POLL_MS) {
      for await (const { entries, position, restarted } of readLog(
        agent.transcript,
        logFormat,
        found.position,
      )) {
        for (const { role, text } of entries) {
          if (role === 'assistant') found.reply = text;
          // A reply of several blocks is several entries.
          if (role === 'assistant' && text.trim() !== '' && wanted.endsWith(squash(text))) isFlushed = true;
        }
        Object.assign(found, { position, restarted: found.restarted || restarted });
      }
      if (isFlushed || waitedMs >= FLUSH_DEADLINE_MS) break;
      await this.deps.clock.sleep(FLUSH_POLL_MS);
    }
    return found;
  }
}

/** Throws for a session that will never take or finish a turn. */
export function checkAlive(agent: Agent, turn?: Turn): void {
  if (agent.status === 'running' || agent.status === 'suspended') return;
  const details = { target: viewOf(agent).link };
  const remedy =
    agent.status === 'killed' ? 'Spawn a new one.' : `'genie resume ${agent.name}' brings it back.`;
  const when = turn ? ' before its turn ended' : '';
  if (agent.statusDetail === null) {
    throw new GenieError('session_closed', `Session "${agent.name}" was closed${when}. ${remedy}`, details);
  }
  throw new GenieError(
    'agent_gone',
    `The agent of session "${agent.name}" ended${when}. ${agent.statusDetail} ${remedy}`,
    details,
  );
}

function rewound(agent: Agent): GenieError {
  const text = `Session "${agent.name}" was rewound, which undid its turn. Send the text again if it still applies.`;
  return new GenieError('agent_gone', text, { target: viewOf(agent).link });
}

function stalled(agent: Agent, message: Message, report: TurnReport): GenieError {
  const why = message.detail ?? `See what it shows with 'genie sessions read ${agent.name}'.`;
  return new GenieError('prompt_stalled', `The text had no effect on session "${agent.name}". ${why}`, {
    ...report,
  });
}
