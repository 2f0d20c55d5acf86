import type { ActionChange } from '../../domain/action';
import { asFields } from '../../domain/log-format';
import type { AgentEvent } from '../../domain/provider-signals';
import { describeAction } from '../action';
import type { Provider } from '../provider';
import type { BridgeReport } from './wire';

/** Only a bridge sends a payload with this field, so the rest is taken as it comes. */
function reportIn(payload: unknown): BridgeReport | undefined {
  return typeof asFields(payload).acp === 'string' ? (payload as BridgeReport) : undefined;
}

function readHook(payload: unknown): AgentEvent[] {
  const report = reportIn(payload);
  switch (report?.acp) {
    case 'conversation': {
      const { session, transcript, model } = report;
      return [{ type: 'conversation', session, transcript, model }];
    }
    case 'prompt':
      return [{ type: 'prompt', text: report.text, turn: report.turn }];
    case 'call':
      return [{ type: 'tool-starting', call: report.call }];
    case 'permission':
      return [{ type: 'permission', call: report.call }];
    // A call's end is what proves a "Yes" in the pane, and a bridge knows of that answer at once.
    case 'answered':
      return report.isAllowed ? [{ type: 'tool-ended', call: report.call }] : [];
    case 'turn-ended': {
      const { turn, interrupted, reply, background = false } = report;
      return [{ type: 'turn-ended', background, interrupted, reply, turn }];
    }
    case 'turn-failed':
      return [{ type: 'turn-failed', failure: report.failure }];
    default:
      return [];
  }
}

function readAction(payload: unknown): ActionChange | undefined {
  const report = reportIn(payload);
  switch (report?.acp) {
    case 'prompt':
      return { type: 'prompted' };
    case 'call': {
      const { tool, input, cwd = '' } = report.call;
      return { type: 'call-started', id: report.id, text: describeAction(tool, input, cwd), isOwn: true };
    }
    case 'call-ended':
      return { type: 'call-ended', id: report.id, isOwn: true };
    case 'answered':
      return report.isAllowed ? undefined : { type: 'model-asked' };
    case 'conversation':
    case 'turn-ended':
    case 'turn-failed':
      return { type: 'rested' };
    default:
      return undefined;
  }
}

/** How a bridge's reports are read and answered. */
export const BRIDGE_REPORTS = {
  readHook,
  readAction,
  showsDialogDuringHook: true,
  hookOutput: (reply) => reply,
  contextCarrier(payload) {
    const report = reportIn(payload);
    return report?.acp === 'prompt' && !report.isOwn ? (context) => ({ context }) : null;
  },
  budgetGateOf: (payload) =>
    reportIn(payload)?.acp === 'spending' ? { afterCall: null, halt: (halt) => ({ halt }) } : null,
  meteredHooks: [{ acp: 'spending' }],
} satisfies Partial<Provider>;
